"""The panel's line about savings.

A process of its own works it out. That replays a month of history, and the tray would never get
the memory back.
"""

import time
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, Signal

from brimful import launch

_GAP = 3600  # seconds between two looks


class SavingsLine(QObject):
    found = Signal(str)  # empty where there are none

    def __init__(self, roots: Sequence[str | Path], parent: QObject) -> None:
        """`roots` are those that the tray was started on, if any."""
        super().__init__(parent)
        program, *arguments = launch.command_line()
        self._due = 0.0
        self._process = QProcess(self)
        self._process.setProgram(program)
        given = [f"--root={root}" for root in roots]
        self._process.setArguments([*arguments, "savings", "--brief", *given])
        self._process.finished.connect(self._finished)

    def refresh(self) -> None:
        if time.monotonic() >= self._due and not self._process.processId():
            self._due = time.monotonic() + _GAP
            self._process.start()

    def _finished(self, status: int, how: QProcess.ExitStatus) -> None:
        if status == 0 and how is QProcess.ExitStatus.NormalExit:
            self.found.emit(self._process.readAllStandardOutput().toStdString().strip())

    def stop(self) -> None:
        self._process.kill()
        self._process.waitForFinished()
