"""Gives a session the same cost as history does, although its files may tell another.

A fork's file holds copies of another session's requests, often unmarked. Only the ledger, which
sees every file, knows which session each is credited to. It also knows requests whose lines have
since left the transcript.
"""

from collections.abc import Iterator
from contextlib import suppress

from brimful import clients
from brimful.analysis.cost.bill import Bill
from brimful.errors import StoreError
from brimful.fold import Fold
from brimful.model.events import Sink
from brimful.model.request import Billed, Claim, Request
from brimful.model.source import Source
from brimful.services.workspace import Place, Workspace
from brimful.store import indexer, requests

_STEP, _HEAD = 16_000, 4_000_000  # bytes


def _head(source: Source) -> Iterator[Fold[Sink]]:
    """The first few rows of a file, and then a few more."""
    fold, done = Fold(source, Sink), False
    with suppress(OSError):
        while not done and fold.cursor.offset < _HEAD:
            done = fold.advance(_STEP)
            yield fold


def _first_request(source: Source) -> Request | None:
    found = (request for fold in _head(source) for request in fold.reader.billed.requests.values())
    return next(found, None)


def _began(source: Source) -> float | None:
    return next(filter(None, (fold.reader.facts.began for fold in _head(source))), None)


def index_rivals(workspace: Workspace, place: Place) -> Iterator[None]:
    """Bring the sessions that may hold this one's requests into the ledger, a slice at a time.

    They began before this file did, and were still written to after its first request. That takes
    in a fork of a fork, whose parent began later than the requests that both of them copied.
    """
    first = _first_request(place.source) if place.root else None
    if not (place.root and first and first.time):
        return
    files, ledger = clients.named(place.source.client).files, workspace.ledger
    if first.claim in (Claim.COPY, Claim.UNWITNESSED):  # a fork for sure, so look everywhere
        others = [source for source in files.list_sources(place.root) if not source.agent]
    else:
        others = files.neighbours(place.source)
    others = [s for s in others if s.modified >= first.time and s.path != place.source.path]
    with suppress(StoreError):
        rivals, began = [], max(first.time, _began(place.source) or 0)
        for job in indexer.plan(ledger, place.root, others, whole=False):
            if (_began(job.source) or float("inf")) <= began:
                rivals += [job.source, *files.side_sources(job.source)]
            yield None
        for _ in indexer.index(ledger, indexer.plan(ledger, place.root, rivals, whole=False)):
            yield None


class Credit:
    """Keeps a bill in step with the ledger. A subagent's bill is not the `whole` session's."""

    def __init__(self, workspace: Workspace, place: Place, whole: bool) -> None:
        self._workspace, self._place, self._whole = workspace, place, whole
        self._transfers: int | None = None
        self._unchecked: set[str] = set()
        self._withdrawn: set[str] = set()

    def note(self, billed: Billed) -> None:
        """Call this before the bill takes them."""
        if self._place.root not in self._workspace.defaults:
            for request in billed.requests.values():
                request.guest = True
        self._withdrawn.update(billed.withdrawn)
        if self._transfers is not None:
            self._unchecked.update(billed.requests)

    def settle(self, bill: Bill) -> None:
        """Where the ledger cannot be used, the session's own files have the last word."""
        ledger, source = self._workspace.ledger, self._place.source
        if not self._place.root:
            return
        with suppress(StoreError), ledger.hurried():
            keys, transfers = self._unchecked, requests.transfers(ledger)
            if transfers != self._transfers:
                credited = requests.keys_of(ledger, source.session_id) - self._withdrawn
                keys = bill.requests.keys() - credited
                if self._whole:
                    keys |= credited - bill.requests.keys()
            bill.add(requests.find(ledger, keys, clients.named(source.client).transcripts.FORMAT))
            self._transfers, self._unchecked = transfers, set()
