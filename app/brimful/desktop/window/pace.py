"""Decides when a view of history is read again. It changes every second while a session runs."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from brimful.services.monitor.glance import Glance

_SOON, _LATER = 1.5, 15.0


class Pace(QObject):
    """Soon while history is being read or sessions come and go, and otherwise now and then."""

    def __init__(self, read: Callable[[], object], parent: QObject) -> None:
        super().__init__(parent)
        self._read, self._last = read, 0.0
        self._seen: Glance | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._fire)

    def start(self, glance: Glance) -> None:
        self._seen = glance
        self._timer.start(0)

    def stop(self) -> None:
        self._seen = None
        self._timer.stop()

    def hear(self, glance: Glance) -> None:
        if (seen := self._seen) is None:
            return
        self._seen = glance
        if _outline(seen) != _outline(glance) or (
            seen.revision != glance.revision and not glance.live
        ):
            gap = _SOON
        elif seen.revision != glance.revision:
            gap = _LATER
        else:
            return
        wait = round(max(0, self._last + gap - time.monotonic()) * 1000)
        if not self._timer.isActive() or wait < self._timer.remainingTime():
            self._timer.start(wait)

    def _fire(self) -> None:
        self._last = time.monotonic()
        self._read()


def _outline(glance: Glance) -> object:
    return glance.indexed, glance.settings, glance.roots, {s.session_id for s in glance.live}
