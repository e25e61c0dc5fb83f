"""Hands alerts to the interface until it says that they were shown.

Nothing is queued. Each attempt starts from the sessions as they are then, so an alert that is no
longer true is never delivered, and one that is late has today's figures.
"""

import time
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from brimful.model.alert import CLUE, Alert, kind_of
from brimful.services.monitor.live import LiveSessions
from brimful.services.monitor.scheduler import Scheduler
from brimful.services.monitor.sent_alerts import SentAlerts


def _identity(alert: Alert) -> tuple[str, str]:
    """Alerts with one identity are tried one at a time, as all of a session's clues are."""
    return "" if alert.shared else alert.session_id, CLUE if kind_of(
        alert.key
    ) == CLUE else alert.key


class Outbox:
    def __init__(
        self,
        live: LiveSessions,
        sent: SentAlerts,
        scheduler: Scheduler,
        publish: Callable[[Alert], object],
        others: Callable[[float], Iterable[Alert]],
    ) -> None:
        """`others` gives the alerts that hold at a time, apart from each session's own."""
        self._others = others
        self._live, self._sent, self._scheduler, self._publish = live, sent, scheduler, publish
        self._unanswered: dict[tuple[str, str], Alert] = {}
        self._retry_at: dict[tuple[str, str], float] = {}
        self._snoozed = False

    def snooze(self, snoozed: bool) -> None:
        self._snoozed = snoozed

    def _due(self) -> list[Alert]:
        found, now = [], time.time()
        for session in self._live.sessions.values():
            if session.status and not session.behind:
                with self._live.reporting():
                    found += self._sent.due(
                        session.alerts(now), session.status, session.recent, now
                    )
        return found + [alert for alert in self._others(now) if self._sent.is_new(alert, now)]

    def send(self) -> None:
        due, now = self._due(), time.monotonic()  # also in a snooze, to notice a fall
        if not self._live.behind:
            wanted = set(map(_identity, due))
            self._retry_at = {id: at for id, at in self._retry_at.items() if id in wanted}
        for alert in () if self._snoozed else due:
            id = _identity(alert)
            if (wait := self._retry_at.get(id, now) - now) > 0:
                self._scheduler.wake(wait)
            elif id not in self._unanswered and not self._is_covered(alert):
                self._unanswered[id] = alert
                self._publish(replace(alert, retry=id in self._retry_at))

    def _is_covered(self, alert: Alert) -> bool:
        return any(
            other.session_id == alert.session_id and alert.key in other.covers
            for other in self._unanswered.values()
        )

    def answer(self, alert: Alert, shown: bool) -> None:
        """The interface must answer each alert that it was handed."""
        self._unanswered.pop(id := _identity(alert), None)
        if shown:
            self._retry_at.pop(id, None)
            self._sent.record(alert, time.time())
        else:
            self._retry_at[id] = time.monotonic() + self._scheduler.timing.retry

    def tidy(self) -> None:
        self._sent.flush()
        self._sent.keep_only(self._live.sessions)
