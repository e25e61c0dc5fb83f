"""Every item of the thread: sorted, filtered, searched in full, and one of them in detail."""

from collections.abc import Sequence
from operator import attrgetter

from PySide6.QtCore import QTimer

from brimful import formats
from brimful.desktop.window import cells, words
from brimful.desktop.window.inputs import Picker, search_box
from brimful.desktop.window.links import Links, Selection
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.tabs.detail import Detail
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Button, Card, Label, column, fill, row, split
from brimful.model.item import CATEGORIES, Category, Item, ItemState
from brimful.model.report import Report
from brimful.services.session.fulltext import search_items

_TYPING_MS, _RESULTS_MS = 200, 150
_INDEX, _TOKENS, _TOOL = attrgetter("index"), attrgetter("tokens"), attrgetter("tool")
_COLUMNS: list[Column[Item]] = [
    Column(
        "#",
        lambda item: Cell(str(item.index), formats.moment(item.time), tone="muted"),
        _INDEX,
        5,
        True,
    ),
    cells.ITEM,
    cells.TOKENS,
    Column("State", lambda i: Cell(i.state.label, i.reason, tone="muted"), attrgetter("state"), 10),
]


class EvidenceTab(Tab):
    title = "Evidence"

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        self._scope = Selection()
        self._found: set[int] | None = None  # None while there is no query
        self._searched = 0  # how many items the search has been through
        self.searching = False
        self._tools: set[str | None] = set()
        self._seen = 0
        self.search = search_box("Search the full text")
        self.search.setMaxLength(500)
        self.category = Picker(
            "Category", {"": "All categories"} | {c: c.label for c in CATEGORIES}
        )
        self.category.setMinimumContentsLength(13)
        self.tool = Picker("Tool", {"": "All tools"})
        self.state = Picker("State", {"": "All states"} | {s: s.label for s in ItemState})
        for picker in self.category, self.tool, self.state:
            picker.activated.connect(lambda: self._list(top=True))
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(lambda: links.worker.run_ahead(self._search_again))
        self.search.textChanged.connect(lambda: self._typing.start())
        self._results = QTimer(self, singleShot=True, interval=_RESULTS_MS)
        self._results.timeout.connect(lambda: links.worker.run_ahead(self._list))
        self.table = Table("Evidence", _COLUMNS, _INDEX)
        self.table.picked.connect(self._show_detail)
        self.summary = Label(role="muted")
        self.everything = Button("Clear filters", lambda: self.narrow(Selection()), "link")
        self._card = Card("", self.table, self.summary, self.everything)
        self.detail = Detail(
            links, "Select an item to read it, and to see why it is in the window."
        )
        filters = row(self.search, self.category, self.tool, self.state, gap=6)
        panes = split("evidence", {self._card: 3, self.detail: 2})
        fill(self, column(filters, panes, gap=10, grow=panes))

    def show_report(self, report: Report) -> None:
        if len(report.items) < self._seen:  # the transcript was replaced
            self._seen = 0
            self._search_again()
        self._tools.update(map(_TOOL, report.items[self._seen :]))
        self._seen = len(report.items)
        names = sorted(filter(None, self._tools), key=str.lower)
        self.tool.offer({"": "All tools"} | {name: name for name in names})
        self._search_on()
        self._list()

    def narrow(self, scope: Selection) -> None:
        self._scope = scope
        self.search.clear()
        self._stop_search()
        self.category.choose(scope.category or "")
        self.tool.choose("")
        self.state.choose(ItemState.IN_CONTEXT if scope.category and scope.request is None else "")
        self._list(top=True)
        if scope != Selection() and (rows := self.table.rows):
            self.table.choose(
                max(rows, key=_TOKENS).index if scope.select is None else scope.select
            )
            self.table.setFocus()
            self._show_detail()

    def _matching(self, items: Sequence[Item]) -> Sequence[Item]:
        scope = self._scope
        wanted = None if scope.items is None else set(scope.items)
        for only in wanted, self._found:
            if only is not None:
                items = [item for item in items if item.index in only]
        if self.category.key:
            category = Category(self.category.key)
            items = [item for item in items if item.category is category]
        if tool := self.tool.key:
            items = [item for item in items if item.tool == tool]
        if self.state.key:
            state = ItemState(self.state.key)
            items = [item for item in items if item.state is state]
        if scope.request is not None:
            items = [item for item in items if item.held_by(scope.request)]
        return items

    def _list(self, top: bool = False) -> None:
        if (report := self.report) is None:
            return
        items, scope = self._matching(report.items), self._scope
        filtered = items is not report.items
        if self.searching:
            empty = "Searching…"
        elif self.category.key == Category.UNRECORDED:
            empty = (
                "The API counted these tokens, but the transcript does not hold them. In "
                "sessions of older clients they are the system prompt and the tool schemas."
            )
        else:
            empty = (
                "No item matches. Clear the filters to see them all."
                if filtered
                else "The session has no items yet."
            )
        self.table.show_rows(items, empty, top)
        self.everything.setVisible(filtered)
        at = None if scope.request is None else f"At request {scope.request + 1:,}"
        self._card.title.say(words.joined(scope.label or at, formats.count(len(items), "item")))
        total = formats.tokens(sum(map(_TOKENS, items)), estimated=True)
        self.summary.say("Searching…" if self.searching else f"{total} tokens" if items else None)
        self._show_detail()

    def _show_detail(self) -> None:
        self.detail.show_item(self.report, self.table.current, self.search.text().strip())

    def _stop_search(self) -> None:
        self._typing.stop()
        self.links.worker.cancel(self)
        self._found, self._searched, self.searching = None, 0, False

    def _search_again(self) -> None:
        self._stop_search()
        if self.search.text().strip():
            self._found = set()
            self._search_on()
        self._list(top=True)

    def _search_on(self) -> None:
        """Go through the items that the search has not seen, as they arrive."""
        report, found, query = self.report, self._found, self.search.text().strip()
        if report is None or found is None or self.searching or self._searched >= len(report.items):
            return
        items, self._searched = report.items[self._searched :], len(report.items)
        self.searching = True

        def more(indexes: list[int]) -> None:
            found.update(indexes)
            if indexes and not self._results.isActive():
                self._results.start()

        def done(_: object) -> None:
            self.searching = False
            self._search_on()
            self._list()

        def failed(message: str) -> None:
            self.links.failed.emit(message)
            done(None)

        self.links.worker.ask(
            lambda _: search_items(report.status, items, query),
            done,
            key=self,
            each=more,
            failed=failed,
        )

    def clear(self) -> None:
        super().clear()
        self._tools, self._seen = set(), 0
        self.narrow(Selection())
        self._show_detail()
