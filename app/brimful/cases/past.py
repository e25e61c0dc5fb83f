"""Skims a long session up to a compaction, going on from the skim in the evidence cache."""

from collections.abc import Iterator
from contextlib import closing, suppress

import msgspec
from msgspec import Struct

from brimful.analysis.skim import Bookmark, Skim
from brimful.analysis.thread import Thread
from brimful.cases.workspace import Place, Workspace
from brimful.claude import tail
from brimful.claude.files import open_shared
from brimful.claude.records import Record
from brimful.errors import StoreError
from brimful.index.cache import SKIMS, Cache
from brimful.index.reading import FORMAT


class _Stored(Struct, array_like=True):
    cursor: tail.Cursor
    skim: Skim


class Past:
    """A `hurried` one leaves out work habits, and so is not stored."""

    def __init__(self, workspace: Workspace, place: Place, until: int, hurried: bool) -> None:
        self._workspace, self._place, self._until = workspace, place, until
        self._path = place.source.path
        fresh = _Stored(tail.Cursor(), Skim(Thread(place.source.agent, detailed=not hurried)))
        stored = self._load() or fresh
        self.cursor, self.skim = stored.cursor, stored.skim

    def _load(self) -> _Stored | None:
        if not self._place.root:
            return None
        with suppress(StoreError, ValueError), closing(Cache(wait=False)) as cache:
            data = cache.get(SKIMS, self._place.session_id, FORMAT)
            stored = msgspec.msgpack.decode(data or b"", type=_Stored)
            was, now = stored.cursor, tail.cursor_at(self._path, stored.cursor.offset)
            if was.offset <= self._until and (was.inode, was.seal) == (now.inode, now.seal):
                return stored
        return None

    def _save(self) -> None:
        session_id, thread = self._place.session_id, self.skim.thread
        with suppress(StoreError), closing(Cache(wait=False)) as cache:
            wanted = self._place.root and not self._workspace.ledger.forgotten([session_id])
            if wanted and thread.detailed:
                thread.drop_text()
                data = msgspec.msgpack.encode(_Stored(self.cursor, self.skim))
                cache.put(SKIMS, session_id, FORMAT, data)

    def advance(self, budget: int | None) -> bool:
        """False means that `budget` bytes were not enough."""
        if (left := self._until - self.cursor.offset) <= 0:
            return True
        if tail.read(self._path, self.cursor, self.skim.add, min(left, budget or left)):
            raise tail.StartOver  # the file no longer reaches that compaction
        if self.cursor.offset < self._until:
            return False
        self._save()
        return True

    def marked(self) -> Iterator[tuple[Record, Bookmark]]:
        with open_shared(self._path) as stream:
            for mark in self.skim.bookmarks:
                for record in tail.records_at(stream, mark.offset):
                    if record.uuid == mark.uuid:
                        yield record, mark
