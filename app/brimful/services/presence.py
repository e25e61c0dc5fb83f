"""Which sessions are running."""

import time
from pathlib import Path

from msgspec.structs import replace

from brimful import clients
from brimful.model.attention import Wait
from brimful.model.figure import Basis
from brimful.model.place import Place, Running
from brimful.model.process import Process
from brimful.model.status import Presence
from brimful.services.roots import Root
from brimful.store import waits

RECENT_WRITE = 15 * 60


def running(roots: dict[Path, Root]) -> dict[str, Running]:
    """The process of each session that has one. A running client hides a dead one's leftover."""
    found = [
        Running(entry, root, each.client.processes.check(entry))
        for root, each in roots.items()
        for entry in each.client.processes.entries(root)
    ]
    found.sort(key=lambda c: (-list(Process).index(c.process), c.entry.started or 0))
    return {each.entry.session_id: each for each in found}


def _written_lately(place: Place) -> bool:
    """A copied file is new, but its rows are not."""
    source, since = place.source, time.time() - RECENT_WRITE
    if source.modified <= since:
        return False
    last = clients.named(source.client).files.last_time(source)
    return since < (last or 0) < since + 2 * RECENT_WRITE


def _found(place: Place, process: Running | None) -> Presence:
    """Where the process table cannot tell, a session that was written to lately counts as live."""
    if place.root is None or (process and process.process is Process.GONE):
        return Presence()
    processes = clients.named(place.source.client).processes
    if process is None:
        live = _written_lately(place) and not processes.would_have_entry(place.root, place.source)
        return Presence(live, Basis.INFERRED)
    if process.process is Process.ALIVE:
        return processes.presence(process.entry)
    if _written_lately(place):
        return replace(processes.presence(process.entry), basis=Basis.INFERRED)
    return Presence(False, Basis.INFERRED)


def of(place: Place, process: Running | None) -> Presence:
    """A session that seems to be working may have told a hook that it is waiting."""
    found = _found(place, process)
    if found.live and found.activity in ("busy", None) and (since := waits.since(place.session_id)):
        return replace(found, activity="waiting", since=since, waiting_for=Wait.PERMISSION)
    return found
