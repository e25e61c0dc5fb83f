"""The list of sessions: the live ones by urgency, then the rest by day."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QStyledItemDelegate

from brimful import formats
from brimful.desktop import pie, theme
from brimful.desktop.pie import Look
from brimful.desktop.steady import Hover, in_place
from brimful.desktop.window import words
from brimful.desktop.window.inputs import search_box
from brimful.desktop.window.table import FOCUSED, SELECTED, Table, swatch, write
from brimful.desktop.window.table_model import Cell, Column, Index, TableModel
from brimful.desktop.window.widgets import Button, Frame, column, fill
from brimful.model.now import LiveRow
from brimful.model.status import Status, level_of
from brimful.services.history.history import Session
from brimful.services.monitor.glance import Glance
from brimful.services.roots import products_if_mixed

_ACTIVITIES = {"busy": "working", "waiting": "waiting for you", "idle": "idle"}


class Listed(NamedTuple):
    """A heading, or a session as the registry or the ledger knows it."""

    key: str
    session: LiveRow | Session | None = None


def presence(status: Status) -> str:
    if not status.live:
        return "not running"
    return _ACTIVITIES.get(status.activity or "", "live")


def _shown(glance: Glance) -> object:
    return glance.rows, glance.needs, glance.stale


def _label(session: Session) -> str:
    return formats.label(
        session.project and session.project_name, session.title, session.session_id
    )


def _group(updated: float | None, today: date) -> str:
    if updated is None:
        return "UNDATED"
    day = date.fromtimestamp(updated)
    if (days := (today - day).days) < 2:
        return "YESTERDAY" if days == 1 else "TODAY"
    return "PAST WEEK" if days < 7 else f"{day:%B %Y}".upper()


class _Rows(QStyledItemDelegate):
    def __init__(self, model: TableModel[Listed]) -> None:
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
        below, used = line.translated(0, height), 0
        write(painter, line, cell.text, "text")
        painter.setFont(small)
        if isinstance(session, LiveRow):
            used = write(painter, below, session.fill_text, "text", right=True)
        elif session.peak_fill:
            peak = f"peak {formats.percent(session.peak_fill)} full"
            used = write(painter, below, peak, "muted", right=True)
        write(painter, below.adjusted(0, 0, -used - 6, 0), cell.note, "muted")


class _List(Table[Listed]):
    _headings: Sequence[int] = ()

    def shape_rows(self) -> None:
        line = self.fontMetrics().height()
        headings = [n for n, entry in enumerate(self.rows) if entry.session is None]
        for number in {*self._headings, *headings}:
            self.setRowHeight(number, line + 16 if number in headings else 2 * line + 18)
        self._headings = headings


class Sidebar(Frame):
    chosen = Signal(str)
    menu_asked = Signal(str, QPoint)
    history_asked = Signal()
    savings_asked = Signal()
    settings_asked = Signal()

    def __init__(self) -> None:
        super().__init__("sidebar")
        self._glance = Glance()
        self.sessions: dict[str, Session] = {}
        self._days: dict[str, str] = {}
        self._products: dict[str, str] = {}
        self.search = search_box("Search sessions")
        self.search.textChanged.connect(lambda: self._list(top=True))
        self.search.returnPressed.connect(self._open_first)
        self.list = _List(
            "Sessions",
            [Column("", self._cell)],
            lambda e: e.key,
            delegate=_Rows,
            selectable=lambda entry: entry.session is not None,
        )
        self.list.horizontalHeader().hide()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 18)
        self.list.picked.connect(self._picked)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._ask_menu)
        self._hover = Hover(self.list)
        self._hover.left.connect(self._list)
        self.history = Button("History", self.history_asked.emit, "nav", "Every session (Ctrl+Y)")
        self.history.setCheckable(True)
        self.savings = Button(
            "Savings", self.savings_asked.emit, "nav", "What would cost less (Ctrl+E)"
        )
        self.savings.setCheckable(True)
        settings = Button("Settings", self.settings_asked.emit, "nav", "Ctrl+,")
        foot = column(self.history, self.savings, settings, gap=2)
        fill(self, column(self.search, self.list, Frame("rule"), foot, gap=6), 8, 14, 8, 8)
        self.setMinimumWidth(180)

    def show_glance(self, glance: Glance) -> None:
        before, self._glance = self._glance, glance
        if _shown(before) != _shown(glance) or not self.list.rows:
            self._list()

    def show_sessions(self, sessions: Sequence[Session]) -> None:
        today = date.today()
        self.sessions = {session.session_id: session for session in sessions}
        self._days = {s.session_id: _group(s.updated, today) for s in sessions}
        self._list()

    def _list(self, top: bool = False) -> None:
        query = self.search.text().lower().split()
        groups: dict[str, list[Listed]] = {}
        known: dict[str, LiveRow | Session] = {row.session_id: row for row in self._glance.rows}
        known |= {id: session for id, session in self.sessions.items() if id not in known}
        self._products = products_if_mixed(
            {s.client for s in self._glance.live} | {s.client for s in self.sessions.values()}
        )
        for id, session in known.items():
            of = session.status if isinstance(session, LiveRow) else session
            if not query or words.matches(
                query, of.name, of.project_name, of.project, of.branch, id
            ):
                heading = session.group.upper() if isinstance(session, LiveRow) else self._days[id]
                groups.setdefault(heading, []).append(Listed(id, session))
        rows = [row for name, group in groups.items() for row in (Listed(f" {name}"), *group)]
        if self._hover.inside and not top:
            rows = in_place(self.list.rows, rows, lambda entry: entry.key)
        if query:
            empty = "No title, project or branch matches. History searches the text of sessions."
        else:
            empty = "No sessions yet" if self._glance.indexed is None else "Reading sessions…"
        self.list.show_rows(rows, empty, top)

    def _cell(self, entry: Listed) -> Cell:
        session = entry.session
        if session is None:
            return Cell(entry.key.strip())
        return (
            self._live_cell(session) if isinstance(session, LiveRow) else self._past_cell(session)
        )

    def _live_cell(self, row: LiveRow) -> Cell:
        status, glance = row.status, self._glance
        where = words.joined(status.project, status.branch)
        hover = words.lines(
            status.label, where, row.state_text, f"{status.headline} · {status.level}"
        )
        look = Look.of(status, glance.stale, badge=glance.is_needed(row))
        note = words.joined(self._products.get(status.client), row.state_text)
        return Cell(row.label, hover, note, pie=look)

    def _past_cell(self, session: Session) -> Cell:
        peak = session.peak_fill
        level = level_of(peak, None, self._glance.settings.levels)
        look = Look(level, min(peak, 1), stale=True) if peak and session.path else Look()
        figures = words.joined(
            formats.moment(session.updated),
            f"Peak {formats.tokens(session.peak_context)}",
            f"{formats.percent(peak)} full" if peak else None,
            None if session.path else "transcript deleted",
        )
        hover = words.lines(_label(session), words.joined(session.project, session.branch), figures)
        note = words.joined(self._products.get(session.client), session.branch)
        return Cell(_label(session), hover, note, pie=look)

    def _ask_menu(self, at: QPoint) -> None:
        """A right click has selected its row by now, and the menu key acts on the selected one."""
        if entry := self.list.current:
            self.menu_asked.emit(entry.key, self.list.viewport().mapToGlobal(at))

    def _picked(self) -> None:
        if entry := self.list.current:
            self.chosen.emit(entry.key)

    def _open_first(self) -> None:
        if entry := next((entry for entry in self.list.rows if entry.session), None):
            self.list.setFocus()
            self.chosen.emit(entry.key)
