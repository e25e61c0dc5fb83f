"""Sees to it that each alert is shown once, also across restarts, until it is armed again."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from brimful.analysis.meter.alerts import is_rearmed
from brimful.model.alert import CLUE, NEEDS_YOU, Alert, kind_of
from brimful.model.request import Request
from brimful.model.status import Level, Status
from brimful.services.workspace import Workspace
from brimful.store import shown_alerts
from brimful.store.shown_alerts import EVERY_SESSION, TRAY, Shown, ShownAlerts, identify

LOOK_BACK = 128  # how many of the latest requests are searched for a fall


def _owner(alert: Alert) -> str:
    return EVERY_SESSION if alert.shared else alert.session_id


class SentAlerts:
    """What cannot be written is still remembered for as long as this object lives."""

    def __init__(self, workspace: Workspace, channel: str = TRAY) -> None:
        self._workspace, self._channel = workspace, channel
        self._sent: dict[str, list[Shown]] = {}
        self._unwritten: set[tuple[str, Shown]] = set()

    def _records(self, owner: str) -> ShownAlerts:
        return ShownAlerts(owner, self._channel)

    def _of(self, owner: str) -> list[Shown]:
        if owner not in self._sent:
            shown_alerts.prepare(self._workspace.ledger)
            self._sent[owner] = self._records(owner).read()
        return self._sent[owner]

    def due(
        self, alerts: Iterable[Alert], status: Status, recent: Sequence[Request], now: float
    ) -> list[Alert]:
        """Those of a session's alerts that are to be shown. `recent` is latest first."""
        self._rearm(status, recent)
        as_of = (recent[0].time if recent else None) or 0.0
        return [
            replace(alert, mark=alert.mark and replace(alert.mark, as_of=as_of))
            for alert in alerts
            if self.is_new(alert, now)
        ]

    def _rearm(self, status: Status, recent: Sequence[Request]) -> None:
        owner, levels = status.session_id, self._workspace.settings.levels
        for shown in list(self._of(owner)):
            if shown.mark and is_rearmed(Level(shown.kind), shown.mark, status, recent, levels):
                self._remove(owner, shown)

    def has(self, session_id: str, key: str) -> bool:
        return identify(key) in (shown.id for shown in self._of(session_id))

    def _remove(self, owner: str, shown: Shown) -> None:
        self._of(owner).remove(shown)
        self._unwritten.discard((owner, shown))
        self._records(owner).remove(shown)

    def is_new(self, alert: Alert, now: float) -> bool:
        sent = self._of(_owner(alert))
        if (alert.until and now > alert.until) or self.has(_owner(alert), alert.key):
            return False
        gap = self._workspace.settings.notifications.clue_gap_minutes * 60
        return kind_of(alert.key) != CLUE or not any(
            shown.kind == CLUE and now - shown.time < gap for shown in sent
        )

    def record(self, alert: Alert, now: float) -> None:
        """Note that an alert has been shown."""
        owner = _owner(alert)
        if kind_of(alert.key) == NEEDS_YOU:  # they are many, and only the latest can hold
            for earlier in [shown for shown in self._of(owner) if shown.kind == NEEDS_YOU]:
                self._remove(owner, earlier)
        for id in map(identify, (alert.key, *alert.covers)):
            if id not in (shown.id for shown in self._of(owner)):
                self._of(owner).append(shown := Shown(id, int(now), alert.mark))
                self._unwritten.add((owner, shown))
        self.flush()

    def flush(self) -> None:
        """Try again to write what could not be written."""
        self._unwritten = {
            (owner, shown)
            for owner, shown in self._unwritten
            if not self._records(owner).add(shown)
        }

    def claim(self, alert: Alert, now: float) -> bool:
        """Record an alert before it is shown. True for at most one of the processes that try."""
        records, own = (
            self._records(_owner(alert)),
            Shown(identify(alert.key), int(now), alert.mark),
        )
        if not records.add(own):
            return False
        if sum(shown.id == own.id for shown in records.read()) > 1:
            records.remove(own)  # if the other gives way too, the alert is still due next time
            return False
        self._of(_owner(alert)).append(own)
        self.record(alert, now)
        return True

    def keep_only(self, session_ids: Iterable[str]) -> None:
        """Free the memory of other sessions. Their records stay on the disk."""
        wanted = {EVERY_SESSION, *session_ids, *(owner for owner, _ in self._unwritten)}
        self._sent = {owner: sent for owner, sent in self._sent.items() if owner in wanted}
