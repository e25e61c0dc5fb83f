"""Reads a file of JSON lines from where the last read ended, as if it may have been replaced."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from io import BufferedReader, BytesIO, FileIO
from itertools import accumulate
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec

from brimful.clients.decoding import DECODE_ERRORS, repair, whole_objects
from brimful.clients.files import extended, open_unpacked, plain
from brimful.model.source import Cursor, Replaced, Source
from brimful.model.transcripts import LineTest

R = TypeVar("R")
LONGEST_LINE = 100_000_000
CHUNK = 1 << 22
_BULK = 1 << 18
_SEAL = 512
_LINE_HEAD = 4096  # how early in its line a word must be, for `rfind` to see it
_NEWLINE = 10


def stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def source_of(path: str, session_id: str, agent: str, client: str) -> Source:
    """A transcript with its present size and time. One that has gone has neither."""
    path = plain(path)
    # A name that is no text cannot be stored. Spelt out, it is listed as an unreadable file.
    if not (path + session_id + agent).isascii():
        path, session_id, agent = (
            n.encode(errors="backslashreplace").decode() for n in (path, session_id, agent)
        )
    try:
        status = os.stat(extended(path))  # noqa: PTH116  (Windows' directory listings lag behind appends)
    except (OSError, ValueError):
        return Source(path, session_id, agent, stamp="missing", size=0, modified=0.0, client=client)
    return Source(
        path,
        session_id,
        agent,
        stamp=stamp(status),
        size=status.st_size,
        modified=status.st_mtime,
        client=client,
    )


def _inode(status: os.stat_result) -> int:
    return status.st_ino & (2**63 - 1)  # ReFS has 128 bits


def _seal(stream: "BufferedReader[FileIO]", offset: int) -> int:
    """A checksum of the file's first bytes and of those before `offset`.

    It bypasses the stream's buffer, so the caller must seek afterwards.
    """
    size, seal = min(offset, _SEAL), 0
    for start in 0, offset - size:
        stream.raw.seek(start, os.SEEK_SET)
        seal = zlib.crc32(stream.raw.read(size) or b"", seal)
    return seal


def _check(stream: "BufferedReader[FileIO]", status: os.stat_result, cursor: Cursor) -> None:
    # A file that has a new time but the same size was edited in place.
    edited = cursor.seen.startswith(f"{status.st_size}:") and cursor.seen != stamp(status)
    if edited or _inode(status) != cursor.inode or _seal(stream, cursor.offset) != cursor.seal:
        raise Replaced


def check(path: str, cursor: Cursor) -> None:
    """Raises Replaced unless the file still holds what the cursor has passed."""
    if cursor.offset:
        with open_unpacked(path) as stream:
            _check(stream, os.fstat(stream.fileno()), cursor)


def cursor_at(path: str, offset: int) -> Cursor:
    """For reading on from the start of a line, as if all before it had been read."""
    if not offset:
        return Cursor()
    with open_unpacked(path) as stream:
        status = os.fstat(stream.fileno())
        return Cursor(offset, _seal(stream, offset), _inode(status), seen=stamp(status))


def _long_line(stream: BinaryIO, start: int) -> tuple[bytes | None, int]:
    """Measure a line before reading it. One too long is None, with no size until it has ended."""
    chunk = b""
    while not chunk.endswith(b"\n") and (chunk := stream.readline(CHUNK)):
        pass
    size = stream.tell() - start
    if size > LONGEST_LINE:
        return None, size if chunk else 0
    stream.seek(start)
    return stream.read(size), size


class Lines(Generic[R]):
    """One client's lines, each of which decodes to a `record`.

    `is_record` tells a record from an object nested in one, on a damaged line. `is_unused` says
    that a line which does not decode is of a type that Brimful has no use for, and so is no fault.
    """

    def __init__(
        self,
        record: type[R],
        is_record: Callable[[dict[str, Any]], bool],
        is_unused: Callable[[bytes], bool],
    ) -> None:
        self._decoder = msgspec.json.Decoder(record)
        self._is_record, self._is_unused = is_record, is_unused

    def _salvage(self, line: bytes) -> tuple[list[R], bool]:
        """The whole records of a line that did not decode as one, and whether any text was lost.

        A crash can leave NULs beside a record, or a torn record with the next on the same line.
        """
        padded, line = b"\0" in line, repair(line.replace(b"\0", b""))
        try:
            found: list[R] = self._decoder.decode_lines(line)
            return found, padded and not found
        except DECODE_ERRORS:
            if self._is_unused(line):
                return [], False
        found = []
        for text in whole_objects(line.decode(), self._is_record):
            try:
                found.append(self._decoder.decode(text))
            except DECODE_ERRORS:
                continue
        return found, True

    def records(self, line: bytes) -> Sequence[R]:
        try:
            return (self._decoder.decode(line),)
        except DECODE_ERRORS:
            return self._salvage(line)[0]

    def records_at(self, stream: BinaryIO, offset: int) -> Sequence[R]:
        """The records of the line that starts at `offset`."""
        stream.seek(offset)
        return self.records(stream.readline(LONGEST_LINE))

    def _read_bulk(self, stream: BinaryIO, offset: int, add: Callable[[R, int], object]) -> int:
        """Decode many whole lines in one call, and give their size: 0 if any of them is bad."""
        data = stream.read(_BULK)
        size = data.rfind(b"\n") + 1
        try:
            records = self._decoder.decode_lines(memoryview(data)[:size])
        except DECODE_ERRORS:
            records, size = [], 0
        stream.seek(offset + size)
        for record in records:
            add(record, offset)
        return size

    def _read_exactly(
        self, stream: BinaryIO, offset: int, add: Callable[[R, int], object], most: int
    ) -> int:
        """The same within `most` bytes, and each record is given the offset of its own line."""
        lines = BytesIO(stream.read(min(most, _BULK))).readlines()
        if lines and lines[-1][-1] != _NEWLINE:
            lines.pop()
        try:
            records = list(map(self._decoder.decode, lines))
        except DECODE_ERRORS:
            records, lines = [], []
        *starts, end = accumulate(map(len, lines), initial=offset)
        stream.seek(end)
        for record, start in zip(records, starts, strict=True):
            add(record, start)
        return end - offset

    def read(
        self,
        path: str,
        cursor: Cursor,
        add: Callable[[R, int], object],
        budget: int | None = None,
        wanted: LineTest | None = None,
        exact: bool = True,
    ) -> bool:
        """Pass each new record and its offset to `add`. False means that `budget` bytes ran out.

        Lines that are not `wanted` are passed over without being decoded. Where offsets need not
        be `exact`, many lines are decoded at once, which is quicker.
        """
        with open_unpacked(path) as stream:
            status = os.fstat(stream.fileno())
            if offset := cursor.offset:
                _check(stream, status, cursor)
                stream.seek(offset)
            stop = offset + (budget or 2**62)
            readline, decode = stream.readline, self._decoder.decode
            line: bytes | None
            singly_until = stop if wanted else offset
            while offset < stop:
                if offset >= singly_until:
                    if exact:
                        size = self._read_exactly(stream, offset, add, stop - offset)
                    else:
                        size = self._read_bulk(stream, offset, add)
                    if size:
                        offset += size
                        continue
                    singly_until = offset + _BULK
                if not (line := readline(CHUNK)):
                    break
                size = len(line)
                if size == CHUNK and line[-1] != _NEWLINE:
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
                    records, damaged = self._salvage(line)
                    if line[-1] != _NEWLINE and (damaged or not records):
                        break  # the client is still writing it
                    cursor.skipped += damaged
                    for record in records:
                        add(record, offset)
                else:
                    add(record, offset)
                offset += size
            done = offset < stop
            cursor.offset, cursor.inode, cursor.seal = offset, _inode(status), _seal(stream, offset)
            cursor.seen = stamp(status)
            cursor.stamp = cursor.seen if done else ""
            return done

    def rfind(self, path: str, word: bytes) -> Iterator[tuple[int, Sequence[R]]]:
        """The offset and records of each line that has `word` near its start, last first."""
        with open_unpacked(path) as stream:
            end, last = stream.seek(0, os.SEEK_END), None
            while end:
                start = stream.seek(max(0, end - _BULK))
                data = stream.read(end - start)
                at = len(data)
                while (at := data.rfind(word, 0, at)) >= 0:
                    before = stream.seek(max(0, start + at - _LINE_HEAD))
                    line = before + stream.read(start + at - before).rfind(b"\n") + 1
                    if line != last:
                        yield line, self.records_at(stream, last := line)
                end = start + len(word) - 1 if start else 0  # the word may lie across the cut


def rewritten(
    path: str, is_record: Callable[[dict[str, Any]], bool], rewrite: Callable[[Any], Any]
) -> Iterator[bytes]:
    """Each record of a file after `rewrite`, as a line. Each damaged line leaves a marker."""
    lines = Lines(dict[str, Any], is_record, lambda _: False)
    cursor, done, skipped = Cursor(), False, 0
    found: list[dict[str, Any]] = []
    while not done:
        done = lines.read(path, cursor, lambda record, _: found.append(record), _BULK)
        yield from (msgspec.json.encode(rewrite(record)) + b"\n" for record in found)
        yield b"unreadable\n" * (cursor.skipped - skipped)
        found.clear()
        skipped = cursor.skipped
