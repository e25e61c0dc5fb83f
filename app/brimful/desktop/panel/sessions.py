"""The panel's list of live sessions, for the pointer and the keyboard."""

from typing import Any

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate

from brimful.desktop import theme
from brimful.desktop.panel.rows import Act, Artist, Listed
from brimful.desktop.pie import Look
from brimful.desktop.steady import Hover, in_place
from brimful.desktop.window.table import SELECTED
from brimful.desktop.window.table_model import Index
from brimful.desktop.window.widgets import as_tip
from brimful.model.now import Group, LiveRow, grouped
from brimful.services.monitor.glance import Glance
from brimful.services.roots import products_if_mixed

Entry = Group | Listed


def _key(entry: Entry) -> str:
    return entry if isinstance(entry, Group) else entry.row.session_id


def _entries(glance: Glance) -> list[Entry]:
    products = products_if_mixed(status.client for status in glance.live)

    def session(row: LiveRow) -> Listed:
        look = Look.of(row.status, glance.stale, badge=glance.is_needed(row))
        return Listed(row=row, look=look, client=products.get(row.status.client))

    return [each if isinstance(each, Group) else session(each) for each in grouped(glance.rows)]


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "SessionList") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        view, colours = self._view, theme.colours()
        entry, (number, act) = view.entries[index.row()], view.pointed
        if isinstance(entry, Group):
            view.artist.heading(painter, option.rect, entry)
            return
        pointed, selected = number == index.row(), option.state.value & SELECTED and view.hasFocus()
        back = colours.selected if selected else colours.hover if pointed else None
        view.artist.session(painter, option.rect, entry, back, act if pointed else None)


class SessionList(QListWidget):
    open_asked = Signal(str)
    go_to_asked = Signal(str)
    compact_asked = Signal(str)
    menu_asked = Signal(str, QPoint)
    rearranged = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.artist, self.hover = Artist(self.font()), Hover(self)
        self.entries: list[Entry] = []
        self.pointed: tuple[int, Act | None] = -1, None
        self._glance = Glance()
        self.setItemDelegate(_Delegate(self))
        self.setProperty("role", "bare")
        self.setAccessibleName("Live sessions, most urgent first")
        self.setAccessibleDescription("Enter goes to a session, O opens it, and C offers /compact.")
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hover.left.connect(lambda: self.show_glance(self._glance))

    @property
    def full_height(self) -> int:
        return sum(map(self._height, self.entries))

    def _height(self, entry: Entry) -> int:
        return self.artist.heading_height if isinstance(entry, Group) else self.artist.row_height

    def _session(self, number: int) -> Listed | None:
        entry = self.entries[number] if 0 <= number < len(self.entries) else None
        return entry if isinstance(entry, Listed) else None

    def show_glance(self, glance: Glance) -> None:
        """The selection stays with its session."""
        self._glance, wanted, current = glance, _entries(glance), self._session(self.currentRow())
        if self.hover.inside:
            wanted = in_place(self.entries, wanted, _key)
        self.setAutoScroll(False)
        while self.count() > len(wanted):
            self.takeItem(self.count() - 1)
        self.entries = wanted
        for number, entry in enumerate(wanted):
            item = self.item(number) or QListWidgetItem(self)
            item.setSizeHint(QSize(0, self._height(entry)))
            if isinstance(entry, Group):
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                item.setText(entry)
                item.setToolTip("")
            else:
                item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                item.setText(text := entry.description())
                item.setToolTip(as_tip(text))
        keys = list(map(_key, wanted))
        self.setCurrentRow(keys.index(_key(current)) if current and _key(current) in keys else 1)
        self.setAutoScroll(True)
        self.viewport().update()
        self.rearranged.emit()

    def start_at_top(self) -> None:
        self.setCurrentRow(1)  # the first is a heading
        self.scrollToTop()

    def _at(self, point: QPoint) -> tuple[int, Act | None]:
        index = self.indexAt(point)
        if (session := self._session(index.row())) is None:
            return -1, None
        buttons = self.artist.buttons(self.visualRect(index), session)
        return index.row(), next((act for act, box in buttons.items() if box.contains(point)), None)

    def _do(self, number: int, act: Act | None) -> None:
        if session := self._session(number):
            signals = {Act.GO_TO: self.go_to_asked, Act.COMPACT: self.compact_asked}
            (signals[act] if act else self.open_asked).emit(session.row.session_id)

    def _point(self, pointed: tuple[int, Act | None]) -> None:
        if pointed != self.pointed:
            self.pointed = pointed
            self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point(self._at(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point((-1, None))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        number, act = self._at(event.position().toPoint())
        if event.button() is Qt.MouseButton.LeftButton and number == self.currentRow():
            self._do(number, act)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() is QContextMenuEvent.Reason.Mouse
        if session := self._session(self._at(event.pos())[0] if by_mouse else self.currentRow()):
            self.menu_asked.emit(session.row.session_id, event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys: dict[int, Act | None] = {
            Qt.Key.Key_Return: Act.GO_TO,
            Qt.Key.Key_Enter: Act.GO_TO,
            Qt.Key.Key_C: Act.COMPACT,
            Qt.Key.Key_O: None,
        }
        if event.key() in keys:
            self._do(self.currentRow(), keys[event.key()])
        else:
            super().keyPressEvent(event)
