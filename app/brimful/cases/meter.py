"""A session's status, kept up to date from a stored byte offset."""

import time
from contextlib import suppress

from msgspec.structs import replace

from brimful.analysis.limit import Precedent, resolve
from brimful.analysis.status import Presence, Status, choose_active, status_of
from brimful.analysis.thread import Thread
from brimful.cases.feed import read_feed
from brimful.cases.workspace import Client, Place, Workspace
from brimful.claude import roots, tail
from brimful.claude.controls import Controls, Launch, WindowRule, launch_of, read_controls
from brimful.claude.records import seconds
from brimful.claude.registry import Process
from brimful.errors import BrimfulError, StoreError
from brimful.index import indexer
from brimful.index.reading import Reading
from brimful.redact import shown

LONG = 8_000_000  # bytes of a session whose present is worth showing before its past is read
_NEIGHBOURS = 12
_FRESH = 2.0  # seconds for which settings files and other sessions' lessons are taken as unchanged


class Gauge:
    """Gathers what decides one session's limit, and turns any of its threads into a status."""

    def __init__(self, workspace: Workspace, place: Place) -> None:
        self.workspace, self.place = workspace, place
        self.presence = Presence()
        self._pid: int | None = None
        self._launch: Launch | None = None
        self._windows: tuple[WindowRule, ...] | None = None
        self._known: dict[object, tuple[float, Controls, Precedent]] = {}
        self._overrun = 0
        self._folder: str | None = None

    def look(self, client: Client | None, launch: Launch | None = None) -> None:
        """Take in what the registry says now. A hook has the `launch` in its own environment."""
        self.presence = self.workspace.presence(self.place, client)
        entry = client.entry if client and client.process is Process.ALIVE else None
        pid = entry.pid if entry else None
        if launch or pid != self._pid:
            self._pid, self._launch = pid, launch_of(entry) if entry else launch
            self._windows = None
            self._known.clear()

    @property
    def folder(self) -> str | None:
        """Where the project's settings are. A thread's own `cwd` is redacted, to be stored."""
        self._folder = self._folder or tail.launch_folder(self.place.source.path)
        return self._folder

    def surroundings(self, thread: Thread) -> tuple[Controls, Precedent]:
        key, now = (thread.cwd, thread.model, thread.long), time.monotonic()
        if key not in self._known or now - self._known[key][0] > _FRESH:
            controls = read_controls(self.place.root, self.folder, self._launch)
            # A running client keeps the windows that its settings files held when it started.
            unedited = controls.started and not any(w.edited for w in controls.windows)
            if self._windows is None and controls.folder and unedited:
                self._windows = tuple(window for window in controls.windows if window.in_file)
            if self._windows is not None:
                now_set = [window for window in controls.windows if not window.in_file]
                controls = replace(controls, windows=(*now_set, *self._windows))
            self._known[key] = now, controls, self._precedent(thread)
        return self._known[key][1:]

    def _precedent(self, thread: Thread) -> Precedent:
        if self.place.root and thread.model:
            root, now = str(self.place.root), seconds(thread.updated) or time.time()
            with suppress(StoreError):
                return self.workspace.ledger.precedent(
                    root,
                    self.place.session_id,
                    shown(self.folder),
                    thread.model,
                    bool(thread.long),
                    now,
                )
        return Precedent()

    def status(self, thread: Thread, path: str, skipped: int) -> Status:
        settings, session_id = self.workspace.settings, self.place.session_id
        controls, precedent = self.surroundings(thread)
        feed = None if thread.agent else read_feed(session_id)
        limit = resolve(thread, controls, settings.limits, feed, precedent)
        if controls.unreadable:
            source = f"{limit.limit.source}; {controls.left_out}"
            limit = replace(limit, limit=replace(limit.limit, source=source))
        # With all of the client's controls in view, only the server can have moved the default.
        if self._launch and self._launch.flags_known and limit.overrun > 1.1 * self._overrun:
            ledger, which = self.workspace.ledger, (shown(self.folder) or "", thread.model or "")
            with suppress(StoreError), ledger.hurried():
                ledger.note_overrun(*which, bool(thread.long), limit.overrun, time.time())
                self._overrun = limit.overrun
        presence = (
            replace(self.presence, name=None, activity=None) if thread.agent else self.presence
        )
        return status_of(
            thread,
            limit,
            settings,
            session_id=session_id,
            path=path,
            presence=presence,
            skipped=skipped,
        )


class Meter:
    """Its cost per append does not depend on the size of the session."""

    def __init__(self, workspace: Workspace, place: Place) -> None:
        self.workspace = workspace
        self.gauge = Gauge(workspace, place)
        checkpoint = None
        if place.root:
            with suppress(StoreError):
                checkpoint = workspace.ledger.checkpoint(place.source.path)
        self.reading = Reading(place.source, str(place.root), checkpoint)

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
        source, thread = self.reading.source, Thread(detailed=False)
        if source.size - self.reading.cursor.offset > LONG:
            with suppress(OSError, tail.StartOver):
                if offset := tail.compaction_offset(source.path, back=1):
                    tail.read(
                        source.path, tail.cursor_at(source.path, offset), thread.add, in_bulk=True
                    )
        if thread.last is None:
            return None
        return self.gauge.status(thread, source.path, 0)

    def save(self) -> None:
        """Raises StoreError, and can be tried again later."""
        if self.gauge.place.root and self.unsaved and not self.reading.error:
            with self.workspace.ledger.hurried():
                whole = self.workspace.ledger.save([self.reading.entry(self.status().limit.tokens)])
            if whole:
                self.reading.saved()
            else:
                self.reading.start_over()
                self.reading.advance()


def read_status(workspace: Workspace, place: Place, clients: dict[str, Client]) -> Status:
    meter = Meter(workspace, place)
    meter.reading.advance()
    if meter.reading.error:
        raise BrimfulError(f"Cannot read {place.source.path}: {meter.reading.error}")
    meter.gauge.look(clients.get(place.session_id))
    with suppress(StoreError):
        meter.save()
    return meter.status()


def live_places(
    workspace: Workspace, clients: dict[str, Client], places: list[Place]
) -> list[Place]:
    newest = {place.session_id: place for place in reversed(places)}
    return [p for id, p in newest.items() if workspace.presence(p, clients.get(id)).live]


def find(workspace: Workspace, session: str | None) -> Place:
    """A session as the command line names it. None is the active session, else the latest."""
    place = _active(workspace) if session is None else workspace.locate(session)
    if place.root:  # the project's latest sessions may know its limit, with or without the tray
        with suppress(StoreError), workspace.ledger.hurried():
            others = roots.neighbours(place.source)[:_NEIGHBOURS]
            jobs = indexer.plan(workspace.ledger, place.root, others, whole=False)
            for _ in indexer.index(workspace.ledger, jobs):
                pass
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
