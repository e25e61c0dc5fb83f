"""Keeps Python's own machinery from holding up a frame."""

import sys
import time

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QGuiApplication

from brimful import heap

_IDLE_MS, _SHOWING_MS = 5_000, 250  # under a window, little and often
_FREED_MS = 1_500
_YOUNG_OBJECTS = 2_000
_FULL_SECONDS = 300


class Interpreter(QObject):
    """Collects garbage on the GUI thread, and seldom in full.

    An automatic collection stops both threads for tens of milliseconds, and on the worker's it
    could destroy a Qt object that belongs to the GUI's.
    """

    def __init__(self, parent: QGuiApplication) -> None:
        super().__init__(parent)
        sys.setswitchinterval(0.00005)
        heap.pause()
        self._last_full = time.monotonic()
        self._timer = QTimer(self, interval=_IDLE_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        parent.focusWindowChanged.connect(self._collect)

    def _collect(self) -> None:
        showing = any(window.isVisible() for window in QGuiApplication.topLevelWindows())
        closed = not showing and self._timer.interval() == _SHOWING_MS
        self._timer.start(_SHOWING_MS if showing else _IDLE_MS)
        if closed:  # only a full collection empties the free lists, which pin freed memory
            QTimer.singleShot(_FREED_MS, self, heap.collect)
        elif heap.young_objects() > _YOUNG_OBJECTS:
            if full := time.monotonic() - self._last_full > _FULL_SECONDS:
                self._last_full = time.monotonic()
            heap.collect(full)
