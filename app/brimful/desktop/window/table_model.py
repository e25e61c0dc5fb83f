"""The item model behind every table: rows of any type, and columns that say how to show them."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from brimful.desktop.pie import Look
from brimful.desktop.window.widgets import as_tip

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
# Looking an enum up costs more than the rest of `data`.
_TEXT = (Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.AccessibleTextRole.value)
_TIP, _ALIGN = Qt.ItemDataRole.ToolTipRole.value, Qt.ItemDataRole.TextAlignmentRole.value
_HORIZONTAL = Qt.Orientation.Horizontal
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_CACHED = 4_000


class Cell(NamedTuple):
    text: str
    hover: str = ""
    note: str = ""  # follows the text, muted
    tone: str = "text"  # one of the theme's colours
    swatch: str | None = None
    pie: Look | None = None
    bar: tuple[float, str] | None = None  # a share of the width, and its colour
    stack: Sequence[tuple[int, str]] = ()  # sizes and colours that share the whole width
    indent: int = 0


class Column(NamedTuple, Generic[T]):
    title: str
    cell: Callable[[T], Cell | str]
    sort: Callable[[T], Any] | None = None
    width: int = -1  # in digits, or below zero, a share of what is left
    right: bool = False
    hover: str = ""


class TableModel(QAbstractTableModel, Generic[T]):
    """Cells are made only when they are looked at, since redacting a preview takes time."""

    def __init__(
        self, columns: Sequence[Column[T]], parent: QObject, selectable: Callable[[T], bool]
    ) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: Sequence[T] = ()
        self._selectable = selectable
        self._cells: dict[tuple[int, int], Cell] = {}

    def replace(self, rows: Sequence[T]) -> None:
        """Rows come and go at the end, and the rest change in place: a reset loses the view."""
        old, new = len(self.rows), len(rows)
        if new > old:
            self.beginInsertRows(_ROOT, old, new - 1)
            self.rows = [*self.rows, *rows[old:]]
            self.endInsertRows()
        elif new < old:
            self.beginRemoveRows(_ROOT, new, old - 1)
            self.rows = self.rows[:new]
            self.endRemoveRows()
        self.rows, self._cells = rows, {}
        if same := min(old, new):
            self.dataChanged.emit(self.index(0, 0), self.index(same - 1, len(self.columns) - 1))

    def cell(self, row: int, column: int) -> Cell:
        if (cell := self._cells.get((row, column))) is None:
            if len(self._cells) > _CACHED:
                self._cells.clear()
            made = self.columns[column].cell(self.rows[row])
            cell = self._cells[row, column] = Cell(made) if isinstance(made, str) else made
        return cell

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        usable = 0 <= index.row() < len(self.rows) and self._selectable(self.rows[index.row()])
        return _FLAGS if usable else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = _TEXT[0]) -> Any:
        if (role not in _TEXT and role != _TIP) or not index.isValid():
            return None
        cell = self.cell(index.row(), index.column())
        text = f"{cell.text} {cell.note}".strip()
        if role != _TIP:
            return text
        return as_tip(cell.hover or ("" if self.columns[index.column()].right else text))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT[0]) -> Any:
        if orientation is not _HORIZONTAL or not 0 <= section < len(self.columns):
            return None
        column = self.columns[section]
        if role == _ALIGN:
            return RIGHT if column.right else LEFT
        return column.title if role in _TEXT else as_tip(column.hover) if role == _TIP else None
