"""Opens Claude Code's files without ever getting in its way."""

import errno
import os
import stat
import sys
from io import BufferedReader, FileIO
from pathlib import Path
from typing import Any

from brimful.clients.decoding import typed

_LARGEST_JSON = 100_000_000

if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _opener(path: str, flags: int) -> int:
        share_all = 7  # Python's own open() leaves out "delete", which blocks moves as well
        handle = _winapi.CreateFile(
            path, _winapi.GENERIC_READ, share_all, 0, _winapi.OPEN_EXISTING, 0, 0
        )
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

else:

    def _opener(path: str, flags: int) -> int:
        return os.open(path, flags | os.O_NONBLOCK)  # opening a FIFO would wait for ever


def open_shared(path: str | Path) -> "BufferedReader[FileIO]":
    """Open a regular file for reading. Others may write, move and delete it meanwhile."""
    stream = BufferedReader(FileIO(os.fspath(path), opener=_opener), 1 << 16)
    if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
        stream.close()
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    return stream


def can_open(path: str) -> bool:
    try:
        open_shared(path).close()
    except OSError:
        return False
    return True


def is_blank(path: Path) -> bool:
    with open_shared(path) as stream:
        return not stream.read(1024).decode("utf-8-sig", "replace").strip()


def read_json(path: str | Path, kind: Any) -> Any:
    """The fields of `kind` from a JSON file, or None where it is missing or broken."""
    try:
        with open_shared(path) as stream:
            small = os.fstat(stream.fileno()).st_size <= _LARGEST_JSON
            return typed(stream.read(), kind) if small else None
    except (OSError, ValueError):
        return None
