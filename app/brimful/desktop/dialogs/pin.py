"""Adds a pin to a session or its project, and lists the pins that the session has."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QPlainTextEdit, QWidget
from shiboken6 import isValid

from brimful import formats
from brimful.desktop.window.inputs import Options
from brimful.desktop.window.widgets import Button, Label, column, fill, row
from brimful.desktop.worker import Worker
from brimful.model.handoff import LONGEST_PIN, Pin
from brimful.services.monitor.loop import Monitor
from brimful.services.session import pins


class PinDialog(QDialog):
    """`text` is what the field starts with. Call `open`: it deletes itself when it closes."""

    def __init__(
        self, worker: Worker, session_id: str, text: str = "", parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self._worker, self._session_id = worker, session_id
        self._pins: list[Pin] = []
        self.setWindowTitle("Pins")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.text = QPlainTextEdit(text, tabChangesFocus=True)
        self.text.setPlaceholderText("Never change the public API without asking.")
        self.text.setAccessibleName("The sentence to pin")
        self.text.setFixedHeight(88)
        self.text.textChanged.connect(self._check)
        self.whose = Options("Pin to", {"session": "This session", "project": "Whole project"})
        self.add = Button("Pin", self._add, "primary")
        self.add.setShortcut("Ctrl+Return")
        self.problem, self._heading = Label(role="error", wrap=True), Label(role="heading")
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setAccessibleName("Pins")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.remove = Button("Remove", self._remove)
        self.remove.setEnabled(False)
        self.list.currentRowChanged.connect(lambda at: self.remove.setEnabled(at >= 0))
        about = (
            "A pin is part of every handoff. With Brimful's hooks installed, the model gets it "
            "back after each compaction, word for word."
        )
        layout = column(
            Label(about, "muted", wrap=True),
            self.text,
            self.problem,
            row(self.whose, None, self.add),
            self._heading,
            self.list,
            row(self.remove, None, Button("Close", self.reject)),
            gap=10,
            grow=self.list,
        )
        fill(self, layout, 16, 16, 16, 16)
        self.resize(520, 420)
        self._check()
        self._change(lambda _: None)

    def _check(self) -> None:
        length = len(" ".join(self.text.toPlainText().split()))
        self.add.setEnabled(0 < length <= LONGEST_PIN)
        over = formats.count(length - LONGEST_PIN, "character")
        self.problem.say(f"Shorten it by {over}." if length > LONGEST_PIN else None)

    def _change(
        self, change: Callable[[pins.PinOwner], object], done: Callable[[], object] | None = None
    ) -> None:
        """Make a change on the worker's thread, and then show the pins as they are."""
        session_id = self._session_id

        def job(monitor: Monitor) -> list[Pin]:
            scope = pins.scope_of(monitor.workspace, monitor.workspace.locate(session_id))
            change(scope)
            monitor.changes.announce({session_id})
            return pins.listed(scope)

        def then(found: list[Pin]) -> None:
            if isValid(self):  # it may have been closed meanwhile
                self._show(found)
                if done:
                    done()

        def failed(message: str) -> None:
            (self.problem.say if isValid(self) else worker.failed.emit)(message)

        worker = self._worker
        worker.ask(job, then, failed=failed)

    def _show(self, found: list[Pin]) -> None:
        self._pins = found
        self._heading.setText(formats.count(len(found), "pin") if found else "No pins yet")
        self.list.clear()
        self.list.addItems([f"{'Session' if p.session else 'Project'} · {p.text}" for p in found])

    def _add(self) -> None:
        text, alone = self.text.toPlainText(), self.whose.value == "session"
        self._change(
            lambda scope: pins.add(scope if alone else pins.PinOwner(scope.project), text),
            self.text.clear,
        )

    def _remove(self) -> None:
        pin = self._pins[self.list.currentRow()]
        self._change(lambda _: pins.remove(pin))
