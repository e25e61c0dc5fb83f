"""Each compaction: what is missing after it, what it dropped and kept, and its summary."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget, QWidget

from brimful import formats
from brimful.desktop.window import cells
from brimful.desktop.window.inputs import Options
from brimful.desktop.window.links import Links, Selection
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Column
from brimful.desktop.window.tabs.detail import Detail
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Button, Card, Label, Notice, column, fill, row, split
from brimful.model.handoff import Lost
from brimful.model.report import CompactionView, Report
from brimful.services.session import handoff


def _trigger(view: CompactionView) -> str:
    return "Model change" if view.model_change else view.trigger.capitalize()


_KINDS = {"instruction": "You said", "task": "Open task", "file": "Edited file"}
_COLUMNS: list[Column[CompactionView]] = [
    Column("When", lambda view: formats.moment(view.time), lambda view: view.time or 0, 17),
    Column("Trigger", _trigger, _trigger),
    cells.figure("Before", lambda view: view.before, formats.tokens, 6),
    cells.figure("After", lambda view: view.after, formats.tokens, 6, "The first request after it"),
    cells.figure(
        "Dropped", lambda view: view.dropped_tokens, formats.tokens, 8, "How far the context fell"
    ),
    cells.figure(
        "Missing",
        lambda view: None if view.lost is None else len(view.lost),
        width=7,
        hover="Instructions, open tasks and edited files that are not in its summary",
    ),
]


class _Missing(QWidget):
    """What one compaction lost, with a button that copies a reminder."""

    def __init__(self) -> None:
        super().__init__()
        self._lost: tuple[Lost, ...] = ()
        self.verdict, self.list = Label(wrap=True), QListWidget()
        self.list.setAccessibleName("Missing from the summary")
        self.list.setProperty("role", "bare")
        self.list.setWordWrap(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.remind = Button("Copy a reminder", self._copy, "primary", "To paste as a prompt")
        head = row(self.verdict, self.remind)
        head.setStretch(0, 1)
        head.setContentsMargins(8, 2, 4, 2)
        fill(self, column(head, self.list, gap=4, grow=self.list))

    def _copy(self) -> None:
        self.remind.copy(handoff.reminder(self._lost))

    def show_lost(self, lost: tuple[Lost, ...] | None) -> None:
        self.verdict.say(handoff.verdict(lost))
        self.remind.setVisible(bool(lost))
        if (lost or ()) != self._lost:  # filling it again would lose the scroll position
            self._lost = lost or ()
            self.list.clear()
            self.list.addItems([f"{_KINDS[each.kind]}: {each.text}" for each in self._lost])


class Compactions(Tab):
    title = "Compactions"

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        self.list = Table("Compactions", _COLUMNS, lambda view: view.number)
        self.list.picked.connect(lambda: self._show_items(top=True))
        self.side = Options("Show", {"missing": "Missing", "dropped": "Dropped", "kept": "Kept"})
        self.side.changed.connect(lambda: self._show_items(top=True))
        self.items = Table(
            "Items, largest first", [cells.ITEM, cells.TOKENS], lambda i: i.index, links=True
        )
        self.items.opened.connect(
            lambda item: links.evidence_asked.emit(Selection(select=item.index))
        )
        self.missing, self._sides = _Missing(), QStackedWidget()
        self._sides.addWidget(self.missing)
        self._sides.addWidget(self.items)
        self._items = Card("", self._sides, self.side)
        self.summary = Detail(links, "The transcript holds no summary for this compaction.")
        left = split(
            "compactions-left", {Card("Compactions", self.list): 1, self._items: 2}, down=True
        )
        self.notice, self._views = Notice(), QStackedWidget()
        self._views.addWidget(self.notice)
        self._views.addWidget(split("compactions", {left: 3, self.summary: 2}))
        fill(self, column(self._views))

    @staticmethod
    def count(report: Report) -> int:
        return len(report.compactions)

    def show_report(self, report: Report) -> None:
        self.notice.say(
            "No compaction yet",
            f"When {report.words.product} compacts, this shows which of your instructions the "
            "summary left out, and what else was dropped. A pin keeps a sentence through it.",
        )
        self._views.setCurrentIndex(bool(report.compactions))
        self.list.show_rows(report.compactions[::-1])
        if self.list.current is None:
            self.list.choose(len(report.compactions))
        self._show_items()

    def _show_items(self, top: bool = False) -> None:
        if not ((report := self.report) and (view := self.list.current)):
            return
        side = self.side.value
        indexes = (*view.kept, *view.attached_again) if side == "kept" else view.dropped
        items, number = [report.items[n] for n in indexes], formats.count(len(indexes), "item")
        titles = {
            "missing": "What was lost",
            "dropped": f"{number} dropped",
            "kept": f"{number} kept or attached again",
        }
        empty = f"Nothing that the transcript records was {side}."
        if not report.explains_last(len(report.steps) - view.request + 1):
            titles["dropped"], titles["kept"], items = "Dropped", "Kept", []
            empty = "Choose “Read earlier cycles”, above, to list this cycle's items."
        self._items.title.say(titles[side])
        self._sides.setCurrentWidget(self.missing if side == "missing" else self.items)
        self.missing.show_lost(view.lost)
        self.items.show_rows(items, empty, top)
        self.summary.show_item(report, None if view.summary is None else report.items[view.summary])

    def clear(self) -> None:
        super().clear()
        self.summary.show_item(None, None)
