"""Changes a file that is the user's, such as a client's settings, without ever losing any of it.

`read` the file, work out its new bytes, show the `Rewrite`'s diff, then `apply` it. A file is
never overwritten if it could not be read, is read-only, or has changed since it was read.
Every failure is a BrimfulError.
"""

import codecs
import difflib
import os
import stat
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from msgspec import Struct

from brimful import paths
from brimful.clients.files import open_shared
from brimful.errors import BrimfulError
from brimful.redact import redact


class Rewrite(Struct, frozen=True):
    path: Path
    before: bytes | None  # None where there is no file
    after: bytes | None  # None to delete it

    @property
    def diff(self) -> str:
        """Redacted, and empty where there is nothing to do."""
        old, new = (decode(self.path, data).splitlines() for data in (self.before, self.after))
        name = str(self.path)
        return redact("\n".join(difflib.unified_diff(old, new, name, name, n=1, lineterm="")))


def read(path: Path) -> bytes | None:
    """None only where there is no such file."""
    try:
        with open_shared(path) as stream:
            return stream.read()
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not path.exists():
            return None
        raise BrimfulError(f"Cannot read {path}: {error.strerror}") from None


def decode(path: Path, data: bytes | None) -> str:
    try:
        return (data or b"").decode("utf-8-sig")
    except UnicodeError:
        raise BrimfulError(f"{path} is not UTF-8, and has been left alone") from None


def encode(text: str, like: bytes | None) -> bytes:
    """With a byte-order mark if the earlier content had one."""
    return text.encode("utf-8-sig" if (like or b"").startswith(codecs.BOM_UTF8) else "utf-8")


def _backup_name(path: Path, label: str) -> str:
    return f"{path.name}.brimful-{label}.bak"


def backups(path: Path) -> list[Path]:
    """The earlier contents that `apply` has kept, latest first."""
    return sorted(path.parent.glob(_backup_name(path, "*")), reverse=True)


def _create(path: Path, data: bytes) -> None:
    """Write a new file, and leave no part of it if the disk is full."""
    stream = paths.create(path)
    try:
        with stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
    except BaseException:
        path.unlink()
        raise


def _back_up(path: Path, data: bytes) -> Path:
    moment = time.strftime("%Y%m%d-%H%M%S")
    names = (path.with_name(_backup_name(path, f"{moment}-{number}")) for number in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    _create(backup, data)
    return backup


def _changed(path: Path) -> BrimfulError:
    return BrimfulError(f"{path} has changed in the meantime: try again")


def _require_unchanged(rewrite: Rewrite) -> None:
    if read(rewrite.path) != rewrite.before:
        raise _changed(rewrite.path)


def _replace(rewrite: Rewrite, was: os.stat_result) -> None:
    if rewrite.after is None:
        _require_unchanged(rewrite)
        rewrite.path.unlink()
        return
    with paths.replacing(rewrite.path) as partial:
        _create(partial, rewrite.after)
        if sys.platform != "win32":  # under sudo the file must stay its owner's
            with suppress(PermissionError):
                os.chown(partial, was.st_uid, was.st_gid)
        partial.chmod(stat.S_IMODE(was.st_mode))
        _require_unchanged(rewrite)  # as late as can be: the client writes this file too


def _write(rewrite: Rewrite, backups_in: Path | None) -> Path | None:
    path = rewrite.path
    if rewrite.before is None:
        target = paths.real(path)  # a symlink may point to a file that is not there yet
        paths.make_private(target.parent)
        try:
            _create(target, rewrite.after or b"")
        except FileExistsError:
            raise _changed(path) from None
        return None
    _require_unchanged(rewrite)
    was = path.stat()
    if not (was.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise BrimfulError(f"{path} is read-only, and has been left alone")
    if backups_in:
        paths.make_private(backups_in)
    backup = _back_up((backups_in or path.parent) / path.name, rewrite.before)
    try:
        _replace(rewrite, was)
    except (OSError, BrimfulError):
        backup.unlink()  # the file is as it was
        raise
    return backup


def apply(rewrite: Rewrite, backups_in: Path | None = None) -> Path | None:
    """Make the change, and give the backup, if any. By default that is kept beside the file."""
    try:
        return None if rewrite.after == rewrite.before else _write(rewrite, backups_in)
    except OSError as error:
        raise BrimfulError(f"Cannot write {rewrite.path}: {error.strerror}") from None
