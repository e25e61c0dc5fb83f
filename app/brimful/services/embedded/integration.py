"""Adds Brimful's status line and hooks to Claude Code's settings, and takes them out again.

Nothing else in Brimful writes under a root. Every failure is a BrimfulError.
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

import msgspec
from msgspec import Struct

from brimful import launch, paths
from brimful.clients.claude import shells, wiring
from brimful.clients.claude.controls import settings_files
from brimful.clients.claude.wiring import Wiring
from brimful.clients.files import open_shared, read_json
from brimful.errors import BrimfulError
from brimful.redact import redact
from brimful.services.workspace import Workspace

__all__ = [
    "Change", "Wiring", "apply", "default_root", "installed_roots", "is_installed", "mcp_command",
    "obstacles", "plan_install", "plan_uninstall", "state",
]  # fmt: skip
_SETTINGS, _EMPTY = "settings.json", "{}\n"
_BACKUP = _SETTINGS + ".brimful-{}.bak"


class Change(Struct, frozen=True):
    path: Path
    diff: str  # redacted; empty where there is nothing to do
    notes: tuple[str, ...]
    installs: bool
    raw_before: bytes | None  # None where there is no file
    raw_after: bytes | None


class _Switches(Struct, rename="camel"):
    status_line: object = None
    disable_all_hooks: object = None
    allow_managed_hooks_only: object = None


def default_root(workspace: Workspace) -> Path:
    return workspace.roots[0]


def _read(path: Path) -> bytes | None:
    try:
        with open_shared(path) as stream:
            return stream.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise BrimfulError(f"Cannot read {path}: {error.strerror}") from None


def _text(path: Path, data: bytes | None) -> str:
    try:
        text = (data or b"").decode("utf-8-sig")
        if not text.strip():
            return _EMPTY
        wiring.parse(text)
    except UnicodeError:
        raise BrimfulError(f"{path} is not UTF-8, and has been left alone") from None
    except (ValueError, RecursionError) as error:
        raise BrimfulError(f"{path} cannot be parsed, and has been left alone: {error}") from None
    return text


def _encoded(text: str, like: bytes | None) -> bytes:
    return text.encode("utf-8-sig" if (like or b"").startswith(codecs.BOM_UTF8) else "utf-8")


def state(root: Path) -> Wiring:
    path = root / _SETTINGS
    return wiring.state(_text(path, _read(path)), launch.command_line())


def is_installed(root: Path) -> bool:
    """False also where a part is missing or displaced, or the settings cannot be read."""
    try:
        return state(root) is Wiring.INSTALLED
    except BrimfulError:
        return False


def mcp_command() -> str:
    """What registers the MCP server. The client keeps that in a file that it alone may write."""
    return "claude mcp add --scope user brimful -- " + shells.join([*launch.command_line(), "mcp"])


def obstacles(root: Path, cwd: str | None = None) -> list[str]:
    """Settings that keep an installed status line or hook from running, in a project or at all."""
    found = []
    for name, path in settings_files(root, cwd):
        file = read_json(path, _Switches) or _Switches()
        line = wiring.command_of(file.status_line)
        stronger = path.resolve() != (root / _SETTINGS).resolve()
        if line and stronger and not wiring.runs(line, "statusline"):
            found.append(f"The status line in {path} takes the place of Brimful's.")
        if file.disable_all_hooks is True:
            found.append(f"disableAllHooks in {path} switches off the status line and hooks.")
        if file.allow_managed_hooks_only is True and name.startswith("managed"):
            found.append(f"allowManagedHooksOnly in {path} switches off the status line and hooks.")
    return found


def _change(
    path: Path, before: bytes | None, after: bytes | None, notes: list[str], installs: bool
) -> Change:
    old, new = ((data or b"").decode("utf-8-sig").splitlines() for data in (before, after))
    lines = difflib.unified_diff(old, new, str(path), str(path), n=1, lineterm="")
    return Change(path, redact("\n".join(lines)), tuple(notes), installs, before, after)


def _installed(path: Path, data: bytes | None) -> bytes:
    return _encoded(wiring.add(_text(path, data), launch.command_line()), data)


def _status_line(text: str) -> str:
    return wiring.command_of(wiring.parse(text).get("statusLine"))


def plan_install(root: Path) -> Change:
    path = root / _SETTINGS
    text, notes = _text(path, before := _read(path)), []
    if wiring.state(text, launch.command_line()) is Wiring.DISPLACED:
        notes.append("Another status line has taken the place of Brimful's.")
    if (line := _status_line(text)) and not wiring.runs(line, "statusline"):
        notes.append("The status line that is there keeps working, above Brimful's.")
    return _change(path, before, _installed(path, before), notes + obstacles(root), installs=True)


def _original(path: Path, current: bytes | None) -> bytes | None:
    """The backup that differs from the file by nothing but the installation."""
    for backup in sorted(path.parent.glob(_BACKUP.format("*")), reverse=True):
        with suppress(BrimfulError):
            text = _text(backup, data := _read(backup))
            if wiring.remove(text) == text and _installed(backup, data) == current:
                return data
    return None


def plan_uninstall(root: Path) -> Change:
    path = root / _SETTINGS
    text, notes = _text(path, before := _read(path)), []
    left = wiring.remove(text)
    if wiring.runs(_status_line(left), "statusline"):
        notes.append("Another status line's command calls Brimful. Take that call out by hand.")
    after = before if left == text else _original(path, before)
    if after is None and left != text and (left != _EMPTY or path.is_symlink()):
        after = _encoded(left, before)
    return _change(path, before, after, notes, installs=False)


def _back_up(path: Path, data: bytes) -> Path:
    moment = time.strftime("%Y%m%d-%H%M%S")
    names = (path.with_name(_BACKUP.format(f"{moment}-{number}")) for number in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    with paths.create(backup) as stream:
        stream.write(data)
    return backup


def _write(change: Change) -> Path | None:
    path = change.path
    if change.raw_before is None:
        paths.write_atomically(path, change.raw_after or b"")
        return None
    was = path.stat()
    if not (was.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise BrimfulError(f"{path} is read-only, and has been left alone")
    backup = _back_up(path, change.raw_before)
    if change.raw_after is None:
        path.unlink()
        return backup
    paths.write_atomically(path, change.raw_after)
    path.chmod(stat.S_IMODE(was.st_mode))
    if sys.platform != "win32":  # under sudo the file must stay its owner's
        with suppress(PermissionError):
            os.chown(path, was.st_uid, was.st_gid)
    return backup


def apply(change: Change) -> Path | None:
    """Make a planned change, and give the backup where there was a file to back up."""
    backup = None
    if change.raw_after != change.raw_before:
        if _read(change.path) != change.raw_before:
            raise BrimfulError(f"{change.path} has changed in the meantime: try again")
        try:
            backup = _write(change)
        except OSError as error:
            raise BrimfulError(f"Cannot write {change.path}: {error.strerror}") from None
    known, root = installed_roots(), change.path.parent.resolve()
    roots = sorted({*known, root} if change.installs else set(known) - {root})
    if roots != known:
        with suppress(OSError):
            paths.write_atomically(_record(), msgspec.json.encode(list(map(str, roots))))
    return backup


def _record() -> Path:
    return paths.data_file("installed.json")


def installed_roots() -> list[Path]:
    """Every root that was installed to, since an uninstaller does not see CLAUDE_CONFIG_DIR."""
    return sorted(map(Path, read_json(_record(), list[str]) or ()))
