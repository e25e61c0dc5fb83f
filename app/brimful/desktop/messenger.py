"""Turns the worker's alerts into notifications, and withdraws those that no longer hold."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer

from brimful.desktop.notifier import Click, Notification, Notifier
from brimful.desktop.pie import Look
from brimful.desktop.worker import Worker
from brimful.model.alert import NEEDS_YOU, Alert, kind_of
from brimful.model.status import Level
from brimful.services.monitor.glance import Glance

_GATHER_MS = 500  # sessions that need the user within this time of each other are told as one
_LISTED = 4


class Messenger(QObject):
    """There is at most one notification about the sessions that need the user."""

    def __init__(self, worker: Worker, notifier: Notifier, demo: bool) -> None:
        super().__init__()
        self._worker, self._notifier, self._lead = worker, notifier, "Demo · " if demo else ""
        self._gathered: list[Alert] = []
        self._told: list[Alert] = []  # what that notification names
        self._sending = False
        self._timer = QTimer(self, singleShot=True, interval=_GATHER_MS)
        self._timer.timeout.connect(self._tell_needs)
        worker.alerted.connect(self._alerted)
        worker.glanced.connect(self._glanced)

    def _about(self, alert: Alert, *actions: Click) -> Notification:
        row = self._worker.glance.row(alert.session_id)
        return Notification(
            title=self._lead + alert.title,
            body=alert.body,
            session_id=alert.session_id or None,
            actions=actions if alert.session_id else (Click.PANEL,),
            look=Look.of(row.status) if row else None,
            urgent=alert.urgent,
            retry=alert.retry,
        )

    def _alerted(self, alert: Alert) -> None:
        if kind_of(alert.key) != NEEDS_YOU:
            notification = self._about(alert, Click.OPEN, Click.GO_TO)
            self._notifier.notify(notification, partial(self._worker.answer, alert))
            return
        self._gathered.append(alert)
        if not self._timer.isActive():
            self._timer.start()

    def _holding(self, alerts: list[Alert]) -> list[Alert]:
        """Those that are still true, most urgent first."""
        named = {(alert.session_id, alert.key): alert for alert in alerts}
        return [named[need] for need in self._worker.glance.needs if need in named]

    def _combined(self, alerts: list[Alert]) -> Notification:
        notification = self._about(alerts[0], Click.GO_TO, Click.OPEN)
        if len(alerts) > 1:
            rows = filter(None, (self._worker.glance.row(alert.session_id) for alert in alerts))
            lines = [f"{row.label}: {row.state_text}" for row in rows]
            if len(lines) > _LISTED:
                lines[_LISTED - 1 :] = [f"and {len(lines) - _LISTED + 1} more"]
            notification = replace(
                notification,
                title=f"{self._lead}{len(alerts)} sessions need you",
                body="\n".join(lines),
                session_id=None,
                actions=(Click.PANEL,),
            )
        look = notification.look and replace(notification.look, badge=True)
        return replace(notification, tag=NEEDS_YOU, look=look)

    def _tell_needs(self) -> None:
        if self._sending:  # the next can take its place only once the daemon has numbered it
            self._timer.start()
            return
        gathered, self._gathered = self._gathered, []
        new = self._holding(gathered)
        for alert in gathered:
            if alert not in new:
                self._worker.answer(alert, False)
        if new:
            earlier = self._told if self._notifier.is_open(NEEDS_YOU) else []
            self._send(self._holding([*earlier, *new]), new)

    def _send(self, alerts: list[Alert], new: list[Alert]) -> None:
        def answered(shown: bool) -> None:
            self._sending = False
            for alert in new:
                self._worker.answer(alert, shown)
            self._trim()

        self._told, self._sending = alerts, True
        self._notifier.notify(self._combined(alerts), answered)

    def _trim(self) -> None:
        """Take the sessions that have been answered out of the notification."""
        left = self._holding(self._told)
        if self._sending or len(left) == len(self._told):
            return
        self._told = left
        if not left:
            self._notifier.withdraw(lambda shown: shown.tag == NEEDS_YOU)
        elif self._notifier.is_open(NEEDS_YOU):
            self._send(left, [])

    def _glanced(self, glance: Glance) -> None:
        critical = {status.session_id for status in glance.live if status.level is Level.CRITICAL}
        self._notifier.withdraw(lambda shown: shown.urgent and shown.session_id not in critical)
        self._trim()

    def close(self) -> None:
        """A click on them could no longer do anything."""
        self._timer.stop()
        self._notifier.withdraw(lambda shown: shown.urgent or shown.tag == NEEDS_YOU)
