"""The one way to read a transcript: its client's reader, feeding a sink.

The sink decides the depth. A `Thread` is enough for history, a `MeteredThread` for the pie, and
`Evidence` keeps every item. Any of them can be stored in a checkpoint, and resumed later.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from brimful import __version__, clients
from brimful.model.events import NeedsPast, Sink
from brimful.model.request import Billed
from brimful.model.source import Cursor, Replaced, Source
from brimful.model.transcripts import Reader

S = TypeVar("S", bound=Sink)
Saved = TypeVar("Saved", bound=Struct)
SLICE = 400_000  # bytes read before other work gets a turn
_LAYOUT = 3  # raise it when a stored sink's fields change their meaning


class _Checkpoint(Struct, array_like=True):
    version: str
    position: bytes
    state: Raw


def _version(source: Source, state: type[Struct]) -> str:
    translator = f"{source.client}{clients.named(source.client).transcripts.FORMAT}"
    return f"{__version__} {_LAYOUT} {translator} {state.__name__}"


class Fold(Generic[S]):
    """`fresh` makes the sink for a reading from the top. `within` picks a subagent with no file."""

    def __init__(self, source: Source, fresh: Callable[[], S], within: str = "") -> None:
        self.source, self._fresh, self._within = source, fresh, within
        self._transcripts = clients.named(source.client).transcripts
        self.restarts = 0
        self.start_at(0, fresh())

    @property
    def cursor(self) -> Cursor:
        return self.reader.cursor

    @property
    def session_id(self) -> str:
        source = self.source
        id = source.session_id or self.reader.facts.session_id
        return id or clients.named(source.client).files.session_of(source) or source.agent

    def cycle_start(self, back: int) -> int:
        """The ref of the last compaction, or of one `back` before it. 0 where there is none."""
        return self._transcripts.cycle_start(self.source, back)

    def start_at(self, ref: int, sink: S) -> None:
        """Leave out everything before the row at `ref`."""
        self.reader: Reader = self._transcripts.open(self.source, ref, self._within)
        self.sink = sink

    def restart(self) -> None:
        self.restarts += 1
        self.start_at(0, self._fresh())

    def checkpoint(self, state: Struct) -> bytes:
        """Where the reading stands, with the `state` that the sink needs to go on from there."""
        encode, version = msgspec.msgpack.encode, _version(self.source, type(state))
        return encode(_Checkpoint(version, self.reader.position(), Raw(encode(state))))

    def resume(self, data: bytes | None, kind: type[Saved], sink: Callable[[Saved], S]) -> bool:
        """Go on from a checkpoint, unless it is of another version or of another file."""
        if not data:
            return False
        try:
            stored = msgspec.msgpack.decode(data, type=_Checkpoint)
            if stored.version != _version(self.source, kind):
                return False
            state = msgspec.msgpack.decode(stored.state, type=kind)
            self.reader = self._transcripts.resume(self.source, stored.position)
        except (ValueError, OSError, Replaced):
            return False
        self.sink = sink(state)
        return True

    def advance(self, budget: int | None = None) -> bool:
        """Read what has been appended. False means that `budget` bytes were not enough.

        Where the file was replaced, or refers to a past that the sink lacks, this starts again
        from the top with a fresh sink. Raises OSError.
        """
        try:
            return self.reader.advance(self.sink, budget)
        except (Replaced, NeedsPast):
            self.restart()
            return self.reader.advance(self.sink, budget)

    def billed(self) -> Billed:
        """The requests read since `collected` was last called, as this file claims them."""
        billed, session, born = self.reader.billed, self.session_id, self.reader.facts.began or 0.0
        for request in billed.requests.values():
            request.session, request.born = session, born
        return billed

    def collected(self) -> None:
        self.reader.billed.requests.clear()
        self.reader.billed.withdrawn.clear()
