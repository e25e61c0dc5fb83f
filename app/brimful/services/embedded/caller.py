"""The session that started this process as a status line or a hook: little work, no waiting."""

import os
from contextlib import suppress
from pathlib import Path

from brimful import clients
from brimful import settings as settings_file
from brimful.errors import BrimfulError, StoreError
from brimful.model.hook import Caller
from brimful.model.process import Registration
from brimful.model.source import Source
from brimful.model.status import Level
from brimful.services.session.meter import Meter
from brimful.services.session.recent_sessions import index_recent
from brimful.services.workspace import Place, Workspace
from brimful.settings import Settings

BUDGET = 6_000_000  # bytes read in one call; a longer backlog is worked off over several
_WORTH_SAVING = 200_000  # reading fewer bytes again is quicker than a commit


def open_workspace() -> tuple[Workspace, bool]:
    """The workspace, and whether the settings file could be read. If not, the defaults hold."""
    try:
        return Workspace(settings=settings_file.load(), wait=False), True
    except BrimfulError:
        return Workspace(settings=Settings(), wait=False), False


def place_of(workspace: Workspace, caller: Caller) -> Place:
    """The transcript need not exist: the client writes it late, or not at all."""
    if caller.transcript_path:
        return workspace.place_at(caller.transcript_path)
    found = workspace.place_of(caller.session_id or "")
    return found or Place(Source("", caller.session_id or "", "", "", 0, 0), None)


def project_of(place: Place, caller: Caller) -> Path:
    """The folder that the client was started in. `cwd` follows the shell."""
    variable = clients.named(place.source.client).hooks.project_variable
    return Path(os.environ.get(variable) or caller.cwd or "")


def entries(place: Place) -> list[Registration]:
    """The processes that claim any session of this one's root."""
    return clients.named(place.source.client).processes.entries(place.root) if place.root else []


def read_meter(
    workspace: Workspace, place: Place, flags: bool = False, whole: bool = False
) -> tuple[Meter, bool]:
    """The meter, and whether it has reached the end of the transcript.

    A hook asks for the client's `flags`, and also learns from the root's other sessions. Both
    take time, and the status line's own input makes them needless there. With `whole`, it reads
    to the end however far that is.
    """
    meter = Meter(workspace, place)
    own = [entry for entry in entries(place) if entry.session_id == place.session_id]
    client = workspace.clients().get(place.session_id) if flags and own else None
    latest = max(own, key=lambda entry: entry.started or 0, default=None)
    meter.gauge.look(client, os.environ, latest, calling=True)
    caught_up = meter.reading.advance(None if whole else BUDGET)
    # Another session may have shown a lower limit, which matters until a warning is due anyway.
    if flags and caught_up and meter.status().level.rank < Level.WARNING.rank:
        index_recent(workspace, place, BUDGET)
        meter.gauge.refresh()
    if meter.unsaved > _WORTH_SAVING:
        with suppress(StoreError):
            meter.save()
    return meter, caught_up
