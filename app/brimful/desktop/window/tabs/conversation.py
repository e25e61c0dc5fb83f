"""The conversation, oldest first and turn by turn, with the buttons that act on its current row."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QMenu

from brimful.desktop.dialogs.pin import PinDialog
from brimful.desktop.window.links import Links, Selection
from brimful.desktop.window.reader.entries import Block
from brimful.desktop.window.reader.view import View
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Button, Frame, Label, column, fill, row
from brimful.model.part import Kind
from brimful.model.report import Report
from brimful.services.session import conversation, passages


class Conversation(Tab):
    title = "Conversation"

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        self._stops: list[int] = []  # the items that a clue leads to
        self._stop, self._scope = 0, Selection()
        self._landed: int | None = None  # the moment that was last scrolled to
        self.view = View(links)
        self.unfold = Button("Unfold all", lambda: self.view.fold_all(True), "link")
        self.fold = Button("Fold all", lambda: self.view.fold_all(False), "link")
        self.place = Label(role="muted")
        self.previous = Button("‹ Previous", lambda: self._visit(-1), "link", "Shift+F3")
        self.next = Button("Next ›", lambda: self._visit(1), "link", "F3")
        self.pin = Button("Pin this", self._pin, "link", "Carry this prompt past every compaction")
        self.agent = Button("Open subagent", self._open_agent, "link")
        self.copy = Button("Copy", self._copy, "link", "Copy this row's whole text")
        self.evidence = Button(
            "Evidence",
            self._open_evidence,
            "link",
            "Its size, cost and state",
        )
        self.latest = Button("Latest ↓", self.view.follow, "link", "Go to the end, and follow it")
        self._actions = self.pin, self.agent, self.copy, self.evidence
        tour = self.place, self.previous, self.next
        bar = row(self.unfold, self.fold, *tour, None, *self._actions, self.latest, gap=6)
        bar.setContentsMargins(10, 4, 10, 4)
        inside = column(bar, Frame("rule"), self.view, gap=0, grow=self.view)
        fill(self, column(Frame("card", inside, 0, 0, 0, 3)))
        self.view.changed.connect(self._offer)
        self.view.copy_asked.connect(self._copy)
        self.view.evidence_asked.connect(self._open_evidence)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(self._show_menu)
        QShortcut("F3", self, lambda: self._visit(1))
        QShortcut("Shift+F3", self, lambda: self._visit(-1))
        self.lead_to(Selection())
        self._offer()

    def show_report(self, report: Report) -> None:
        self.view.show_report(report, self.moment)
        if self.moment is not None and self.moment != self._landed:
            self.view.land_on_request(self.moment)
        self._landed = self.moment

    def lead_to(self, scope: Selection) -> None:
        """Land on the scope's first item, and offer to step through the others."""
        self._stops = [] if scope.select is None else [scope.select]
        if scope.items and self.report:
            self._stops = conversation.distinct(self.report.items, scope.items)
        self._stop, self._scope = 0, scope
        for widget in self.place, self.previous, self.next:
            widget.setVisible(len(self._stops) > 1)
        if self._stops:
            self._visit(0)
            self.view.setFocus()

    def _visit(self, by: int) -> None:
        if self._stops:
            self._stop = (self._stop + by) % len(self._stops)
            self.place.setText(f"   {self._scope.label}: {self._stop + 1} of {len(self._stops):,}")
            self.view.land(self._stops[self._stop], self._scope.sought)

    @property
    def current(self) -> Block | None:
        return None if (key := self.view.current) is None else self.view.entry(key)

    def _offer(self) -> None:
        entry = self.current
        items = entry.items if entry else ()
        # A subagent's prompts were written by the model, not by the user.
        by_user = bool(self.report and not self.report.status.agent)
        self.pin.setVisible(by_user and any(item.kind is Kind.PROMPT for item in items))
        self.agent.setVisible(bool(entry and entry.agent))
        self.copy.setEnabled(bool(items))
        self.evidence.setEnabled(bool(items))
        self.latest.setEnabled(not self.view.following)

    def _show_menu(self, at: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for button in *self._actions, self.unfold, self.fold:
            if button.isVisible() and button.isEnabled():
                menu.addAction(button.accessibleName(), button.click)
        menu.popup(self.view.viewport().mapToGlobal(at))

    def _with_text(self, use: Callable[[str], object]) -> None:
        """Give `use` the text that the user has dragged over, or else all of the current row's."""
        if marked := self.view.marked_text:
            use(marked)
        elif self.report and (entry := self.current):
            status = self.report.status
            self.links.worker.ask(
                lambda _: passages.text_of(status, entry.items),
                use,
                key=self,
                failed=self.links.failed.emit,
            )

    def _copy(self) -> None:
        self._with_text(self.copy.copy)

    def _pin(self) -> None:
        if self.report:
            worker, session_id = self.links.worker, self.report.status.session_id
            self._with_text(lambda text: PinDialog(worker, session_id, text, self).open())

    def _open_agent(self) -> None:
        if (entry := self.current) and entry.agent:
            self.links.agent_asked.emit(entry.agent)

    def _open_evidence(self) -> None:
        if (entry := self.current) and entry.items:
            largest = max(entry.items, key=lambda item: item.tokens)
            self.links.evidence_asked.emit(Selection(select=largest.index))

    def clear(self) -> None:
        self.links.worker.cancel(self)
        self._landed = None
        self.lead_to(Selection())
        self.view.show_report(None)
