"""Gathers what decides a session's limit."""

import time
from contextlib import suppress

from msgspec.structs import replace

from brimful.analysis.meter.limit import Precedent, resolve
from brimful.analysis.meter.status import status_of
from brimful.analysis.meter.thread import Thread
from brimful.clients.claude import tail
from brimful.clients.claude.controls import Controls, Launch, WindowRule, launch_of, read_controls
from brimful.errors import StoreError
from brimful.model.process import Process
from brimful.model.status import Presence, Status
from brimful.model.time import seconds
from brimful.redact import shown
from brimful.services.workspace import Place, Running, Workspace
from brimful.store import precedents
from brimful.store.feed import read_feed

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

    def look(self, client: Running | None, launch: Launch | None = None) -> None:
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
                return precedents.precedent(
                    self.workspace.ledger,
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
                precedents.note_overrun(
                    ledger, *which, bool(thread.long), limit.overrun, time.time()
                )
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
