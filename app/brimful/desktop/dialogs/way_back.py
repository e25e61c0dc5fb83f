"""Says why a session's terminal cannot be reached, and offers its folder and resume command."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QLineEdit

from brimful.desktop.window.widgets import Button, Label, column, fill, row
from brimful.services.session.focus import WayBack


class WayBackDialog(QDialog):
    def __init__(self, open_folder: Callable[[str], bool]) -> None:
        super().__init__()
        self.setWindowTitle("Back to the session")
        self._open_folder = open_folder
        self.name, self.cause = Label(role="figure"), Label(wrap=True)
        self.resume = QLineEdit(readOnly=True, placeholderText="Not known for this session")
        self.resume.setAccessibleName("Resume command")
        self.folder = QLineEdit(readOnly=True, placeholderText="Not known for this session")
        self.folder.setAccessibleName("Folder")
        self.copy = Button("Copy", lambda: self.copy.copy(self.resume.text()), "primary")
        self.browse = Button("Open", self._open)
        close = Button("Close", self.close)
        for button in self.copy, self.browse, close:
            button.setMinimumWidth(80)
            button.setAutoDefault(button is self.copy)
        layout = column(
            column(self.name, self.cause, gap=4),
            column(
                Label("To resume it in a terminal", "muted"), row(self.resume, self.copy), gap=4
            ),
            column(Label("Its folder", "muted"), row(self.folder, self.browse), gap=4),
            row(None, close),
            gap=14,
        )
        fill(self, layout, 20, 18, 20, 16)
        self.setFixedWidth(600)

    def present(self, name: str | None, cause: str, back: WayBack) -> None:
        self.name.say(name)
        self.cause.say(cause)
        for field, button, text in (
            (self.resume, self.copy, back.resume),
            (self.folder, self.browse, back.folder),
        ):
            field.setText(text or "")
            field.setCursorPosition(0)
            button.setEnabled(bool(text))
        self.copy.setFocus()
        self.adjustSize()
        self.show()
        self.raise_()
        self.activateWindow()

    def _open(self) -> None:
        if not self._open_folder(self.folder.text()):
            self.cause.say("Its folder could not be opened. It may have been moved or deleted.")
