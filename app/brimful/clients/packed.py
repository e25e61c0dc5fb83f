"""Reads transcripts that are compressed with Zstandard."""

import errno
import os
import sys
from io import BufferedReader, BytesIO, FileIO
from typing import Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LARGEST = 2_000_000_000  # bytes of text
_START = 1 << 19
# A transcript is read a slice at a time, so its text is kept until a reading reaches the end.
_kept: dict[tuple[str, int, int], bytes] = {}


def _unpack(file: "BufferedReader[FileIO]", most: int) -> bytes:
    try:
        with zstd.ZstdFile(file) as stream:
            return stream.read(most)
    except (zstd.ZstdError, EOFError):
        raise OSError(errno.EINVAL, "The compressed file is damaged or incomplete") from None


class _Text(BytesIO):
    """A compressed file's text, with the file's own descriptor for its size and time."""

    def __init__(self, text: bytes, file: "BufferedReader[FileIO]") -> None:
        super().__init__(text)
        self._file, self._size = file, len(text)

    def fileno(self) -> int:
        return self._file.fileno()

    def close(self) -> None:
        if not self.closed and self.tell() >= self._size:
            _kept.clear()
        self._file.close()
        super().close()


def whole(path: str, file: "BufferedReader[FileIO]") -> "BufferedReader[Any]":
    status = os.fstat(file.fileno())
    key = path, status.st_size, status.st_mtime_ns
    if (text := _kept.get(key)) is None:
        _kept.clear()
        try:
            text = _kept[key] = _unpack(file, _LARGEST)
        except OSError:
            file.close()
            raise
    return BufferedReader(_Text(text, file))


def start(file: "BufferedReader[FileIO]") -> "BufferedReader[Any]":
    with file:
        return BufferedReader(BytesIO(_unpack(file, _START)))
