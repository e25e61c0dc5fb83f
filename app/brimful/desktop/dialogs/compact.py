"""Shows a /compact command before it is copied, with what it keeps to tick or untick."""

from collections import defaultdict
from difflib import SequenceMatcher

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)
from shiboken6 import isValid

from brimful import formats
from brimful.desktop.window.widgets import Banner, Button, Label, column, fill, row
from brimful.desktop.worker import Worker
from brimful.model.handoff import Entry, Topic
from brimful.model.report import Report
from brimful.model.words import Words
from brimful.services.session import handoff

_TOPICS = {
    Topic.PIN: "Pins",
    Topic.GOAL: "Your goal",
    Topic.SAID: "What you said, oldest first",
    Topic.PLAN: "The approved plan",
    Topic.REQUEST: "Latest request",
    Topic.TASK: "Open tasks",
    Topic.EDITED: "Files being edited",
    Topic.FAILURE: "Last failure",
}


def _with_edits(before: str, edited: str, after: str) -> str:
    """Merge the user's edits of a text with a later change to it, word by word."""
    if edited == before:
        return after
    base = before.split()
    gone, added = set[int](), defaultdict[int, list[str]](list)
    for version in after.split(), edited.split():
        changes = SequenceMatcher(None, base, version, autojunk=False).get_opcodes()
        for kind, start, end, own_start, own_end in changes:
            if kind != "equal":
                gone.update(range(start, end))
                added[start] += version[own_start:own_end]
    kept = ([] if at in gone else base[at : at + 1] for at in range(len(base) + 1))
    return " ".join(word for at, own in enumerate(kept) for word in (*added[at], *own))


class CompactDialog(QDialog):
    """It reads the session unless it is given a `report`, and deletes itself when it closes."""

    def __init__(
        self,
        worker: Worker,
        session_id: str,
        parent: QWidget | None = None,
        report: Report | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Copy /compact")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._words: Words | None = None
        self._rows: list[tuple[QListWidgetItem, Entry]] = []
        self._written = ""  # the text as the ticks last made it
        self.title, self._size = Label("Reading the session…", "heading"), Label(role="muted")
        self._hint = Label(
            "Tick what the summary must keep, or edit the command below.", "muted", wrap=True
        )
        self.warning = Banner("banner")
        self.list = QListWidget()
        self.list.setAccessibleName("What to keep")
        self.list.setWordWrap(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setAccessibleName("The command")
        self.text.setFixedHeight(150)
        self.copy = Button("Copy", self._copy, "primary", "Ctrl+Enter")
        self.copy.setDefault(True)
        self.copy.setEnabled(False)
        self.text.textChanged.connect(self._measure)
        self.list.itemChanged.connect(self._tick)
        layout = column(
            self.title,
            self._hint,
            self.list,
            self.text,
            self.warning,
            row(self._size, None, Button("Cancel", self.reject), self.copy),
            gap=10,
            grow=self.list,
        )
        fill(self, layout, 16, 16, 16, 16)
        self.resize(700, 620)
        if report:
            self._show(report)
        else:
            worker.ask(
                lambda monitor: handoff.read_report(monitor.workspace, session_id),
                lambda found: self._show(found) if isValid(self) else None,
                failed=lambda message: self.title.say(message) if isValid(self) else None,
            )

    def _heading(self, text: str) -> None:
        item = QListWidgetItem(text)
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        font = self.list.font()
        font.setBold(True)
        item.setFont(font)
        self.list.addItem(item)

    def _show(self, report: Report) -> None:
        self._words = words = report.words
        if not words.compact_takes_text:
            self._hint.setText(
                f"{words.product}'s {words.compact} takes no text. Send this as a message first, "
                f"and then {words.compact} alone."
            )
        self.title.say(report.status.label)
        entries, ticked = handoff.offered(report.handoff), handoff.ticked(words, report.handoff)
        for topic, heading in _TOPICS.items():
            if own := [entry for entry in entries if entry.topic is topic]:
                self._heading(heading)
            for entry in own:
                item = QListWidgetItem(entry.line)
                item.setCheckState(
                    Qt.CheckState.Checked if entry in ticked else Qt.CheckState.Unchecked
                )
                self.list.addItem(item)
                self._rows.append((item, entry))
        if not entries:
            self._heading("This session has nothing to name yet.")
        self._tick()
        self.copy.setFocus()

    def _tick(self) -> None:
        """Write the command again. What the user has typed into it stays."""
        chosen = [entry for item, entry in self._rows if item.checkState() is Qt.CheckState.Checked]
        assert self._words
        written = handoff.command(self._words, chosen)
        self.text.setPlainText(_with_edits(self._written, self.text.toPlainText(), written))
        self._written = written

    def _line(self) -> str:
        """A line break in a paste would send half of the command."""
        return " ".join(self.text.toPlainText().split())

    def _measure(self) -> None:
        self._size.setText(formats.count(len(self._line()), "character"))
        self.copy.setEnabled(bool(self._line()))
        self.warning.say(self._too_long())
        self.copy.say("Copy the rest" if self._too_long() else "Copy", "Ctrl+Enter")
        self.copy.setShortcut("Ctrl+Return")  # setting a button's text clears it

    def _too_long(self) -> str | None:
        return handoff.too_long(self._words, self._line()) if self._words else None

    def _copy(self) -> None:
        line = self._line()
        QApplication.clipboard().setText(line.partition(" ")[2] if self._too_long() else line)
        self.accept()
