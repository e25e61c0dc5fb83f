"""The switch for the start at login."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from brimful import autostart
from brimful.desktop.dialogs.controls import Binder, label


class StartAtLogin(QWidget):
    def __init__(self, binder: Binder) -> None:
        super().__init__()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(binder.check("Start Brimful at login", "start_at_login"))
        if step := autostart.further_step():
            column.addWidget(note := label(step, "muted"))
            note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
