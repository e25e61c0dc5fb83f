"""Keeps Python's own machinery from holding up a frame."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_EVERY_MS = 5_000
_YOUNG_OBJECTS = 2_000
_FULL_EVERY = 60


class Interpreter(QObject):
    """Collects garbage on the GUI thread, and seldom in full.

    An automatic collection stops both threads for tens of milliseconds, and on the worker's it
    could destroy a Qt object that belongs to the GUI's.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        sys.setswitchinterval(0.00005)
        gc.disable()
        self._collections = 0
        timer = QTimer(self, interval=_EVERY_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        if gc.get_count()[0] > _YOUNG_OBJECTS:
            self._collections += 1
            gc.collect(0 if self._collections % _FULL_EVERY else 2)
