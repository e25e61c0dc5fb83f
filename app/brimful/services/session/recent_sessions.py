"""Reads a root's latest sessions into the ledger, so that they can teach with no tray running."""

import time
from contextlib import suppress

from brimful import clients, paths
from brimful.analysis.meter.metered import MeteredThread
from brimful.analysis.meter.thread import Thread
from brimful.clients.files import read_json
from brimful.errors import StoreError
from brimful.model.source import Source
from brimful.services.workspace import Place, Workspace
from brimful.store import feed, indexer
from brimful.store.precedents import RECENT
from brimful.store.reading import Reading

_MOST_SESSIONS = 200
_MANY_FILES = 300  # listing more than these takes too long to do at every call
_PAUSE = 60


def index_recent(workspace: Workspace, place: Place, budget: int) -> None:
    """Read up to `budget` bytes of the other sessions, the newest first. Later calls go on."""
    if not place.root:
        return
    note, now = feed.next_listing_file(place.session_id), time.time()
    if now < (read_json(note, float) or 0) <= now + _PAUSE:
        return
    listed = list(clients.of_root(place.root).files.list_sources(place.root))
    if len(listed) > _MANY_FILES:
        with suppress(OSError):
            paths.write_atomically(note, str(now + _PAUSE).encode())
    since = (place.source.modified or now) - RECENT
    others = [
        s for s in listed if not s.agent and s.modified > since and s.path != place.source.path
    ]
    others.sort(key=lambda source: -source.modified)
    with suppress(StoreError), workspace.ledger.hurried():
        _index(workspace, place, others[:_MOST_SESSIONS], budget)


def _index(workspace: Workspace, place: Place, sources: list[Source], budget: int) -> None:
    assert place.root
    ledger, updates = workspace.ledger, []
    for job in indexer.plan(ledger, place.root, sources, whole=False):
        if budget <= 0:
            break
        # Only a metered thread leaves a checkpoint to go on from.
        resumable = job.grown or job.source.size > budget
        checkpoint = ledger.checkpoint(job.source.path) if job.grown else None
        reading = Reading(job.source, job.root, MeteredThread if resumable else Thread, checkpoint)
        start = reading.cursor.offset
        reading.advance(budget)
        budget -= abs(reading.cursor.offset - start)
        updates.append(reading.update())
    if updates:
        ledger.save(updates)
