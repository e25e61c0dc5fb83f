"""The live sessions: which they are, how full each is, and the alerts that they call for."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from brimful.analysis.meter import alerts
from brimful.clients.claude import roots
from brimful.errors import BrimfulError
from brimful.model.alert import Alert
from brimful.model.process import Process
from brimful.model.source import Source
from brimful.model.status import Status
from brimful.services.monitor.sent_alerts import SentAlerts
from brimful.services.session.inspection import Inspection
from brimful.services.session.meter import Meter
from brimful.services.workspace import Place, Running, Workspace
from brimful.store.indexer import SLICE


class LiveSession:
    def __init__(self, workspace: Workspace, place: Place) -> None:
        self.meter = Meter(workspace, place)
        self.inspection = self.inspect(cycles=2)  # it may have been compacted just now
        self.status: Status | None = None  # None until it has been read to its end
        self.glimpse: Status | None = None  # what is shown until then
        self.behind = True  # the meter has bytes to read
        self.uninspected = True

    def inspect(self, cycles: int) -> Inspection:
        meter = self.meter
        return Inspection(meter.workspace, meter.gauge, keep_text=False, last_cycles=cycles)


class LiveSessions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._notices = SentAlerts(workspace)
        self._clients: dict[str, Running] = {}
        self.sessions: dict[str, LiveSession] = {}
        self.ended: list[LiveSession] = []  # for the caller to save and to clear

    def client(self, session_id: str) -> Running | None:
        return self._clients.get(session_id)

    @property
    def statuses(self) -> tuple[Status, ...]:
        found = filter(None, (each.status or each.glimpse for each in self.sessions.values()))
        return tuple(sorted(found, key=lambda status: (status.name, status.session_id)))

    def look(self) -> None:
        """Read the registry, and check each session's file, since events can get lost."""
        self._clients = self._workspace.clients()
        for id, client in self._clients.items():
            new = id not in self.sessions and client.process is not Process.GONE
            if new and (source := roots.find_main(client.root, id)):
                self.written(source, client.root)
        for session in list(self.sessions.values()):
            place = session.meter.gauge.place
            assert place.root
            self.written(roots.restat(place.source), place.root, look=True)

    def written(self, source: Source, root: Path, look: bool = False) -> None:
        """A transcript has changed, or may have. A moved one is followed to its new place."""
        id = source.session_id
        session = self.sessions.get(id)
        if source.agent:
            return
        followed = session.meter.gauge.place.source if session else source
        if source.path != followed.path:  # a copy: the one written last is the session
            if source.modified > roots.restat(followed).modified:
                self._end(id)
                self.written(source, root)
            return
        if session and not source.modified:
            moved = self._workspace.place_of(id)
            self._end(id)
            if moved and moved.root:
                self.written(moved.source, moved.root)
            return
        place = Place(source, root)
        if session is None:
            if not (source.modified and self._workspace.presence(place, self.client(id)).live):
                return
            session = self.sessions[id] = LiveSession(self._workspace, place)
            look = True
        gauge = session.meter.gauge
        gauge.place = place
        if source.stamp != session.meter.reading.cursor.stamp:
            session.behind = session.uninspected = True
        if look:
            gauge.look(self.client(id))
            if not gauge.presence.live:
                self._end(id)
            elif not session.behind:
                session.status = session.meter.status()
            elif not (session.status or session.glimpse):
                session.glimpse = session.meter.glimpse()

    def _end(self, session_id: str) -> None:
        self.ended.append(self.sessions.pop(session_id))
        self._notices.drop(session_id)

    def read(self) -> bool:
        """Give each session that is behind a slice. False means that some still are."""
        for session in self.sessions.values():
            if session.behind and session.meter.reading.advance(2 * SLICE):
                session.behind, session.status = False, session.meter.status()
        return not any(session.behind for session in self.sessions.values())

    def meter_alerts(self) -> Iterator[Alert]:
        workspace, now = self._workspace, time.time()
        for session in self.sessions.values():
            if status := session.status:
                last = session.meter.reading.thread.last
                cache = alerts.cache_alert(status, last, workspace.prices, workspace.settings, now)
                for alert in (*alerts.meter_alerts(status, workspace.settings), cache):
                    if alert and self._notices.is_new(alert, now):
                        yield alert

    def inspect(self) -> Iterator[Alert | None]:
        """Bring the evidence up to date, a slice at a time, for the alerts that need it."""
        for session in [session for session in self.sessions.values() if session.uninspected]:
            session.uninspected = False
            with suppress(BrimfulError):  # its file has just gone
                while not session.inspection.advance(SLICE // 2):
                    yield None
                report, now = session.inspection.report(), time.time()
                if report.compactions and report.compactions[-1].dropped:
                    session.inspection = session.inspect(cycles=1)  # lets go of what was dropped
                # The inspection reads only the last cycles, which may not hold the title.
                report = replace(report, status=session.status or report.status)
                for alert in alerts.evidence_alerts(report, self._workspace.settings, now):
                    if self._notices.is_new(alert, now):
                        yield alert
            yield None
