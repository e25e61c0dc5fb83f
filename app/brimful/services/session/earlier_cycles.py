"""Outlines a long session up to a compaction, going on from a checkpoint in the evidence cache."""

from contextlib import closing, suppress

from msgspec import Struct

from brimful.analysis.context.outline import Notes, Outline
from brimful.analysis.meter.metered import MeteredThread
from brimful.errors import StoreError
from brimful.fold import Fold
from brimful.model.events import NeedsPast
from brimful.model.request import Billed
from brimful.services.workspace import Place, Workspace
from brimful.store.cache import OUTLINES, Cache

# The ids of rows take much memory. Later rows seldom refer to any but those of the latest requests.
_MOST_MARKS, _MARKED_REQUESTS = 20_000, 1_000


class _OutlineWithTrail(Struct, array_like=True):
    thread: MeteredThread
    notes: Notes
    billed: Billed


class EarlierCycles(Fold[Outline]):
    def __init__(self, workspace: Workspace, place: Place, until: int) -> None:
        super().__init__(place.source, lambda: Outline(MeteredThread(place.source.agent)))
        self._workspace, self._place, self._until = workspace, place, until
        if place.root:
            with suppress(StoreError), closing(Cache(wait=False)) as cache:
                self.resume(
                    cache.get(OUTLINES, place.session_id, ""), _OutlineWithTrail, self._restore
                )
        if self.cursor.offset > until:
            self.restart()

    def _restore(self, stored: _OutlineWithTrail) -> Outline:
        self.reader.billed.requests = stored.billed.requests
        self.reader.billed.withdrawn = stored.billed.withdrawn
        return Outline(stored.thread, stored.notes)

    def _save(self) -> None:
        id, thread = self._place.session_id, self.sink.thread
        if self._place.root and isinstance(thread, MeteredThread):
            with suppress(StoreError), closing(Cache(wait=False)) as cache:
                if not self._workspace.ledger.forgotten([id]):
                    thread.drop_text()
                    stored = _OutlineWithTrail(thread, self.sink.notes, self.reader.billed)
                    cache.put(OUTLINES, id, "", self.checkpoint(stored))

    def advance(self, budget: int | None = None) -> bool:
        """Raises Replaced or NeedsPast where the file no longer has that compaction."""
        if self.cursor.offset >= self._until:
            return True
        # One call may not be enough even with no budget, as a fork's history lies in other files.
        while (left := self._until - self.cursor.offset) > 0:
            if self.reader.advance(self.sink, min(left, budget or left)):
                raise NeedsPast
            if len((thread := self.sink.thread).marks) > _MOST_MARKS:
                thread.forget_rows(before=max(0, thread.count - _MARKED_REQUESTS))
            if budget and self.cursor.offset < self._until:
                return False
        self._save()
        return True
