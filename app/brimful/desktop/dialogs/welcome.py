"""What a first run shows."""

import sys

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLabel, QLayout, QVBoxLayout

from brimful import formats
from brimful.desktop import pie
from brimful.desktop.dialogs.controls import Binder, button, label
from brimful.desktop.dialogs.login import StartAtLogin
from brimful.desktop.dialogs.wiring import IntegrationSwitches
from brimful.desktop.linux import on_gnome
from brimful.desktop.worker import Worker
from brimful.model.status import Level
from brimful.services.monitor.loop import Monitor

_WIDTH = 460
_PRIVACY = (
    "Brimful reads your sessions' transcripts and settings, and which are running. It changes "
    "none of them unasked, and nothing leaves this machine."
)
_WHERE = {
    "darwin": "The pie is in the menu bar.",
    "win32": "The pie is in the notification area, perhaps behind the ^ arrow: drag it out.",
}.get(sys.platform, "The pie is in the system tray.")
_WHAT = "It fills as a session nears auto-compact. Click it to see every running session."
_NO_TRAY = "This desktop has no tray, so the pie is in the window. Warnings still reach you."
_GET_A_TRAY = " For a pie in GNOME's top bar, turn on the AppIndicator extension."


def _count(monitor: Monitor) -> tuple[int, str]:
    """How many sessions there are, and of which clients."""
    workspace = monitor.workspace
    return len({place.session_id for place in workspace.places()}), workspace.products


class Welcome(QDialog):
    test_asked = Signal()
    demo_asked = Signal()

    def __init__(self, worker: Worker, has_tray: bool) -> None:
        super().__init__()
        self.setWindowTitle("Welcome")
        self._worker, binder = worker, Binder(worker, self)
        icon = QLabel(pixmap=pie.icon(pie.Look(Level.OK, 0.68)).pixmap(40, 40))
        head = QHBoxLayout()
        head.setSpacing(12)
        head.addWidget(icon)
        head.addWidget(label("Brimful is watching", "title"), 1)
        self.found = label("Looking for sessions…")
        self.found.setFixedWidth(_WIDTH)
        problem = label(role="error")
        problem.hide()
        binder.problem.connect(problem.setText)
        binder.problem.connect(lambda text: problem.setVisible(bool(text)))
        self.demo = button("Play the demo", self.demo_asked.emit)
        self.demo.hide()
        foot = QHBoxLayout()
        foot.addWidget(button("Send a test notification", self.test_asked.emit))
        foot.addWidget(self.demo)
        foot.addStretch()
        foot.addWidget(done := button("Done", self.accept, "primary"))
        done.setDefault(True)

        where = f"{_WHERE} {_WHAT}"
        if not has_tray:
            where = _NO_TRAY + (_GET_A_TRAY if on_gnome() else "")
        column = QVBoxLayout(self)
        column.setContentsMargins(24, 20, 24, 20)
        column.setSpacing(12)
        column.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        column.addLayout(head)
        for widget in (
            self.found,
            label(where),
            label(_PRIVACY, "muted"),
            StartAtLogin(binder),
            IntegrationSwitches(binder),
            problem,
        ):
            column.addWidget(widget)
        column.addSpacing(4)
        column.addLayout(foot)
        done.setFocus()
        worker.ask(_count, self._counted)

    def present(self) -> None:
        """Show it after the worker's answers. Wayland can clip a window that grows as it opens."""
        self._worker.ask(lambda _: None, lambda _: self.show())

    def _counted(self, counted: tuple[int, str]) -> None:
        sessions, products = counted
        glance = self._worker.glance
        where = ", ".join(glance.roots[:2]) + (" and elsewhere" if len(glance.roots) > 2 else "")
        running = f", {len(glance.live)} running now" if glance.live else ""
        found = f"Found {formats.count(sessions, 'transcript')} in {where}{running}."
        self.found.setText(
            found
            if sessions
            else f"No {products} sessions in {where} yet. They will show up by themselves."
        )
        self.demo.setVisible(not sessions)
