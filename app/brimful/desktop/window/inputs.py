"""Controls that choose and filter."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QLineEdit,
    QWidget,
)

from brimful.desktop.window.widgets import Button, fill, row

T = TypeVar("T")


class Options(QWidget, Generic[T]):
    """A few options side by side, one of them chosen."""

    changed = Signal()

    def __init__(self, name: str, options: Mapping[T, str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.buttons = {value: Button(text, role="segment") for value, text in options.items()}
        self._group = QButtonGroup(self)
        for number, button in enumerate(self.buttons.values()):
            button.setCheckable(True)
            button.setChecked(not number)
            button.setAccessibleName(f"{name}: {button.text()}")
            self._group.addButton(button, number)
        self._group.idToggled.connect(lambda _, on: self.changed.emit() if on else None)
        fill(self, row(*self.buttons.values(), gap=0))

    @property
    def value(self) -> T:
        return list(self.buttons)[self._group.checkedId()]

    def choose(self, value: T) -> None:
        self.buttons[value].setChecked(True)


class Picker(QComboBox):
    """A drop-down list by key, whose first entry, with the key "", stands for all."""

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        super().__init__(maxVisibleItems=18, minimumContentsLength=10)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setIconSize(QSize(0, 0))
        self._options: Mapping[str, str] = {}
        self.offer(options)

    def offer(self, options: Mapping[str, str]) -> None:
        if options != self._options:
            key, self._options = self.key, options
            self.clear()
            for each, text in options.items():
                self.addItem(text, str(each))
            self.choose(key)
            self.view().setMinimumWidth(min(420, self.view().sizeHintForColumn(0) + 24))

    @property
    def key(self) -> str:
        return str(self.currentData() or "")

    def choose(self, key: str) -> None:
        self.setCurrentIndex(max(0, self.findData(str(key))))


def search_box(name: str) -> QLineEdit:
    box = QLineEdit(placeholderText=name, clearButtonEnabled=True)
    box.setAccessibleName(name)
    return box
