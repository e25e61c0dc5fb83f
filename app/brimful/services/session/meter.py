"""A session's status, kept up to date from a stored byte offset."""

from contextlib import suppress

from brimful import clients
from brimful.analysis.meter.metered import MeteredThread
from brimful.analysis.meter.status import choose_active
from brimful.analysis.meter.thread import Thread
from brimful.errors import BrimfulError, StoreError
from brimful.fold import Fold
from brimful.model.status import Status
from brimful.services.session.gauge import Gauge
from brimful.services.session.recent_sessions import index_recent
from brimful.services.workspace import Place, Running, Workspace, live_places
from brimful.store import indexer
from brimful.store.reading import Reading

LONG = 8_000_000  # bytes of a session whose present is worth showing before its past is read
_NEIGHBOURS = 12
_RECENT_BYTES = 16_000_000  # bytes of other projects' sessions that one command reads


class Meter:
    """Its cost per append does not depend on the size of the session."""

    def __init__(self, workspace: Workspace, place: Place) -> None:
        self.workspace = workspace
        self.gauge = Gauge(workspace, place)
        checkpoint = None
        if place.root:
            with suppress(StoreError):
                checkpoint = workspace.ledger.checkpoint(place.source.path)
        self.reading = Reading(place.source, str(place.root), MeteredThread, checkpoint)

    @property
    def unsaved(self) -> int:
        """Bytes read since the ledger last heard of them."""
        return self.reading.cursor.offset - self.reading.saved_offset

    def status(self) -> Status:
        reading = self.reading
        return self.gauge.status(reading.thread, reading.source.path, reading.cursor.skipped)

    def glimpse(self) -> Status | None:
        """The present of a long session that has never been read, from its last two cycles alone.

        It cannot count cycles or requests, so it is for showing until `status` is ready.
        """
        source = self.reading.source
        if source.size - self.reading.cursor.offset > LONG:
            with suppress(OSError):
                fold = Fold(source, Thread)
                if ref := fold.cycle_start(back=1):
                    fold.start_at(ref, Thread())
                    fold.advance()
                    if fold.sink.last:
                        return self.gauge.status(fold.sink, source.path, 0)
        return None

    def save(self) -> None:
        """Raises StoreError, and can be tried again later."""
        if self.gauge.place.root and self.unsaved and not self.reading.error:
            with self.workspace.ledger.hurried():
                whole = self.workspace.ledger.save(
                    [self.reading.update(self.status().limit.tokens)]
                )
            if whole:
                self.reading.saved()
                self._note_project()
            else:
                self.reading.restart()
                self.reading.advance()

    def _note_project(self) -> None:
        """A worktree is often deleted as soon as its session ends."""
        from brimful.services.history import projects  # most status lines never save

        with suppress(StoreError), self.workspace.ledger.hurried():
            projects.note_new(self.workspace.ledger, self.gauge.place.session_id)


def read_meter(
    workspace: Workspace, place: Place, clients: dict[str, Running], calling: bool = False
) -> Meter:
    meter = Meter(workspace, place)
    meter.reading.advance()
    if meter.reading.error:
        raise BrimfulError(f"Cannot read {place.source.path}: {meter.reading.error}")
    meter.gauge.look(clients.get(place.session_id), calling=calling)
    with suppress(StoreError):
        meter.save()
    meter.gauge.name_project()
    return meter


def read_status(
    workspace: Workspace, place: Place, clients: dict[str, Running], calling: bool = False
) -> Status:
    return read_meter(workspace, place, clients, calling).status()


def find(workspace: Workspace, session: str | None) -> Place:
    """A session as the command line names it. None is the active session, else the latest."""
    place = _active(workspace) if session is None else workspace.locate(session)
    if place.root:  # the project's latest sessions may know its limit, with or without the tray
        with suppress(StoreError), workspace.ledger.hurried():
            others = clients.named(place.source.client).files.neighbours(place.source)[:_NEIGHBOURS]
            jobs = indexer.plan(workspace.ledger, place.root, others, whole=False)
            for _ in indexer.index(workspace.ledger, jobs):
                pass
        index_recent(workspace, place, _RECENT_BYTES)
    return place


def _active(workspace: Workspace) -> Place:
    clients, places = workspace.clients(), workspace.places()
    live = {place.source.path: place for place in live_places(workspace, clients, places)}
    if len(live) > 1:
        statuses = []
        for place in live.values():
            with suppress(BrimfulError):
                statuses.append(read_status(workspace, place, clients))
        if active := choose_active(statuses):
            return live[active.path]
    return next(iter(live.values()), None) or workspace.latest(places) or workspace.locate("latest")


def status(workspace: Workspace, session: str | None = None) -> Status:
    return read_status(workspace, find(workspace, session), workspace.clients())
