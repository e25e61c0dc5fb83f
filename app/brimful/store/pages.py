"""Reads and blanks the rows of a damaged SQLite file, which SQLite itself refuses to open.

It follows https://sqlite.org/fileformat.html a page at a time, so damage costs only the pages
that it touches.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from brimful import paths

_USUAL_PAGE = 16384
_TABLE_LEAF, _INDEX_LEAF, _INDEX_BRANCH = 13, 10, 2
_NUMBER_WIDTHS = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)  # by a value's type code
_SHORTEST_WORD = 4


class RawRow(NamedTuple):
    values: list[str | None]  # None for anything that is not text
    spans: list[tuple[int, int]]  # where its bytes are in the file
    header: int  # how many of them only describe the values


def _varint(data: bytes | bytearray, at: int) -> tuple[int, int]:
    """A number of up to nine bytes, and the position after it."""
    value = 0
    for position in range(at, at + 8):
        value = value << 7 | data[position] & 0x7F
        if data[position] < 0x80:
            return value, position + 1
    return value << 8 | data[at + 8], at + 9


def _values(record: bytes) -> tuple[list[str | None], int]:
    header, at = _varint(record, 0)
    values, start = [], header
    while at < header:
        code, at = _varint(record, at)
        end = start + ((code - 12) // 2 if code >= 12 else _NUMBER_WIDTHS[code])
        values.append(
            record[start:end].decode(errors="replace") if code > 12 and code % 2 else None
        )
        start = end
    if start != len(record):
        raise ValueError("Not a record")
    return values, header


class Pages:
    """A file's bytes, with whatever its write-ahead log adds to them."""

    def __init__(self, path: Path) -> None:
        self._path, self._log = path, Path(f"{path}-wal")
        self._data = bytearray(path.read_bytes())
        stated = int.from_bytes(self._data[16:18])
        self._size = stated if stated >= 512 and stated.bit_count() == 1 else _USUAL_PAGE
        with suppress(FileNotFoundError):
            self._apply(self._log.read_bytes())
        self.rows = [
            row for page in range(0, len(self._data), self._size) for row in self._rows(page)
        ]

    def _apply(self, log: bytes) -> None:
        size = self._size
        for at in range(32, len(log) - size - 23, size + 24):
            start = (int.from_bytes(log[at : at + 4]) - 1) * size
            is_current = log[at + 8 : at + 16] == log[16:24]
            if is_current and 0 <= start <= len(self._data) + len(log):
                self._data.extend(bytes(max(0, start - len(self._data))))
                self._data[start : start + size] = log[at + 24 : at + 24 + size]

    def _rows(self, page: int) -> Iterator[RawRow]:
        with suppress(struct.error):
            kind, _, count = struct.unpack_from(">BHH", self._data, page)
            if kind in (_TABLE_LEAF, _INDEX_LEAF, _INDEX_BRANCH):
                first = page + (12 if kind == _INDEX_BRANCH else 8)
                for cell in struct.unpack_from(f">{count}H", self._data, first):
                    with suppress(ValueError, IndexError):
                        yield self._row(kind, page + cell)

    def _row(self, kind: int, at: int) -> RawRow:
        data, size = self._data, self._size
        left, at = _varint(data, at + 4 if kind == _INDEX_BRANCH else at)
        if kind == _TABLE_LEAF:
            _, at = _varint(data, at)
        if left > len(data):
            raise ValueError("Not a record")
        # A long record keeps its start on this page, and the rest in a chain of others.
        most = size - 35 if kind == _TABLE_LEAF else (size - 12) * 64 // 255 - 23
        least = (size - 12) * 32 // 255 - 23
        here = left if left <= most else least + (left - least) % (size - 4)
        here = here if here <= most else least
        spans, link, left = [(at, at + here)], at + here, left - here
        while left:
            if (link := (int.from_bytes(data[link : link + 4]) - 1) * size) < 0:
                raise ValueError("A broken chain")
            here = min(left, size - 4)
            spans.append((link + 4, link + 4 + here))
            left -= here
        values, header = _values(b"".join(data[start:end] for start, end in spans))
        return RawRow(values, spans, header)

    def blank(self, rows: Iterable[RawRow], keys: Iterable[str], words: Iterable[str]) -> None:
        """Zero the values of some rows, and `words` wherever they lie outside any readable row."""
        for row in rows:
            (start, end), *more = row.spans
            _zero(self._data, [(min(start + row.header, end), end), *more])
        between = self._data.copy()
        _zero(between, (span for row in self.rows for span in row.spans))
        # A row's texts lie end to end, so a key and a folder lead on to whatever title it had.
        pattern = rb"(?:%s)(?:/|[A-Z]:\\)[^\x00-\x1f]*|%s" % (_any_of(keys), _any_of(words))
        found = re.finditer(pattern, between)
        _zero(self._data, ((_with_folder(between, each.start()), each.end()) for each in found))

    def holds(self, text: str) -> bool:
        return text.encode(errors="replace") in self._data

    def save(self) -> None:
        paths.write_atomically(self._path, bytes(self._data))
        for suffix in "-wal", "-shm", "-journal":
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)


def _with_folder(data: bytearray, start: int) -> int:
    """Where the name of a file's folder starts. It may spell out the project."""
    before = data[max(0, start - 256) : start]
    folder = re.search(rb"[/\\][\w-]+[/\\]\Z", before)
    return start - len(folder[0]) if folder else start


def _any_of(words: Iterable[str]) -> bytes:
    """A pattern. Short words are left out, since they would match other things."""
    long = sorted((word for word in words if len(word) >= _SHORTEST_WORD), key=len, reverse=True)
    return b"|".join(re.escape(word.encode(errors="replace")) for word in long) or b"(?!)"


def _zero(data: bytearray, spans: Iterable[tuple[int, int]]) -> None:
    for start, end in spans:
        data[start:end] = bytes(len(data[start:end]))
