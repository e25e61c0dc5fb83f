"""Scrolls through any number of rows, whose heights are known only once they come near."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFocusEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

_GUESS = 36  # the height of a row that has not been measured
_BEYOND = 200  # pixels above and below the screen that are made ready too
_STEP = 24
Index = QModelIndex | QPersistentModelIndex


class _Keys(QAbstractListModel):
    """Qt uses this for the current row and for screen readers. The view does its own painting."""

    def __init__(self, say: Callable[[int, int], str | None]) -> None:
        super().__init__()
        self.keys: list[int] = []
        self._say = say

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.keys)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return self._say(self.keys[index.row()], role) if index.isValid() else None

    def replace(self, keys: list[int]) -> None:
        had = len(self.keys)
        if keys[:had] != self.keys:
            self.beginResetModel()
            self.keys = keys
            self.endResetModel()
        elif len(keys) > had:
            self.beginInsertRows(QModelIndex(), had, len(keys) - 1)
            self.keys = keys
            self.endInsertRows()


class Scroller(QTableView):
    """Rows have rising keys. One row is the anchor: it stays where it is while others change."""

    def __init__(self) -> None:
        super().__init__()
        self._model = _Keys(self.say)
        self._anchor = 0, 0  # its key, and how far below the top of the screen it starts
        self._near: list[int] = []
        self._settling = False
        self.following = False  # the end stays in sight as rows are added
        self.setModel(self._model)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        heights = self.verticalHeader()
        heights.hide()
        heights.setMinimumSectionSize(1)
        heights.setDefaultSectionSize(_GUESS)
        heights.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAutoScroll(False)
        self.setTabKeyNavigation(False)
        self.verticalScrollBar().setSingleStep(_STEP)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)

    def say(self, key: int, role: int) -> str | None:
        """A row's text for one of Qt's item roles."""
        raise NotImplementedError

    def measure(self, key: int) -> int:
        raise NotImplementedError

    def is_complete(self, key: int) -> bool:
        """Whether a row has its final height."""
        return True

    def settled(self, near: list[int]) -> None:
        """These rows are now on or near the screen."""

    @property
    def keys(self) -> list[int]:
        return self._model.keys

    @property
    def current(self) -> int | None:
        index = self.currentIndex()
        return self.keys[index.row()] if index.isValid() else None

    def row_of(self, key: int) -> int:
        """The row with this key, or the one before where it would be."""
        return max(0, bisect_left(self.keys, key + 1) - 1)

    def top_of(self, key: int) -> int:
        return self.rowViewportPosition(self.row_of(key))

    def in_sight(self) -> list[int]:
        last = self.rowAt(self.viewport().height() - 1)
        return self.keys[max(0, self.rowAt(0)) : None if last < 0 else last + 1]

    def show_keys(self, keys: list[int]) -> None:
        current, self._settling = self.current, True
        self._model.replace(keys)
        if keys and current is not None and current != self.current:
            self.make_current(current)
        self._settling = False
        if not keys:
            self._anchor = 0, 0
        self.settle()

    def hold(self, key: int, top: int | None = None) -> None:
        """Keep a row where it is, or put it `top` pixels down, from the next `settle` on."""
        self._anchor = key, self.top_of(key) if top is None else top
        self.following = False

    def make_current(self, key: int) -> None:
        self.setCurrentIndex(self._model.index(self.row_of(key)))

    def choose(self, key: int) -> None:
        """Make a row current, and scroll no further than it takes to show it."""
        row, room = self.row_of(key), self.viewport().height()
        key = self.keys[row]
        top = max(0, min(self.top_of(key), room - self.measure(key)))
        self.make_current(key)
        self.hold(key, top)
        self.settle()
        self.following = row == len(self.keys) - 1 and self._at_end()

    def follow(self) -> None:
        self.following = True
        self.settle()

    def _at_end(self) -> bool:
        return self.verticalScrollBar().value() == self.verticalScrollBar().maximum()

    def _scrolled(self) -> None:
        if not self._settling and (sight := self.in_sight()):
            # A row that was measured already, so that those scrolling in do not push it about.
            known = [key for key in sight if key in self._near] or sight
            self.hold(next((key for key in known if self.top_of(key) >= 0), known[0]))
            self.following = self._at_end()
            self.settle()

    def _fit(self, row: int) -> int:
        self._near.append(key := self.keys[row])
        if (height := self.measure(key)) != self.rowHeight(row):
            self.setRowHeight(row, height)
        return height

    def _fit_around(self, row: int, top: int) -> None:
        room, bottom = self.viewport().height(), top
        above = below = row
        while below < len(self.keys) and (below == row or bottom < room + _BEYOND):
            bottom += self._fit(below)
            below += 1
        top += max(0, room - bottom)  # the end never scrolls higher than the foot of the screen
        while above > 0 and top > -_BEYOND:
            above -= 1
            top -= self._fit(above)
        bottom = max(bottom, room) - max(0, top)  # nor the start lower than its head
        while below < len(self.keys) and bottom < room + _BEYOND:
            bottom += self._fit(below)
            below += 1

    def settle(self) -> None:
        """Measure the rows around the anchor, and put the anchor back in its place."""
        if self._settling:
            return
        self._settling, self._near = True, []
        try:
            if self.keys:
                key, top = (self.keys[-1], 0) if self.following else self._anchor
                row, bar = self.row_of(key), self.verticalScrollBar()
                if self.following:
                    top = self.viewport().height() - self.measure(key)
                elif self.keys[row] != key:  # the anchor has been folded away
                    top = 0
                self._fit_around(row, top)
                self.updateGeometries()
                place = self.verticalHeader().sectionPosition(row) - top
                bar.setValue(bar.maximum() if self.following else place)
                # Near the end there may be no room to scroll that far, until the text has come.
                if self.following or self.is_complete(self.keys[row]):
                    self._anchor = self.keys[row], self.rowViewportPosition(row)
        finally:
            self._settling = False
        self.settled(self._near)
        self.viewport().update()

    def updateGeometries(self) -> None:
        """Qt may move the scroll bar here, which is not the user scrolling."""
        settling, self._settling = self._settling, True
        super().updateGeometries()
        self._settling = settling

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt would make the very first row current, wherever the user is reading."""
        if self.current is None and (sight := self.in_sight()):
            self.make_current(sight[-1] if self.following else sight[0])
        super().focusInEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.settle()
