"""Keeps the rows of a list from moving under the pointer."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

T = TypeVar("T")


def in_place(shown: Sequence[T], wanted: Sequence[T], key: Callable[[T], Hashable]) -> list[T]:
    """The wanted rows, if no shown row would move. Otherwise the shown ones, up to date."""
    fresh = {key(row): row for row in wanted}
    if list(fresh)[: len(shown)] == list(map(key, shown)):
        return list(wanted)
    return [fresh.get(key(row), row) for row in shown]


class Hover(QObject):
    """Whether the pointer is over a widget."""

    left = Signal()

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.inside = False
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Enter:
            self.inside = True
        elif event.type() in (QEvent.Type.Leave, QEvent.Type.Hide) and self.inside:
            self.inside = False
            self.left.emit()
        return False
