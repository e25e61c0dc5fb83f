"""Skims a long session up to a compaction, going on from the skim in the evidence cache."""

from collections.abc import Iterator
from contextlib import closing, suppress

import msgspec
from msgspec import Struct

from brimful.analysis.context.outline import Bookmark, Skim
from brimful.analysis.meter.thread import Thread
from brimful.clients.claude import tail
from brimful.clients.claude.records import Record
from brimful.clients.files import open_shared
from brimful.errors import StoreError
from brimful.model.source import Cursor
from brimful.services.workspace import Place, Workspace
from brimful.store.cache import SKIMS, Cache
from brimful.store.reading import FORMAT


class _Stored(Struct, array_like=True):
    cursor: Cursor
    skim: Skim
    size: int = 0  # of the whole file, which was edited if only its time has changed since
    modified: float = 0


class Past:
    """A `hurried` one leaves out work habits, and so is not stored."""

    def __init__(self, workspace: Workspace, place: Place, until: int, hurried: bool) -> None:
        self._workspace, self._place, self._until = workspace, place, until
        self._path = place.source.path
        fresh = _Stored(Cursor(), Skim(Thread(place.source.agent, detailed=not hurried)))
        stored = self._load() or fresh
        self.cursor, self.skim = stored.cursor, stored.skim

    def _load(self) -> _Stored | None:
        if not self._place.root:
            return None
        with suppress(StoreError, ValueError), closing(Cache(wait=False)) as cache:
            data = cache.get(SKIMS, self._place.session_id, FORMAT)
            stored = msgspec.msgpack.decode(data or b"", type=_Stored)
            was, now = stored.cursor, tail.cursor_at(self._path, stored.cursor.offset)
            source = self._place.source
            edited = stored.size == source.size and stored.modified != source.modified
            if (
                not edited
                and was.offset <= self._until
                and (was.inode, was.seal) == (now.inode, now.seal)
            ):
                return stored
        return None

    def _save(self) -> None:
        source, thread = self._place.source, self.skim.thread
        with suppress(StoreError), closing(Cache(wait=False)) as cache:
            wanted = self._place.root and not self._workspace.ledger.forgotten([source.session_id])
            if wanted and thread.detailed:
                thread.drop_text()
                stored = _Stored(self.cursor, self.skim, source.size, source.modified)
                cache.put(SKIMS, source.session_id, FORMAT, msgspec.msgpack.encode(stored))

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
