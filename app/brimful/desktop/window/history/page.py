"""The History view: a project and a range of dates, and five ways to look at what they hold."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import cast

from PySide6.QtCore import QDate
from PySide6.QtGui import QHideEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QApplication, QDateEdit, QWidget

from brimful import formats
from brimful.desktop.window import words
from brimful.desktop.window.history.compare import Compare
from brimful.desktop.window.history.project import Project
from brimful.desktop.window.history.search import Search
from brimful.desktop.window.history.spend import Spend
from brimful.desktop.window.history.why import Why
from brimful.desktop.window.inputs import Picker
from brimful.desktop.window.links import Links
from brimful.desktop.window.pace import Pace
from brimful.desktop.window.widgets import Banner, Label, Lazy, column, fill, row, tab_strip
from brimful.model.cost import LIST_PRICES
from brimful.services.history import view as history_view
from brimful.services.history.filter import parse_days
from brimful.services.history.history import Filter, Session
from brimful.services.history.view import HistoryView
from brimful.services.monitor.glance import Glance

_RANGES = {
    "": "All time", "1": "Today", "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days",
    "this-month": "This month", "last-month": "Last month", "dates": "Dates…",
}  # fmt: skip
_ALL_CLIENTS = {"": "All clients"}


def _date_box(name: str, days_ago: int) -> QDateEdit:
    box = QDateEdit(QDate.currentDate().addDays(-days_ago))
    box.setAccessibleName(name)
    box.setDisplayFormat("yyyy-MM-dd")
    box.setDateRange(QDate(2000, 1, 1), QDate(2999, 1, 1))
    box.setCalendarPopup(True)
    box.setKeyboardTracking(False)
    box.hide()
    return box


class HistoryPage(QWidget):
    def __init__(self, links: Links) -> None:
        super().__init__()
        self._worker = links.worker
        self.view: HistoryView | None = None
        self.partial, self.totals = Banner("info"), Label(role="muted")
        self.projects, self.range = (
            Picker("Project", {"": "All projects"}),
            Picker("Dates", _RANGES),
        )
        self.clients = Picker("Client", _ALL_CLIENTS)
        self.clients.hide()
        self.projects.setMinimumContentsLength(14)
        self.range.setMinimumContentsLength(10)
        self.since, self.until = _date_box("From", 29), _date_box("To", 0)
        self.spend, self.search = Spend(links), Search(links)
        self.project, self.compare = (
            Lazy(lambda: Project(links, self._search)),
            Lazy(lambda: Compare(links)),
        )
        self.why = Lazy(lambda: Why(self._show_last_month))
        self.tabs = tab_strip("Views of history")
        self.tabs.addTab(self.spend, "Sessions")
        self.tabs.addTab(self.why, "Why")
        self.tabs.addTab(self.project, "Project")
        self.tabs.addTab(self.compare, "Compare")
        self.tabs.addTab(self.search, "Search")
        top = row(
            Label("History", "title"),
            None,
            self.clients,
            self.projects,
            self.range,
            self.since,
            self.until,
            gap=6,
        )
        body = column(top, self.totals, self.tabs, gap=4, grow=self.tabs)
        body.setContentsMargins(16, 14, 16, 14)
        fill(self, column(self.partial, body, gap=0))

        self._pace = Pace(self._read, self)
        self._worker.glanced.connect(self._glanced)
        for signal in (
            self.clients.activated,
            self.projects.activated,
            self.range.activated,
            self.since.dateChanged,
            self.until.dateChanged,
        ):
            signal.connect(self._filter_changed)
        self.spend.by.changed.connect(self._regroup)
        self.spend.compare_asked.connect(self._compare)
        self.spend.project_asked.connect(self._show_project)
        self.tabs.currentChanged.connect(self._tab_changed)
        QShortcut("Ctrl+F", self, self._search)

    def _dates(self) -> tuple[date | None, date | None]:
        span = self.range.key
        if span == "dates":
            since, until = (cast(date, box.date().toPython()) for box in (self.since, self.until))
            return since, until
        if span.isdigit():
            return date.today() - timedelta(int(span) - 1), None
        return parse_days(span) if span else (None, None)

    @property
    def filter(self) -> Filter:
        return Filter(self.projects.key or None, *self._dates(), self.clients.key or None)

    def _filter_changed(self) -> None:
        for box in self.since, self.until:
            box.setVisible(self.range.key == "dates")
        self.spend.days.reset_zoom()
        self._read()

    def _read(self) -> None:
        filter, by = self.filter, self.spend.by.value
        self._worker.ask(
            lambda monitor: history_view.read(monitor.workspace, filter, by),
            self._show, key=self, failed=self._fail,
        )  # fmt: skip

    def _regroup(self) -> None:
        found, by = self.view, self.spend.by.value
        self.spend.days.reset_zoom()
        if found is None or found.history.filter != self.filter:
            self._read()
        else:
            self._worker.ask(
                lambda _: history_view.regroup(found.history, by),
                self._show,
                key=self,
                failed=self._fail,
            )

    def _show(self, found: HistoryView) -> None:
        self.view, cost = found, found.cost
        missed = cost.cache_misses.usd
        names = sorted(found.projects.items(), key=lambda each: each[1].lower())
        self.projects.offer({"": "All projects"} | dict(names))
        self.clients.offer(_ALL_CLIENTS | found.clients)
        self.clients.setVisible(len(found.clients) > 1)
        self.totals.say(
            words.joined(
                f"{words.price(cost)} at API list prices",
                formats.count(len(found.sessions), "session"),
                formats.count(cost.requests, "request"),
                f"{formats.tokens(cost.tokens.total)} tokens",
                f"{formats.dollars(missed)} lost to cache misses" if missed else None,
                f"unpriced: {', '.join(cost.unpriced_models)}" if cost.unpriced_models else None,
            ),
            words.lines(f"{LIST_PRICES} Table of {cost.prices_dated}.", words.unpriced(cost)),
        )
        self.spend.show_view(found)
        self.search.sessions = found.sessions
        self._show_why()
        if self.tabs.currentWidget() is self.project:
            self.project.get().show_view(found)

    def _show_why(self, empty: str = "Reading history…") -> None:
        if self.tabs.currentWidget() is self.why:
            if found := self.view:
                self.why.get().show_cost(found.cost, dated=found.history.filter.since is not None)
            else:
                self.why.get().show_cost(None, empty=empty)

    def _show_last_month(self) -> None:
        self.range.choose("last-month")
        self._filter_changed()

    def _fail(self, message: str) -> None:
        self.view, self.search.sessions = None, ()
        self.totals.say(message)
        self.spend.show_view(None, message)
        self._show_why(message)
        if self.project.built:
            self.project.built.show_view(None)

    def _tab_changed(self) -> None:
        self._show_why()
        if self.tabs.currentWidget() is self.project:
            self.project.get().show_view(self.view)
        elif self.project.built:
            self.project.built.pause()
        if self.tabs.currentWidget() is self.compare:
            self.compare.get()
        if self.tabs.currentWidget() is self.search and QApplication.mouseButtons():
            self.search.query.setFocus()

    def _search(self, query: str = "") -> None:
        self.tabs.setCurrentWidget(self.search)
        self.search.query.setFocus()
        if query:
            self.search.query.setText(query)
            self.search.start()

    def _compare(self, sessions: Sequence[Session]) -> None:
        self.compare.get().show_sessions(sessions)
        self.tabs.setCurrentWidget(self.compare)

    def _show_project(self, folder: str) -> None:
        self.projects.choose(folder)
        self.view = None
        self.tabs.setCurrentWidget(self.project)
        self._filter_changed()

    def _glanced(self, glance: Glance) -> None:
        self._pace.hear(glance)
        if glance.indexed is None:
            self.partial.say(None)
        else:
            done = formats.percent(glance.indexed)
            self.partial.say(
                f"Still reading your history ({done}). The totals are partial until then."
            )

    def showEvent(self, event: QShowEvent) -> None:
        self._glanced(self._worker.glance)
        self._pace.start(self._worker.glance)

    def hideEvent(self, event: QHideEvent) -> None:
        self._pace.stop()
        if self.project.built:
            self.project.built.pause()

    def clear(self) -> None:
        self._worker.cancel(self)
        self._fail("Reading history…")
        if self.compare.built:
            self.compare.built.show_sessions(())
        self.search.clear()
