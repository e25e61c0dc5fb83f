"""Controls that each stand for one key of the settings file, and save as soon as they change."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QGridLayout,
    QLabel,
    QLineEdit,
    QWidget,
)

from brimful.desktop.window.widgets import Button, Label
from brimful.desktop.worker import Worker
from brimful.services.monitor.loop import Monitor
from brimful.settings import Settings, save

Key = tuple[str, ...]


def label(text: str = "", role: str = "") -> QLabel:
    return Label(text, role, wrap=True)


def field(name: str) -> QLineEdit:
    widget = QLineEdit(placeholderText=name)
    widget.setAccessibleName(name)
    return widget


def button(text: str, clicked: Callable[[], object], role: str = "") -> Button:
    widget = Button(text, clicked, role)
    widget.setAutoDefault(False)  # Enter belongs to the field that is being typed in
    return widget


def _store(changes: Mapping[Key, Any], monitor: Monitor) -> Settings:
    saved = save(changes)
    monitor.reload_settings()
    return saved


class Binder(QObject):
    """Makes controls, and keeps them true to the file, whoever changes it."""

    problem = Signal(str)  # empty once a change has been saved

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.worker, self.settings = worker, worker.glance.settings
        self._shows: list[Callable[[], object]] = []
        worker.glanced.connect(self._glanced)

    def _glanced(self) -> None:
        if self.worker.glance.settings != self.settings:
            self._show(self.worker.glance.settings)

    def _show(self, settings: Settings) -> None:
        self.settings = settings
        for show in self._shows:
            show()

    def value(self, key: Key) -> Any:
        return reduce(getattr, key, self.settings)

    def watch(self, show: Callable[[], object]) -> None:
        self._shows.append(show)
        show()

    def save(self, changes: Mapping[Key, Any]) -> None:
        self.worker.ask(partial(_store, changes), self._saved, failed=self.refuse)

    def _saved(self, settings: Settings) -> None:
        self.problem.emit("")
        self._show(settings)

    def refuse(self, message: str) -> None:
        """Say why, and put the controls back."""
        self.problem.emit(message)
        self._show(self.settings)

    def check(self, text: str, key: str) -> QCheckBox:
        box, path = QCheckBox(text), tuple(key.split("."))
        box.clicked.connect(lambda: self.save({path: box.isChecked()}))
        self.watch(lambda: box.setChecked(self.value(path)))
        return box

    def number(
        self, key: str, suffix: str, most: float, decimals: int = 0, step: float = 1
    ) -> QDoubleSpinBox:
        path = tuple(key.split("."))
        box = QDoubleSpinBox(decimals=decimals, maximum=most, singleStep=step, suffix=suffix)
        box.setKeyboardTracking(False)
        box.setGroupSeparatorShown(True)
        box.setToolTip(key)
        box.setFixedWidth(170)

        def changed(value: float) -> None:
            if value != min(self.value(path), most):
                self.save({path: value if decimals else int(value)})

        self.watch(lambda: box.setValue(self.value(path)))
        box.valueChanged.connect(changed)
        return box

    def choice(self, key: str, options: Sequence[str]) -> QComboBox:
        box, path = QComboBox(), tuple(key.split("."))
        box.addItems([option.capitalize() for option in options])
        box.setFixedWidth(170)
        box.activated.connect(lambda index: self.save({path: options[index]}))
        self.watch(lambda: box.setCurrentIndex(options.index(self.value(path))))
        return box

    def members(self, key: str, options: Sequence[str], inverted: bool = False) -> QWidget:
        """A box for each option, ticked if the list holds it or, `inverted`, if it does not."""
        group, path = QWidget(), tuple(key.split("."))
        grid = QGridLayout(group)
        grid.setContentsMargins(0, 0, 0, 0)

        def toggle(option: str) -> None:
            held = list(self.value(path))  # in the user's own order
            self.save(
                {path: [o for o in held if o != option] if option in held else [*held, option]}
            )

        def show(box: QCheckBox, option: str) -> None:
            box.setChecked((option in self.value(path)) != inverted)

        for number, option in enumerate(options):
            grid.addWidget(
                box := QCheckBox(option.replace("_", " ").capitalize()), *divmod(number, 3)
            )
            box.clicked.connect(lambda _=False, option=option: toggle(option))
            self.watch(partial(show, box, option))
        return group
