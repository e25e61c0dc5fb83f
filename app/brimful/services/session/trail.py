"""A session's trail alone, for the hooks and the tray, going on from a stored checkpoint."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

import msgspec

from brimful import __version__, clients
from brimful.analysis.handoff.gather import Gatherer
from brimful.analysis.handoff.standing import Memo
from brimful.analysis.handoff.trail import Trail
from brimful.errors import StoreError
from brimful.fold import Fold
from brimful.model.source import Source
from brimful.services.workspace import Place, Workspace
from brimful.store.cache import MEMOS, TRAILS, Cache

_WORTH_SAVING = 1_000_000  # reading fewer bytes again is quicker than a commit
_WORTH_NOTING = 20  # and so is reading fewer prompts again
_STAMP = f"{__version__} 1"  # raise it when the same words would be weighed differently


def _load(place: Place, table: str, stamp: str = "") -> bytes | None:
    if place.root and place.source.size > _WORTH_SAVING:
        with suppress(StoreError), closing(Cache(wait=False)) as cache:
            return cache.get(table, place.session_id, stamp)
    return None


def _save(workspace: Workspace, place: Place, table: str, stamp: str, data: bytes) -> None:
    if place.root and place.source.size > _WORTH_SAVING:
        with suppress(StoreError), closing(Cache(wait=False)) as cache:
            if not workspace.ledger.forgotten([place.session_id]):
                cache.put(table, place.session_id, stamp, data)


def gatherer_of(trail: Trail, source: Source, subagent: bool = False) -> Gatherer:
    transcripts = clients.named(source.client).transcripts
    parts_at = partial(transcripts.parts_at, source.path)
    closed = partial(transcripts.closed_by_subagents, source)
    return Gatherer(trail, parts_at, closed, Memo(), subagent)


@contextmanager
def remembering(workspace: Workspace, place: Place, memo: Memo) -> Iterator[None]:
    """Fills an empty memo from the cache, and stores it again if the block has added much."""
    if not (memo.holds or memo.lost):
        with suppress(ValueError):
            stored = msgspec.msgpack.decode(_load(place, MEMOS, _STAMP) or b"", type=Memo)
            memo.holds, memo.lost = stored.holds, stored.lost
    holds, lost = len(memo.holds), len(memo.lost)
    yield
    if len(memo.holds) - holds > _WORTH_NOTING or len(memo.lost) > lost:
        _save(workspace, place, MEMOS, _STAMP, msgspec.msgpack.encode(memo))


class TrailReading(Fold[Trail]):
    def __init__(self, workspace: Workspace, place: Place) -> None:
        super().__init__(place.source, Trail)
        self._workspace, self._place = workspace, place
        self.resume(_load(place, TRAILS), Trail, lambda trail: trail)
        self._saved = self.cursor.offset

    def save(self) -> None:
        self.save_from(self, self.sink)

    def save_from(self, fold: Fold[Any], trail: Trail) -> None:
        """Any fold that has kept a trail can spare the next hook from reading as far."""
        if fold.cursor.offset - self._saved > _WORTH_SAVING:
            _save(self._workspace, self._place, TRAILS, "", fold.checkpoint(trail))
            self._saved = fold.cursor.offset

    @contextmanager
    def gatherer(self) -> Iterator[Gatherer]:
        gatherer = gatherer_of(self.sink, self.source, bool(self.source.agent))
        with remembering(self._workspace, self._place, gatherer.memo):
            yield gatherer
