"""The main window."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QLabel, QMainWindow

from brimful.analysis.report import Report
from brimful.desktop import theme
from brimful.desktop.worker import Worker


class MainWindow(QMainWindow):
    closed = Signal()
    settings_asked = Signal(str)

    def __init__(self, worker: Worker, demo: bool = False) -> None:
        super().__init__()
        theme.apply(worker.glance.settings.theme)
        self.worker, self._label = worker, QLabel(textFormat=Qt.TextFormat.PlainText)
        self.setCentralWidget(self._label)
        self.setWindowTitle("Brimful")
        self.resize(1024, 700)

    def present(self, session_id: str | None = None) -> None:
        shown = self.worker.glance.shown
        session_id = session_id or (shown.session_id if shown else "latest")
        self.worker.follow(session_id, "", self._show, self._label.setText)
        self.showNormal()
        self.raise_()
        self.activateWindow()

    def _show(self, report: Report) -> None:
        self._label.setText(report.status.headline)
        self.setWindowTitle(f"{report.status.name} – Brimful")

    def closeEvent(self, event: QCloseEvent) -> None:
        self.worker.follow(None, "", self._show, self._label.setText)
        self.closed.emit()
