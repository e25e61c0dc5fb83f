"""Each compaction: before and after, what it kept and dropped, and the summary that it left."""

from PySide6.QtWidgets import QStackedWidget

from brimful import formats
from brimful.desktop.window import cells
from brimful.desktop.window.inputs import Choice
from brimful.desktop.window.links import Links, Scope
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Column
from brimful.desktop.window.tabs.detail import Detail
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Card, Notice, column, fill, split
from brimful.model.report import CompactionView, Report


def _freed(view: CompactionView) -> int | None:
    return view.before - view.after if view.before and view.after else None


_COLUMNS: list[Column[CompactionView]] = [
    cells.time("When", lambda view: view.time),
    Column("Trigger", lambda view: view.trigger.capitalize(), lambda view: view.trigger),
    cells.figure("Before", lambda view: view.before, formats.tokens, 6),
    cells.figure("After", lambda view: view.after, formats.tokens, 6, "The first request after it"),
    cells.figure("Freed", _freed, formats.tokens, 6),
]


class Compactions(Tab):
    title = "Compactions"

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        self.list = Table("Compactions", _COLUMNS, lambda view: view.number)
        self.list.picked.connect(lambda: self._show_items(top=True))
        self.side = Choice("Items", {"dropped": "Dropped", "kept": "Kept"})
        self.side.changed.connect(lambda: self._show_items(top=True))
        self.items = Table(
            "Items, largest first", [cells.ITEM, cells.TOKENS], lambda i: i.index, links=True
        )
        self.items.opened.connect(lambda item: links.evidence_asked.emit(Scope(select=item.index)))
        self._items = Card("", self.items, self.side)
        self.summary = Detail(links, "The transcript holds no summary for this compaction.")
        left = split(
            "compactions-left", {Card("Compactions", self.list): 1, self._items: 2}, down=True
        )
        self.notice, self._views = Notice(), QStackedWidget()
        self.notice.say(
            "No compaction yet",
            "When Claude Code compacts, this shows what it kept, what it dropped and the summary "
            "it "
            "wrote. Copy /compact, above, lets you say beforehand what to keep.",
        )
        self._views.addWidget(self.notice)
        self._views.addWidget(split("compactions", {left: 4, self.summary: 3}))
        fill(self, column(self._views))

    @staticmethod
    def count(report: Report) -> int:
        return len(report.compactions)

    def show_report(self, report: Report) -> None:
        self._views.setCurrentIndex(bool(report.compactions))
        self.list.show_rows(report.compactions[::-1])
        if self.list.current is None:
            self.list.choose(len(report.compactions))
        self._show_items()

    def _show_items(self, top: bool = False) -> None:
        if (report := self.report) and (view := self.list.current):
            side = self.side.value
            items = [report.items[n] for n in (view.kept if side == "kept" else view.dropped)]
            size = formats.tokens(sum(item.tokens for item in items), estimated=True)
            self._items.title.say(f"{formats.count(len(items), 'item')} {side}, {size}")
            self.items.show_rows(items, f"Nothing that the transcript records was {side}.", top)
            self.summary.show_item(
                report, None if view.summary is None else report.items[view.summary]
            )

    def clear(self) -> None:
        super().clear()
        self.summary.show_item(None, None)
