"""One transcript being folded, and what that gives the ledger."""

from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from brimful import __version__
from brimful.analysis.meter.thread import Thread
from brimful.clients.claude import roots, tail
from brimful.model.source import Cursor, Source
from brimful.model.time import seconds
from brimful.store.precedents import history_limit

UNREADABLE = "unreadable"  # in place of a stamp
Rows = list[tuple[Any, ...]]
# Another release's fold may mean something else by the same fields.
FORMAT = f"{__version__}:{len(Thread.__struct_fields__)}"


class _Checkpoint(Struct, array_like=True):
    format: str
    cursor: Cursor
    thread: Thread


class Update(Struct, array_like=True):
    """Rows for the ledger's tables, in the order of their columns."""

    session_id: str
    file: tuple[Any, ...]
    session: tuple[Any, ...] | None
    requests: Rows
    compactions: Rows
    resumes: bool  # it builds on an earlier entry for the file


class Reading:
    def __init__(
        self, source: Source, root: str, checkpoint: bytes | None = None, detailed: bool = True
    ) -> None:
        self.source, self.root, self._detailed = source, root, detailed
        self.error: str | None = None
        self._trims_early = True  # keeps a long first read small, unless it turns out to need more
        self.start_over()
        if checkpoint:
            with suppress(ValueError):
                self._resume(msgspec.msgpack.decode(checkpoint, type=_Checkpoint))

    def _resume(self, stored: _Checkpoint) -> None:
        if stored.format == FORMAT:
            self.cursor, self.thread, self._resumes = stored.cursor, stored.thread, True
            self.saved_offset = self.cursor.offset

    def start_over(self) -> None:
        self.cursor, self.thread = Cursor(), Thread(self.source.agent, self._detailed)
        self._resumes, self.saved_offset = False, -1

    def _read(self, budget: int | None) -> bool:
        return tail.read(self.source.path, self.cursor, self.thread.add, budget, in_bulk=True)

    def advance(self, budget: int | None = None) -> bool:
        """Fold what has been appended. False means that `budget` bytes were not enough."""
        try:
            try:
                done = self._read(budget)
            except tail.StartOver:
                self.start_over()
                self._trims_early = False
                done = self._read(budget)
        except OSError as error:
            self.error = error.strerror or "Cannot be read"
            return True
        self.error = None
        if (done or self._trims_early) and self.thread.detailed:
            self.thread.trim()
        return done

    def entry(self, limit: int | None = None) -> Update:
        """`limit` is the session's, where a meter has resolved it."""
        source, thread, cursor = self.source, self.thread, self.cursor
        id = source.session_id or thread.session_id or roots.session_of(source) or source.agent
        checkpoint = None
        if thread.detailed:
            thread.drop_text()
            thread.habits.series.clear()
            stored = replace(thread, billing=replace(thread.billing, unsaved={}))
            checkpoint = msgspec.msgpack.encode(_Checkpoint(FORMAT, cursor, stored))
        started = thread.billing.opened or seconds(thread.born)
        born = started or 0.0
        requests = [
            (r.id, id, r.agent, r.claim, born, r.time, r.model, r.context, r.input,
             r.cache_read, r.cache_write_5m, r.cache_write_1h, r.output, r.searches, int(r.fast),
             int(r.us_only), int(r.extra))
            for r in thread.billing.unsaved.values()
        ]  # fmt: skip
        session, compactions = None, []
        if source.agent:
            session = (
                id,
                0,
                thread.cwd,
                *[None] * 3,
                started,
                seconds(thread.updated),
                *[None] * 3,
            )
        elif thread.born or thread.count:
            if limit is None:
                limit = history_limit(source.client, self.root, thread)
            # A peak under another model is no share of this one's limit.
            limit = limit if thread.accepted == thread.peak else None
            session = (
                id, 1, thread.cwd, thread.branch, thread.title, thread.version, started,
                seconds(thread.updated), thread.first, thread.peak, limit,
            )  # fmt: skip
            compactions = [(id, *astuple(each)) for each in thread.compactions]
        stamp = UNREADABLE if self.error else cursor.stamp
        file = (
            source.path,
            self.root,
            id,
            source.agent,
            stamp,
            cursor.offset,
            cursor.skipped,
            self.error,
            checkpoint,
        )
        return Update(id, file, session, requests, compactions, self._resumes)

    def saved(self) -> None:
        self.thread.billing.unsaved.clear()
        self._resumes, self.saved_offset = True, self.cursor.offset
