"""A session's trail alone, for the hooks and the tray, going on from a stored checkpoint."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import Any

from brimful import clients
from brimful.analysis.handoff.gather import Gatherer
from brimful.analysis.handoff.trail import Trail
from brimful.errors import StoreError
from brimful.fold import Fold
from brimful.model.part import Part
from brimful.model.source import Source
from brimful.services.workspace import Place, Workspace
from brimful.store.cache import TRAILS, Cache

_WORTH_SAVING = 1_000_000  # reading fewer bytes again is quicker than a commit


def gatherer_of(trail: Trail, source: Source, subagent: bool = False) -> Gatherer:
    def parts_at(refs: Iterable[int]) -> Iterator[list[Part]]:
        return clients.named(source.client).transcripts.parts_at(source.path, refs)

    return Gatherer(trail, parts_at, subagent)


def store(cache: Cache, session_id: str, fold: Fold[Any], trail: Trail) -> None:
    """Any fold that has kept a trail can spare the next hook from reading as far."""
    cache.put(TRAILS, session_id, "", fold.checkpoint(trail))


class TrailReading(Fold[Trail]):
    def __init__(self, workspace: Workspace, place: Place) -> None:
        super().__init__(place.source, Trail)
        self._workspace, self._place = workspace, place
        if place.root and place.source.size > _WORTH_SAVING:
            with suppress(StoreError), closing(Cache(wait=False)) as cache:
                self.resume(cache.get(TRAILS, place.session_id, ""), Trail, lambda trail: trail)
        self._saved = self.cursor.offset

    def save(self) -> None:
        id = self._place.session_id
        if self._place.root and abs(self.cursor.offset - self._saved) > _WORTH_SAVING:
            with suppress(StoreError), closing(Cache(wait=False)) as cache:
                if not self._workspace.ledger.forgotten([id]):
                    store(cache, id, self, self.sink)
                    self._saved = self.cursor.offset

    def gatherer(self) -> Gatherer:
        return gatherer_of(self.sink, self.source, bool(self.source.agent))
