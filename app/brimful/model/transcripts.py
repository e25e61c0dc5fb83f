"""How a client's transcripts are read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Protocol

from brimful.model.events import Facts, Row, Sink
from brimful.model.part import Part
from brimful.model.request import Billed
from brimful.model.source import Cursor, Source

LineTest = Callable[[bytes], bool]


class Reader(Protocol):
    """Translates one transcript into events, from where it last stopped."""

    cursor: Cursor

    @property
    def facts(self) -> Facts: ...

    @property
    def billed(self) -> Billed:
        """What the file records as billed. The caller empties it."""

    def advance(self, sink: Sink, budget: int | None, wanted: LineTest | None = None) -> bool:
        """Read up to the end, or until `budget` bytes are spent, which gives False.

        Lines that are not `wanted` are not decoded. Raises Replaced, or OSError.
        """

    def recall(self, refs: Iterable[int], sink: Sink) -> Iterator[Row]:
        """Rows that were read earlier. Those of subagents go to `sink.subagent` instead."""

    def position(self) -> bytes:
        """All that `Transcripts.resume` needs to go on from here. It holds no conversation."""


class Transcripts(Protocol):
    # Raise this whenever the translator reads the same file differently. History is then read
    # again, and no older checkpoint is resumed.
    FORMAT: int

    def open(self, source: Source, ref: int = 0, within: str = "") -> Reader:
        """A reader from the row at `ref` on. `within` picks a subagent that has no file."""

    def resume(self, source: Source, position: bytes) -> Reader:
        """Raises Replaced where the file is no longer the one that the position was taken in."""

    def cycle_start(self, source: Source, back: int) -> int:
        """The ref of the last compaction, or of one `back` before it. 0 where there is none."""

    def parts_at(self, path: str, refs: Iterable[int]) -> Iterator[list[Part]]:
        """The full content of each of these rows."""

    def closed_by_subagents(
        self, main: Source, tasks: Mapping[str, int], before: int | None
    ) -> set[str]:
        """Those of a session's `tasks` that a subagent closed, before the row at `before`.

        Each task's id comes with the ref of the last row that tells of it in the main thread.
        """

    def anonymized(self, source: Source) -> Iterator[bytes]:
        """The file's lines with the same structure, usage and times, and none of its text."""
