"""Carries a handoff past a compaction, or past /clear if the user has just asked for one.

A compaction keeps the session, so each hook makes its handoff from the transcript. /clear ends one
session and starts another with a new id, and neither event names the other. What they share is the
client process, so that handoff waits in a file named after the process.
"""

import zlib
from contextlib import suppress
from pathlib import Path

from brimful import paths
from brimful.analysis.handoff import loss, text
from brimful.model.handoff import Entry
from brimful.model.process import Registration
from brimful.services.embedded import caller
from brimful.services.session.handoff import ASKED, note, of_place, pinned
from brimful.services.session.trail import TrailReading
from brimful.services.workspace import Place, Workspace
from brimful.store import handoffs

_CLEAR = "clear"
_CLEAR_TAKES = 60  # seconds at most from the end of one session to the start of the next


def _note(workspace: Workspace, place: Place) -> str:
    if not place.source.size:
        return ""
    found = of_place(workspace, place)
    return note(found) if found.status.requests else ""


def _read(workspace: Workspace, place: Place) -> TrailReading:
    reading = TrailReading(workspace, place)
    with suppress(OSError):  # the client may not have written the transcript yet
        reading.advance()
        reading.save()
    return reading


def prepare(workspace: Workspace, place: Place) -> None:
    """Read a resumed session now, so that its next compaction need not wait for that."""
    if place.source.size:
        with suppress(OSError), _read(workspace, place).gatherer() as gatherer:
            gatherer.entries(None)


def _entries(workspace: Workspace, place: Place, project: Path, after: bool) -> list[Entry]:
    entries = pinned(workspace, place, str(project))
    reading = _read(workspace, place)
    cuts = reading.sink.cuts
    with suppress(OSError), reading.gatherer() as gatherer:
        entries += gatherer.entries(reading.reader.facts.cwd)
        # Current clients write the summary only after this hook. Then everything is given back.
        if after and cuts and cuts[-1].open and (remains := gatherer.remains(cuts[-1], False)):
            entries = loss.still_wanted(entries, remains)
    return entries


def before_compaction(workspace: Workspace, place: Place, project: Path) -> str:
    """What the summarizer is to keep."""
    return text.for_summarizer(_entries(workspace, place, project, after=False))


def after_compaction(workspace: Workspace, place: Place, project: Path) -> str:
    """The pins, and whatever else the summary does not quote."""
    return text.after_compaction(_entries(workspace, place, project, after=True))


def _client_of(place: Place) -> Registration | None:
    """The client process that is running this hook, if the root's registry has it."""
    entries = caller.entries(place)
    named = [entry for entry in entries if entry.session_id == place.session_id]
    if len(named) == 1:
        return named[0]
    if entries:  # the registry has not followed /clear yet, or two clients have the session open
        import psutil

        by_pid = {entry.pid: entry for entry in entries}
        with suppress(psutil.Error):
            process = psutil.Process().parent()
            while process and process.pid not in by_pid:
                process = process.parent()
            return by_pid[process.pid] if process else None
    return None


def _clear_key(place: Place, project: Path) -> str:
    """A name that is the same on both sides of one /clear.

    Older clients keep no registry, and then all the terminals of a project share one name.
    """
    client = _client_of(place)
    who = (client.pid_domain, client.pid) if client else project
    return f"{_CLEAR}-{zlib.crc32(ascii((place.root, who)).encode()):08x}"


def before_clear(workspace: Workspace, place: Place, project: Path) -> None:
    if not (handoffs.waiting(ASKED) or handoffs.waiting(_CLEAR)):
        return
    # A session that carries nothing leaves an empty file, so that `after_clear` sees it was here.
    file = handoffs.file(_clear_key(place, project), place.session_id)
    paths.write_atomically(file, b"")
    if handoffs.take(handoffs.file(ASKED, place.session_id)) is not None:
        paths.write_atomically(file, _note(workspace, place).encode())


def after_clear(place: Place, project: Path) -> str | None:
    """Where two sessions were cleared under one name at once, neither carries anything."""
    if not handoffs.waiting(_CLEAR):
        return None
    taken = (handoffs.take(f, _CLEAR_TAKES) for f in handoffs.waiting(_clear_key(place, project)))
    notes = [note for note in taken if note is not None]
    return notes[0] if len(notes) == 1 else None
