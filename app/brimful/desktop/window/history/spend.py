"""Cost or tokens by period, project or model, above the sessions behind them."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from brimful import formats
from brimful.desktop.window import cells, words
from brimful.desktop.window.history.charts import SERIES, Bars
from brimful.desktop.window.inputs import Options, search_box
from brimful.desktop.window.links import Links
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.widgets import Button, Card, column, fill, split
from brimful.model.cost import CostRow
from brimful.services.history.history import By, Session
from brimful.services.history.periods import PERIODS
from brimful.services.history.view import HistoryView

_BY: dict[By, str] = {
    "day": "Day",
    "week": "Week",
    "month": "Month",
    "project": "Project",
    "model": "Model",
    "client": "Client",
}
_NONE = "No requests in this range. Widen the dates, or choose another project."


def _project(session: Session) -> Cell:
    hover = words.lines(session.project, session.branch)
    return Cell(formats.basename(session.project_name), hover, session.branch or "")


def _dates(session: Session) -> Cell:
    hover = f"{formats.moment(session.started)} to {formats.moment(session.updated)}"
    return Cell(words.when(session.updated), hover, tone="muted")


def _cost(session: Session) -> str:
    return "unpriced" if session.usd is None else formats.dollars(session.usd)


_COLUMNS: list[Column[Session]] = [
    Column("Project, branch", _project, lambda s: (s.project_name.lower(), s.branch or ""), -2),
    Column("Last active", _dates, lambda s: s.updated or 0, 11),
    Column("Models", lambda s: Cell(", ".join(s.models), tone="muted"), lambda s: s.models, 8),
    cells.figure("Requests", lambda s: s.requests, width=7),
    cells.figure("Peak", lambda s: s.peak_fill, formats.percent, 6, "The highest fill"),
    cells.figure("Compacts", lambda s: s.compactions, width=8),
    Column("Cost", _cost, lambda s: s.usd or 0, 8, True),
]


class Spend(QWidget):
    compare_asked = Signal(object)
    project_asked = Signal(str)

    def __init__(self, links: Links) -> None:
        super().__init__()
        self._links = links
        self._view: HistoryView | None = None
        self._bar: CostRow | None = None
        self._ids: set[str] | None = None  # of the sessions behind that bar
        self.by, self.dollars = (
            Options("Group by", _BY),
            Options("Show", {True: "Cost", False: "Tokens"}),
        )
        self.dollars.changed.connect(self._show_chart)
        self.days, self.ranked, self._charts = Bars(days=True), Bars(days=False), QStackedWidget()
        for chart in self.days, self.ranked:
            chart.chosen.connect(self.choose)
            self._charts.addWidget(chart)
        gap = QWidget()
        gap.setFixedWidth(12)
        self._chart = Card("", self._charts, self.days.reset_button(), self.by, gap, self.dollars)
        names: Column[Session] = Column("Session", self._session_cell, lambda s: s.name.lower(), -3)
        self.table = Table("Sessions", [names, *_COLUMNS], lambda session: session.session_id)
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.table.picked.connect(self._show_buttons)
        self.table.opened.connect(lambda s: links.session_asked.emit(s.session_id, "", None))
        self.search = search_box("Filter sessions")
        self.search.setFixedWidth(160)
        self.search.textChanged.connect(lambda: self._list(top=True))
        self.everything = Button("Show all", lambda: self.choose(None), "link")
        self.why = Button("Project details", self._ask_project, "link")
        self.open = Button("Open", self._open)
        hover = f"Select 2 to {len(SERIES)} sessions, with Ctrl or Shift"
        self.compare = Button(
            "Compare", lambda: self.compare_asked.emit(self.table.selection), hover=hover
        )
        self._sessions = Card(
            "", self.table, self.why, self.everything, self.search, self.open, self.compare
        )
        fill(
            self,
            column(split("history", {self._chart: 4, self._sessions: 5}, down=True)),
            0,
            10,
            0,
            0,
        )
        self.show_view(None)

    def show_view(self, view: HistoryView | None, empty: str = "Reading history…") -> None:
        self._view, self._empty = view, _NONE if view else empty
        several = view is not None and len(view.clients) > 1
        self.by.buttons["client"].setVisible(several or self.by.value == "client")
        key = self._bar and self._bar.key
        self.choose(next((r for r in view.cost.rows if r.key == key), None) if view else None)

    def choose(self, bar: CostRow | None) -> None:
        """List only the sessions behind a bar."""
        moved = (bar and bar.key) != (self._bar and self._bar.key)
        self._bar, view = bar, self._view
        self._show_chart()

        def show(ids: set[str] | None) -> None:
            self._ids = ids
            self._list(top=moved)

        self._links.worker.cancel(self)
        if bar and view:
            self._links.worker.ask(
                lambda _: view.history.session_ids(view.by, bar.key), show, key=self
            )
        else:
            show(None)

    def _show_chart(self) -> None:
        by, rows = (self._view.by, self._view.cost.rows) if self._view else (self.by.value, ())
        chart = self.days if by in PERIODS else self.ranked
        self._charts.setCurrentWidget(chart)
        chart.show_rows(
            rows, by, self.dollars.value, self._bar.key if self._bar else None, self._empty
        )
        title = f"{'Cost' if self.dollars.value else 'Tokens'} by {by}"
        self._chart.title.say(
            title if by in PERIODS or len(rows) < 9 else f"{title} · scroll for all {len(rows)}"
        )

    def _session_cell(self, session: Session) -> Cell:
        products = self._view.clients if self._view else {}
        state = "live" if session.live else "" if session.path else "transcript deleted"
        note = words.joined(products.get(session.client) if len(products) > 1 else None, state)
        return Cell(session.name, words.lines(session.name, session.session_id, note), note)

    def _list(self, top: bool = False) -> None:
        every, query = (
            self._view.sessions if self._view else (),
            self.search.text().lower().split(),
        )
        found = [s for s in every if self._ids is None or s.session_id in self._ids]
        if query:
            found = [
                s
                for s in found
                if words.matches(query, s.name, s.project, s.branch, s.session_id, *s.models)
            ]
        self.table.show_rows(found, "No session matches the filter." if every else self._empty, top)
        about = self._bar and f"{formats.basename(self._bar.label)}, {words.price(self._bar)}"
        self._sessions.title.say(words.joined(formats.count(len(found), "session"), about))
        self.everything.setVisible(self._bar is not None)
        self.why.setVisible(bool(self._bar and self._view and self._view.by == "project"))
        self._show_buttons()

    def _show_buttons(self) -> None:
        chosen = len(self.table.selection)
        self.open.setEnabled(chosen == 1)
        self.compare.setEnabled(2 <= chosen <= len(SERIES))

    def _open(self) -> None:
        self.table.opened.emit(self.table.current)

    def _ask_project(self) -> None:
        if self._bar:
            self.project_asked.emit(self._bar.key)
