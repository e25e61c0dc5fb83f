"""A table that sorts for itself, and keeps its selection and scroll position as its rows change."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QApplication,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QTableView,
)

from brimful.desktop import pie, theme
from brimful.desktop.window.table_model import LEFT, RIGHT, Column, Index, TableModel

T = TypeVar("T")
SELECTED, FOCUSED = QStyle.StateFlag.State_Selected.value, QStyle.StateFlag.State_HasFocus.value
_LEFT, _RIGHT = LEFT.value, RIGHT.value
_ELIDE = Qt.TextElideMode.ElideRight
_PAD, _MARK, _INDENT, _LEAST = 8, 14, 18, 70


def write(painter: QPainter, box: QRect, text: str, tone: str, right: bool = False) -> int:
    """Draw one line of plain text, cut to fit, and say how wide it came out."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, _ELIDE, box.width())
    painter.setPen(QColor(getattr(theme.colours(), tone)))
    painter.drawText(box, _RIGHT if right else _LEFT, text)
    return metrics.horizontalAdvance(text)


def swatch(painter: QPainter, box: QRectF, colour: str, radius: float = 2.5) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)


class _Cells(QStyledItemDelegate):
    """Paints a cell in one call. Qt's own delegate would ask the model seven times for each."""

    def __init__(self, model: TableModel[Any]) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        number, box, state = index.column(), option.rect, option.state.value
        cell, colours = self._model.cell(index.row(), number), theme.colours()
        if state & SELECTED:
            painter.fillRect(box, QColor(colours.selected))
        if state & FOCUSED:
            painter.fillRect(0, box.top(), 2, box.height(), QColor(colours.accent))
        box, middle = box.adjusted(_PAD + cell.indent * _INDENT, 0, -_PAD, 0), box.center().y() + 1
        if cell.swatch:
            swatch(painter, QRectF(box.left(), middle - 5, 9, 9), cell.swatch)
            box.setLeft(box.left() + 16)
        if cell.pie:
            pie.paint(painter, QRectF(box.left(), middle - 7, _MARK, _MARK), cell.pie, marks=False)
            box.setLeft(box.left() + _MARK + 7)
        if cell.bar:
            room = box.width() - painter.fontMetrics().horizontalAdvance("100% ")
            share, colour = cell.bar
            swatch(painter, QRectF(box.left(), middle - 3, room, 5), colours.line)
            swatch(painter, QRectF(box.left(), middle - 3, max(2, room * min(share, 1)), 5), colour)
        left, whole = float(box.left()), sum(size for size, _ in cell.stack)
        for size, colour in cell.stack:
            swatch(painter, QRectF(left, middle - 6, box.width() * size / whole, 12), colour, 0)
            left += box.width() * size / whole
        used = write(painter, box, cell.text, cell.tone, self._model.columns[number].right)
        if cell.note and box.width() - used > 28:
            write(painter, box.adjusted(used + _PAD, 0, 0, 0), cell.note, "muted")


