"""Reads a transcript from where the last read ended, as if it may have been replaced since."""

import os
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BufferedReader, FileIO
from typing import BinaryIO

from brimful.clients.claude.records import Record, decode, decode_lines, salvage
from brimful.clients.decoding import DECODE_ERRORS
from brimful.clients.files import open_shared
from brimful.model.source import Cursor

LONGEST_LINE = 100_000_000
_CHUNK = 1 << 22
_BULK = 1 << 18
_SEAL = 512


class StartOver(Exception):
    """What was read so far no longer explains the file: read it again from the top."""


def stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def _seal(stream: "BufferedReader[FileIO]", offset: int) -> int:
    """A checksum of the file's first bytes and of those before `offset`.

    It reads past the buffer, which would be filled twice for these few: seek afterwards.
    """
    size, seal = min(offset, _SEAL), 0
    for start in 0, offset - size:
        stream.raw.seek(start, os.SEEK_SET)
        seal = zlib.crc32(stream.raw.read(size) or b"", seal)
    return seal


def cursor_at(path: str, offset: int) -> Cursor:
    """For reading on from the start of a line, as if all before it had been read."""
    with open_shared(path) as stream:
        return Cursor(offset, _seal(stream, offset), _inode(os.fstat(stream.fileno())))


def _inode(status: os.stat_result) -> int:
    return status.st_ino & (2**63 - 1)  # ReFS has 128 bits


def _long_line(stream: BinaryIO, start: int) -> tuple[bytes | None, int]:
    """Measure a line before reading it. One too long is None, with no size until it has ended."""
    chunk = b""
    while not chunk.endswith(b"\n") and (chunk := stream.readline(_CHUNK)):
        pass
    size = stream.tell() - start
    if size > LONGEST_LINE:
        return None, size if chunk else 0
    stream.seek(start)
    return stream.read(size), size


def _read_bulk(stream: BinaryIO, offset: int, add: Callable[[Record, int], object]) -> int:
    """Decode many whole lines in one call, and give their size: 0 if any of them is bad."""
    data = stream.read(_BULK)
    size = data.rfind(b"\n") + 1
    try:
        records = decode_lines(memoryview(data)[:size])
    except DECODE_ERRORS:
        records, size = [], 0
    stream.seek(offset + size)
    for record in records:
        add(record, offset)
    return size


def read(
    path: str,
    cursor: Cursor,
    add: Callable[[Record, int], object],
    budget: int | None = None,
    wanted: Callable[[bytes], bool] | None = None,
    in_bulk: bool = False,
) -> bool:
    """Pass each new record and its offset to `add`. False means that `budget` bytes ran out.

    Lines that are not `wanted` are passed over without being decoded. `in_bulk` is quicker,
    and for an `add` that needs no exact offsets.
    """
    with open_shared(path) as stream:
        status = os.fstat(stream.fileno())
        inode = _inode(status)
        offset = cursor.offset
        if offset:
            edited = status.st_size == offset and cursor.stamp not in ("", stamp(status))
            if edited or inode != cursor.inode or _seal(stream, offset) != cursor.seal:
                raise StartOver
            stream.seek(offset)
        stop = offset + (budget or 2**62)
        readline = stream.readline
        line: bytes | None
        singly_until = offset if in_bulk else stop
        while offset < stop:
            if offset >= singly_until:
                if size := _read_bulk(stream, offset, add):
                    offset += size
                    continue
                singly_until = offset + _BULK
            if not (line := readline(_CHUNK)):
                break
            size = len(line)
            if size == _CHUNK and line[-1] != 10:
                line, size = _long_line(stream, offset)
                if line is None:
                    cursor.skipped += bool(size)
                    offset += size
                    continue
            if wanted and not wanted(line):
                offset += size
                continue
            try:
                record = decode(line)
            except DECODE_ERRORS:
                records = salvage(line)
                if not records and line[-1] != 10:
                    break  # half-written
                cursor.skipped += records is None
                for record in records or ():
                    add(record, offset)
            else:
                add(record, offset)
            offset += size
        done = offset < stop
        cursor.offset, cursor.inode, cursor.seal = offset, inode, _seal(stream, offset)
        cursor.stamp = stamp(status) if done else ""
        return done


def _records(line: bytes) -> Sequence[Record]:
    try:
        return (decode(line),)
    except DECODE_ERRORS:
        return salvage(line) or ()


def records_at(stream: BinaryIO, offset: int) -> Sequence[Record]:
    """The records of the line that starts at `offset`."""
    stream.seek(offset)
    return _records(stream.readline(LONGEST_LINE))


def compaction_offset(path: str, back: int) -> int:
    """Where the last but `back` compaction is, looking from the end. 0 where there is none."""
    with open_shared(path) as stream:
        end = os.fstat(stream.fileno()).st_size
        seen = set()
        while end:
            start = stream.seek(max(0, end - _BULK))
            data = stream.read(end - start)
            at = len(data)
            while (at := data.rfind(b'"compact_boundary"', 0, at)) >= 0:
                before = stream.seek(max(0, start + at - 8 * _SEAL))  # it is early in its line
                line = before + stream.read(start + at - before).rfind(b"\n") + 1
                found = any(
                    r.compact_metadata and not r.is_sidechain for r in records_at(stream, line)
                )
                if found and line not in seen and (back := back - 1) < 0:
                    return line
                seen.add(line)
            end = start + _SEAL // 16 if start else 0  # the word may lie across the cut
    return 0


def launch_folder(path: str) -> str | None:
    """The folder that the session began in, as its first rows give it."""
    with suppress(OSError), open_shared(path) as stream:
        while stream.tell() < _CHUNK and (line := stream.readline(_CHUNK)):
            for record in _records(line):
                if record.cwd:
                    return record.cwd
    return None


def last_row(path: str, size: int = 1 << 13) -> Record | None:
    """The last conversation row of a file, looked for in its last few megabytes."""
    with open_shared(path) as stream:
        start = max(0, os.fstat(stream.fileno()).st_size - size)
        stream.seek(start)
        lines = stream.read(size).split(b"\n")[bool(start) :]
    for line in reversed(lines):
        for record in _records(line):
            if record.uuid and record.timestamp:
                return record
    return last_row(path, size * 8) if start and size < _CHUNK else None
