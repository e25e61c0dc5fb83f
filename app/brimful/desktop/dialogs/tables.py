"""The settings that are lists or tables: roots, limits and prices."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFileDialog, QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from brimful.desktop.dialogs.controls import Binder, Key, button, field, label


class Rows(QWidget):
    """A grid that is drawn anew when what it shows has changed."""

    def __init__(self) -> None:
        super().__init__()
        self._drawn: object = None
        self._body = QWidget()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.addWidget(self._body)

    def redraw(self, fill: Callable[[QGridLayout, Any], None], value: object) -> None:
        if value != self._drawn:
            self._drawn, old, self._body = value, self._body, QWidget()
            grid = QGridLayout(self._body)
            grid.setContentsMargins(0, 0, 0, 0)
            grid.setColumnStretch(0, 1)
            fill(grid, value)
            self.column.replaceWidget(old, self._body)
            old.hide()
            old.deleteLater()


class Roots(Rows):
    def __init__(self, binder: Binder) -> None:
        super().__init__()
        self.binder = binder
        self.key: Key = ("roots",)
        self.field = field("A folder that holds projects/")
        self.field.returnPressed.connect(self.add)
        row = QHBoxLayout()
        for widget in self.field, button("Browse…", self._browse), button("Add", self.add):
            row.addWidget(widget)
        self.column.addLayout(row)
        binder.watch(lambda: self.redraw(self._fill, binder.value(self.key)))

    def _fill(self, grid: QGridLayout, roots: Sequence[str]) -> None:
        for row, root in enumerate(roots):
            rest = {self.key: [other for other in roots if other != root]}
            grid.addWidget(label(root), row, 0)
            grid.addWidget(button("Remove", partial(self.binder.save, rest), "link"), row, 1)

    def _browse(self) -> None:
        self.field.setText(QFileDialog.getExistingDirectory(self, "A client's config folder"))
        self.add()

    def add(self) -> None:
        if root := self.field.text().strip().strip('"'):  # Windows copies paths in quotes
            self.binder.save({self.key: list(dict.fromkeys([*self.binder.value(self.key), root]))})
            self.field.clear()


class Table(Rows):
    """Named rows of numbers. Entering a name that is there replaces its row.

    `columns` gives each number's key and heading. A single column has no key of its own.
    """

    def __init__(
        self,
        binder: Binder,
        key: Key,
        heading: str,
        columns: Mapping[str, str],
        parse: Callable[[str], float | None],
        example: str,
    ) -> None:
        super().__init__()
        self.binder, self.key = binder, key
        self._columns, self._parse, self._example = columns, parse, example
        self._width = 130 if len(columns) == 1 else 76
        self.name = field(heading)
        self.fields = [field(text) for text in columns.values()]
        row = QHBoxLayout()
        row.addWidget(self.name)
        for each in self.fields:
            each.setFixedWidth(self._width)
            each.returnPressed.connect(self.add)
            row.addWidget(each)
        row.addWidget(add := button("Set", self.add))
        add.setFixedWidth(64)
        self.column.addLayout(row)
        binder.watch(lambda: self.redraw(self._fill, binder.value(self.key)))

    def _fill(self, grid: QGridLayout, table: Mapping[str, Any]) -> None:
        for column, heading in enumerate(self._columns.values() if table else (), 1):
            grid.addWidget(label(heading, "caption"), 0, column)
            grid.setColumnMinimumWidth(column, self._width)
        for row, (name, entry) in enumerate(table.items(), 1):
            grid.addWidget(label(name), row, 0)
            for column, key in enumerate(self._columns, 1):
                value = getattr(entry, key) if key else entry
                grid.addWidget(label("—" if value is None else f"{value:,}"), row, column)
            remove = button("Remove", partial(self.binder.save, {(*self.key, name): None}), "link")
            remove.setFixedWidth(64)
            grid.addWidget(remove, row, len(self._columns) + 1)

    def start(self, name: str) -> None:
        """Get ready for the user to type the numbers for `name`."""
        self.name.setText(name)
        self.name.setCursorPosition(0)
        for each in self.fields:
            each.clear()
        (self.fields[0] if name else self.name).setFocus()

    def add(self) -> None:
        name = self.name.text().strip()
        typed = {key: f.text().strip() for key, f in zip(self._columns, self.fields, strict=True)}
        values = {key: self._parse(text) for key, text in typed.items() if text}
        if not name or not values or None in values.values():
            self.binder.refuse(
                f"{'.'.join(self.key)}: give a name, and a number such as {self._example}"
            )
            return
        self.binder.save({(*self.key, name): values.get("", values)})
        for each in self.name, *self.fields:
            each.clear()