class Table(QTableView, Generic[T]):
    """`key` tells which row is which from one update to the next."""

    picked = Signal()  # the user changed the selection
    opened = Signal(object)  # by Enter or a double click; in a table of `links`, by one click

    def __init__(
        self,
        name: str,
        columns: Sequence[Column[T]],
        key: Callable[[T], Hashable],
        links: bool = False,
        delegate: Callable[[TableModel[Any]], QAbstractItemDelegate] = _Cells,
        selectable: Callable[[T], bool] = lambda _: True,
    ) -> None:
        super().__init__()
        self.source, self._key = TableModel(columns, self, selectable), key
        self._given: Sequence[T] = ()
        self._order: tuple[int, bool] | None = None  # the column, and whether it descends
        self._updating = False
        self.empty = ""
        self.setModel(self.source)
        self.setItemDelegate(delegate(self.source))
        self.setAccessibleName(name)
        self.setProperty("role", "bare")
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sectionClicked.connect(self.sort_by)
        # A header that shares the selection looks through every row each time it is painted.
        header.setSelectionModel(QItemSelectionModel(self.source, self))
        (self.clicked if links else self.doubleClicked).connect(self._open)
        if links:
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.selectionModel().selectionChanged.connect(self._selection_changed)

    @property
    def rows(self) -> Sequence[T]:
        return self.source.rows

    @property
    def selection(self) -> list[T]:
        chosen = self.selectionModel().selection()
        spans = map(chosen.at, range(chosen.count()))
        return [self.rows[n] for span in spans for n in range(span.top(), span.bottom() + 1)]

    @property
    def current(self) -> T | None:
        return next(iter(self.selection), None)

    def show_rows(self, rows: Sequence[T], empty: str | None = None, top: bool = False) -> None:
        """The first row in sight stays there, unless the table is at its top or is sent there."""
        self._given, self.empty = rows, self.empty if empty is None else empty
        if self._order and (sort := self.source.columns[self._order[0]].sort):
            rows = sorted(rows, key=sort, reverse=self._order[1])
        bar = self.verticalScrollBar()
        first = self.rowAt(0) if bar.value() and not top else -1
        anchor = (
            (self._key(self.rows[first]), self.rowViewportPosition(first)) if first >= 0 else None
        )
        chosen, current = [self._key(row) for row in self.selection], self.currentIndex().row()
        wanted = [*chosen, *([anchor[0]] if anchor else [])]
        self._updating = True
        self.setAutoScroll(False)
        self.source.replace(rows)
        self.shape_rows()
        places = self._places(wanted, (first, current))
        self._select([places[key] for key in chosen if key in places])
        self.updateGeometries()
        if anchor and anchor[0] in places:
            bar.setValue(self.verticalHeader().sectionPosition(places[anchor[0]]) - anchor[1])
        elif top:
            bar.setValue(0)
        self.setAutoScroll(True)
        self._updating = False
        self.viewport().update()

    def shape_rows(self) -> None:
        """For a table whose rows differ in height."""

    def _places(self, keys: Sequence[Hashable], likely: Sequence[int] = ()) -> dict[Hashable, int]:
        rows, key, wanted = self.rows, self._key, set(keys)
        places = {key(rows[n]): n for n in likely if 0 <= n < len(rows)}
        if wanted <= places.keys():
            return places
        return {each: n for n, each in enumerate(map(key, rows)) if each in wanted}

    def _select(self, numbers: Sequence[int]) -> None:
        model, flag, selection = (
            self.selectionModel(),
            QItemSelectionModel.SelectionFlag,
            QItemSelection(),
        )
        for n in numbers:
            selection.select(self.source.index(n, 0), self.source.index(n, 0))
        if numbers and self.currentIndex().row() not in numbers:
            model.setCurrentIndex(self.source.index(numbers[0], 0), flag.NoUpdate)
        model.select(selection, flag.ClearAndSelect | flag.Rows)

    def choose(self, key: Hashable | None) -> None:
        """Select a row and bring it into sight, without saying that the user picked it."""
        self._updating = True
        place = self._places([key]).get(key)
        self._select([] if place is None else [place])
        if place is not None:
            self.scrollTo(self.source.index(place, 0))
        self._updating = False

    def sort_by(self, number: int) -> None:
        """Figures start with the largest, and a second time turns the order round."""
        column = self.source.columns[number]
        if column.sort:
            again = self._order and self._order[0] == number
            self._order = number, not self._order[1] if self._order and again else column.right
            self.show_rows(self._given, top=True)
        shown, descends = self._order or (-1, False)
        self.horizontalHeader().setSortIndicator(shown, Qt.SortOrder(int(descends)))

    def _selection_changed(self) -> None:
        if not self._updating:
            self.picked.emit()

    def _open(self, index: Index) -> None:
        if index.flags() & Qt.ItemFlag.ItemIsEnabled:
            self.opened.emit(self.rows[index.row()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, columns = event.key(), range(len(self.source.columns))
        control = event.modifiers() == Qt.KeyboardModifier.ControlModifier
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open(self.currentIndex())
        elif control and key == Qt.Key.Key_C and (n := self.currentIndex().row()) >= 0:
            QApplication.clipboard().setText(
                "\t".join(self.source.cell(n, c).text for c in columns)
            )
        elif event.modifiers() == Qt.KeyboardModifier.AltModifier and key - Qt.Key.Key_1 in columns:
            self.sort_by(key - Qt.Key.Key_1)
        else:
            super().keyPressEvent(event)

    def show_columns(self, count: int) -> None:
        for number in range(len(self.source.columns)):
            self.setColumnHidden(number, number >= count)
        self._fit_columns()

    def _fit_columns(self) -> None:
        digit = self.fontMetrics().horizontalAdvance("0")
        columns = [c for n, c in enumerate(self.source.columns) if not self.isColumnHidden(n)]
        widths = [c.width * digit + 2 * _PAD if c.width > 0 else c.width for c in columns]
        spare = self.viewport().width() - sum(width for width in widths if width > 0)
        shares = sum(width for width in widths if width < 0)
        for number, width in enumerate(widths):
            self.setColumnWidth(
                number, width if width > 0 else max(spare * width // shares, _LEAST)
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colours().muted))
                flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
                painter.drawText(self.viewport().rect().adjusted(20, 0, -20, 0), flags, self.empty)
