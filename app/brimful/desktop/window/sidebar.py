"""The list of sessions: the live ones, then the rest by day."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QStyledItemDelegate

from brimful import formats
from brimful.desktop import pie, theme
from brimful.desktop.pie import Look
from brimful.desktop.window import words
from brimful.desktop.window.inputs import search_box
from brimful.desktop.window.table import FOCUSED, SELECTED, Table, swatch, write
from brimful.desktop.window.table_model import Cell, Column, Index, Model
from brimful.desktop.window.widgets import Button, Frame, column, fill
from brimful.model.status import Status, level_of
from brimful.services.history.history import Session
from brimful.services.monitor.glance import Glance

_ACTIVITY = {"waiting": "waiting for you"}


class Entry(NamedTuple):
    """A heading, or a session as the registry or the ledger knows it."""

    key: str
    session: Status | Session | None = None


def presence(status: Status) -> str:
    if not status.live:
        return "not running"
    return _ACTIVITY.get(status.activity or "", status.activity or "live")


def _group(updated: float | None, today: date) -> str:
    if updated is None:
        return "UNDATED"
    day = date.fromtimestamp(updated)
    if (days := (today - day).days) < 2:
        return "YESTERDAY" if days == 1 else "TODAY"
    return "PAST WEEK" if days < 7 else f"{day:%B %Y}".upper()


class _Rows(QStyledItemDelegate):
    def __init__(self, model: Model[Entry]) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        cell, session = self._model.cell(index.row(), 0), self._model.rows[index.row()].session
        box, colours, font = option.rect, theme.colours(), QFont(option.font)
        small = QFont(font)
        small.setPointSizeF(font.pointSizeF() * 0.9)
        if session is None or cell.pie is None:
            small.setWeight(QFont.Weight.DemiBold)
            small.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, 0.6)
            painter.setFont(small)
            write(painter, box.adjusted(10, 8, 0, 0), cell.text, "muted")
            return
        if option.state.value & FOCUSED:
            swatch(painter, QRectF(box.adjusted(0, 1, 0, -1)), colours.accent, 7)
        if option.state.value & (SELECTED | FOCUSED):
            back = colours.selected if option.state.value & SELECTED else colours.sidebar
            swatch(painter, QRectF(box.adjusted(1, 2, -1, -2)), back, 6)
        pie.paint(painter, QRectF(box.left() + 10, box.center().y() - 8, 18, 18), cell.pie)
        height = option.fontMetrics.height() + 2
        line = QRect(box.left() + 37, box.center().y() - height + 1, box.width() - 45, height)
        painter.setFont(font)
        below, first, second = line.translated(0, height), 0, 0
        if isinstance(session, Status) and session.fill is not None:
            first = write(painter, line, formats.percent(session.fill), "text", right=True) + 6
        write(painter, line.adjusted(0, 0, -first, 0), cell.text, "text")
        painter.setFont(small)
        if isinstance(session, Session) and session.peak_fill:
            peak = f"peak {formats.percent(session.peak_fill)}"
            second = write(painter, below, peak, "muted", right=True) + 6
        write(painter, below.adjusted(0, 0, -second, 0), cell.note, "muted")


class _List(Table[Entry]):
    _headings: Sequence[int] = ()

    def shape_rows(self) -> None:
        line = self.fontMetrics().height()
        headings = [n for n, entry in enumerate(self.rows) if entry.session is None]
        for number in {*self._headings, *headings}:
            self.setRowHeight(number, line + 16 if number in headings else 2 * line + 18)
        self._headings = headings


class Sidebar(Frame):
    chosen = Signal(str)
    history_asked = Signal()
    settings_asked = Signal()

    def __init__(self) -> None:
        super().__init__("sidebar")
        self._glance = Glance()
        self.sessions: dict[str, Session] = {}
        self._days: dict[str, str] = {}
        self.search = search_box("Search sessions")
        self.search.textChanged.connect(lambda: self._list(top=True))
        self.search.returnPressed.connect(self._open_first)
        self.list = _List("Sessions", [Column("", self._cell)], lambda e: e.key, delegate=_Rows)
        self.list.source.selectable = lambda entry: entry.session is not None
        self.list.horizontalHeader().hide()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 18)
        self.list.picked.connect(self._picked)
        self.history = Button("History", self.history_asked.emit, "nav", "Every session (Ctrl+Y)")
        self.history.setCheckable(True)
        settings = Button("Settings", self.settings_asked.emit, "nav", "Ctrl+,")
        foot = column(self.history, settings, gap=2)
        fill(self, column(self.search, self.list, Frame("rule"), foot, gap=6), 8, 14, 8, 8)
        self.setMinimumWidth(180)

    def show_glance(self, glance: Glance) -> None:
        before, self._glance = self._glance, glance
        if (before.live, before.stale) != (glance.live, glance.stale) or not self.list.rows:
            self._list()

    def show_sessions(self, sessions: Sequence[Session]) -> None:
        today = date.today()
        self.sessions = {session.session_id: session for session in sessions}
        self._days = {s.session_id: _group(s.updated, today) for s in sessions}
        self._list()

    def _list(self, top: bool = False) -> None:
        query, live = self.search.text().lower().split(), self._glance.live
        groups: dict[str, list[Entry]] = {}
        known: dict[str, Status | Session] = {status.session_id: status for status in live}
        known |= {id: session for id, session in self.sessions.items() if id not in known}
        for id, session in known.items():
            if not query or words.matches(query, session.name, session.project, session.branch, id):
                heading = "LIVE" if isinstance(session, Status) else self._days[id]
                groups.setdefault(heading, []).append(Entry(id, session))
        rows = [row for name, group in groups.items() for row in (Entry(f" {name}"), *group)]
        if query:
            empty = "No title, project or branch matches. History searches the text of sessions."
        else:
            empty = "No sessions yet" if self._glance.indexed is None else "Reading sessions…"
        self.list.show_rows(rows, empty, top)

    def _cell(self, entry: Entry) -> Cell:
        session = entry.session
        if session is None:
            return Cell(entry.key.strip())
        project = formats.basename(session.project or "")
        if isinstance(session, Status):
            look, about = Look.of(session, self._glance.stale), presence(session)
            figures = f"{session.headline} · {session.level}"
        else:
            peak, about = session.peak_fill, ""
            level = level_of(peak, None, self._glance.settings.levels)
            look = Look(level, min(peak, 1), stale=True) if peak and session.path else Look()
            figures = words.joined(
                formats.moment(session.updated),
                f"Peak {formats.tokens(session.peak_context)}",
                f"{formats.percent(peak)} of the limit" if peak else None,
                None if session.path else "transcript deleted",
            )
        hover = words.lines(session.name, words.joined(session.project, session.branch), figures)
        return Cell(session.name, hover, words.joined(about, project), pie=look)

    def _picked(self) -> None:
        if entry := self.list.current:
            self.chosen.emit(entry.key)

    def _open_first(self) -> None:
        if entry := next((entry for entry in self.list.rows if entry.session), None):
            self.list.setFocus()
            self.chosen.emit(entry.key)
