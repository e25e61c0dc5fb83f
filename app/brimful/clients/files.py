"""Opens and lists a client's files without ever getting in its way."""

import errno
import ntpath
import os
import stat
import sys
import time
from io import BufferedReader, FileIO
from pathlib import Path
from typing import Any

from brimful.clients.decoding import typed

PACKED = ".zst"
_COARSEST, _SETTLED = 3, 60  # seconds
_LARGEST_JSON = 100_000_000
_LONG, _LONG_SHARE = "\\\\?\\", "\\\\?\\UNC\\"


def extended(path: str | Path) -> str:
    """A path to give to the system. Windows finds one of 260 characters only in this form."""
    path = os.fspath(path)
    if sys.platform == "win32" and not path.startswith((_LONG, "\\\\.\\")):
        path = ntpath.abspath(path)  # this form takes no forward slash and no ".."
        return _LONG_SHARE + path[2:] if path.startswith("\\\\") else _LONG + path
    return path


def plain(path: str) -> str:
    """Undoes `extended`, for a path from a listing: a file must have one name in the stores."""
    if path.startswith(_LONG_SHARE):
        return "\\\\" + path.removeprefix(_LONG_SHARE)
    return path.removeprefix(_LONG)


if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    # Not _winapi.CreateFile, which before Python 3.11.8 and 3.12.2 finds no path outside ASCII.
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = wintypes.HANDLE
    _create_file.argtypes = (
        wintypes.LPCWSTR, wintypes.DWORD, wintypes.DWORD, wintypes.LPVOID, wintypes.DWORD,
        wintypes.DWORD, wintypes.HANDLE,
    )  # fmt: skip
    _GENERIC_READ, _OPEN_EXISTING = 0x8000_0000, 3
    _SHARE_ALL = 7  # Python's own open() leaves out "delete", which blocks moves as well

    def _opener(path: str, flags: int) -> int:
        name = extended(path)
        handle = _create_file(name, _GENERIC_READ, _SHARE_ALL, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

else:

    def _opener(path: str, flags: int) -> int:
        return os.open(path, flags | os.O_NONBLOCK)  # opening a FIFO would wait for ever


def open_shared(path: str | Path, buffer: int = 1 << 16) -> "BufferedReader[FileIO]":
    """Open a regular file for reading. Others may write, move and delete it meanwhile."""
    stream = BufferedReader(FileIO(os.fspath(path), opener=_opener), buffer)
    if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
        stream.close()
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    return stream


def open_unpacked(path: str) -> "BufferedReader[Any]":
    """Open a transcript, which may be compressed. Offsets are those of its text."""
    if not path.endswith(PACKED):
        return open_shared(path)
    from brimful.clients import packed

    return packed.whole(path, open_shared(path))


def open_start(path: str) -> "BufferedReader[Any]":
    """As `open_unpacked`, but quicker where only the start is read."""
    if not path.endswith(PACKED):
        return open_shared(path)
    from brimful.clients import packed

    return packed.start(open_shared(path))


def entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(extended(folder)) as entries:
            return list(entries)
    except OSError:
        return []


def folder_version(folder: str | Path) -> float:
    """Changes whenever a folder's listing may have. A file's time is too coarse just after."""
    try:
        changed, now = os.stat(extended(folder)).st_mtime, time.time()  # noqa: PTH116
    except OSError:
        return 0.0
    if now - changed > _SETTLED:
        return changed
    return changed + now // 1 if now - changed > _COARSEST else now  # another clock may differ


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
