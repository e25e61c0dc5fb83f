"""One live session. All of the worker's use of meters and inspections for the pie is here."""

import time
from collections.abc import Generator, Iterator
from contextlib import suppress

from msgspec.structs import replace

from brimful import clients
from brimful.analysis.meter import alerts
from brimful.analysis.meter.metered import metered
from brimful.errors import BrimfulError, StoreError
from brimful.fold import SLICE
from brimful.model.alert import Alert
from brimful.model.now import LiveRow
from brimful.model.plan import PlanReading
from brimful.model.report import Report
from brimful.model.request import Request
from brimful.model.status import Status
from brimful.services.monitor.sent_alerts import LOOK_BACK
from brimful.services.session.inspection import Depth, Inspection
from brimful.services.session.live import Rows
from brimful.services.session.meter import Meter
from brimful.services.workspace import Place, Running, Workspace

# Seconds. A cycle's evidence takes megabytes, and an idle session's is quick to read again.
_EVIDENCE_KEPT = 45
_SUMMARY_LAG = 2  # seconds by which the summary may be written after the compaction itself


def read_status(workspace: Workspace, place: Place) -> Generator[None, None, Status]:
    """The status of a session that is not live, read a slice at a time."""
    meter = Meter(workspace, place)
    meter.gauge.name_project()
    while not meter.reading.advance(SLICE):
        yield None
    return meter.status()


class LiveSession:
    def __init__(self, workspace: Workspace, place: Place) -> None:
        self._workspace = workspace
        self._meter = Meter(workspace, place)
        self._rows = Rows(self._meter)
        self._inspection: Inspection | None = None
        self._inspected_at = 0.0
        self._evidence_alerts: list[Alert] = []
        self.row: LiveRow | None = None  # None until it has been read to its end
        self.glimpse: LiveRow | None = None  # what is shown until then
        self.behind = True  # the meter has bytes to read
        self.uninspected = True
        self.name_project()

    @property
    def status(self) -> Status | None:
        return self.row.status if self.row else None

    @property
    def plan_readings(self) -> tuple[PlanReading, ...]:
        return () if self.behind else tuple(metered(self._meter.reading.thread).plan.values())

    def name_project(self) -> None:
        self._meter.gauge.name_project()

    @property
    def place(self) -> Place:
        return self._meter.gauge.place

    @property
    def error(self) -> str | None:
        """Why its transcript cannot be read."""
        return self._meter.reading.error

    @property
    def unsaved(self) -> bool:
        return bool(self._meter.unsaved)

    @property
    def recent(self) -> list[Request]:
        return self._meter.reading.thread.recent(LOOK_BACK)

    def written(self, place: Place) -> None:
        self._meter.gauge.place = place
        if place.source.stamp != self._meter.reading.cursor.stamp:
            self.behind = self.uninspected = True

    def look(self, client: Running | None) -> bool:
        """Take in what the registry says now. False means that the session has ended."""
        self._meter.gauge.look(client)
        if not self._meter.gauge.presence.live:
            return False
        if time.monotonic() - self._inspected_at > _EVIDENCE_KEPT:
            self._inspection = None
        if not self.behind:
            self.row = self._rows.row(self._meter.status())
        elif not (self.row or self.glimpse) and (status := self._meter.glimpse()):
            self.glimpse = self._rows.row(status)
        return True

    def read(self) -> None:
        """Read a slice of what has been appended."""
        if self.behind and self._meter.reading.advance(2 * SLICE):
            self.behind, self.row = False, self._rows.row(self._meter.status())
        elif self.behind:
            with suppress(StoreError):
                self._meter.reading.save_part(self._workspace.ledger)

    def finish(self) -> Status | None:
        """The last status of a session that has ended, if its end is near and can be read."""
        self.behind = True
        self.read()
        return None if self.behind or self.error else self.status

    def save(self) -> bool:
        """True if the ledger was given anything. Raises StoreError."""
        if wanted := self.unsaved and not self.behind:
            self._meter.save()
        return wanted

    def alerts(self, now: float) -> list[Alert]:
        """All that it calls for now, whether or not they have been shown."""
        assert self.status
        status, settings, prices = self.status, self._workspace.settings, self._workspace.prices
        words, last = clients.named(self.place.source.client).words, self._meter.reading.thread.last
        cache = alerts.cache_alert(status, last, prices, settings, words, now)
        found = (*alerts.meter_alerts(status, settings, words), cache, *self._evidence_alerts)
        return [alert for alert in found if alert]

    def _inspect(self, depth: Depth) -> Inspection:
        return Inspection(self._workspace, self._meter.gauge, depth=depth)

    def _with_lost(self, report: Report) -> Generator[None, None, Report]:
        """Adds what the last compaction lost, which takes the whole session to tell."""
        from brimful.services.session.handoff import last_lost

        *earlier, last = report.compactions
        lost = yield from last_lost(self._workspace, self.place)
        return replace(report, compactions=(*earlier, replace(last, lost=lost)))

    def inspect(self, now: float) -> Iterator[None]:
        """Bring the evidence up to date, a slice at a time, for the alerts that need it."""
        self.uninspected, self._inspected_at = False, time.monotonic()
        # It is put back only if it succeeds: after a failure the next one starts afresh.
        inspection, self._inspection = self._inspection, None
        # Two cycles, since it may have been compacted just now.
        inspection = inspection or self._inspect(Depth.LAST_TWO_CYCLES)
        with suppress(BrimfulError):  # its file has just gone
            while not inspection.advance(SLICE // 2):
                yield None
            report = inspection.report()
            last = report.compactions[-1] if report.compactions else None
            compacted = last and last.dropped
            if (
                compacted
                and last
                and last.summary is None
                and now - (last.time or 0) < _SUMMARY_LAG
            ):
                self._inspection, self.uninspected = inspection, True
                return
            # One cycle lets go of what was dropped.
            self._inspection = self._inspect(Depth.LAST_CYCLE) if compacted else inspection
            # The inspection reads only the last cycles, which may not hold the title.
            report = replace(report, status=self.status or report.status)
            if compacted and alerts.is_news(report.compactions[-1], now):
                report = yield from self._with_lost(report)
            found = alerts.evidence_alerts(report, self._workspace.settings, now)
            # A compaction that is still waiting to be shown keeps its account of what it dropped.
            kept = {a.key: a for a in self._evidence_alerts if a.key.startswith("compaction:")}
            self._evidence_alerts = [kept.get(alert.key, alert) for alert in found]
