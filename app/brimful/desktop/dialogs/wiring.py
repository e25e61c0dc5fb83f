"""A switch for each client's integration, which explains a change before it is made."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QLayout,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from brimful.desktop.dialogs.controls import Binder, button, label
from brimful.desktop.window.widgets import row
from brimful.model.wiring import Feature
from brimful.services.embedded import integration
from brimful.services.embedded.integration import Rewiring
from brimful.services.monitor.loop import Monitor

_WIDTH = 560


class Explained(Protocol):
    """A change to one of the user's files, ready to be shown."""

    @property
    def summary(self) -> Sequence[str]: ...
    @property
    def notes(self) -> Sequence[str]: ...
    @property
    def diff(self) -> str: ...


class Confirmation(QDialog):
    def __init__(self, change: Explained, parent: QWidget) -> None:
        super().__init__(parent)
        self.diff = QPlainTextEdit(change.diff, readOnly=True, tabChangesFocus=True)
        self.diff.setAccessibleName("The changes")
        self.diff.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.diff.setMinimumHeight(260)
        self.diff.hide()
        self.toggle = button("Show changes", self._toggle, "link")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Make this change", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.setContentsMargins(20, 18, 20, 16)
        column.setSpacing(10)
        column.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)  # it grows with the diff
        for text in *change.summary, *change.notes:
            column.addWidget(paragraph := label(text.replace("`", "")))
            paragraph.setFixedWidth(_WIDTH)
        column.addWidget(self.diff)
        column.addLayout(row(self.toggle, None, buttons))

    def _toggle(self) -> None:
        showing = self.diff.isHidden()
        self.diff.setVisible(showing)
        self.toggle.say("Hide changes" if showing else "Show changes")


class _Target(NamedTuple):
    root: Path
    offer: str
    installed: bool
    has_status_line: bool


def _targets(monitor: Monitor) -> list[_Target]:
    return [
        _Target(
            root=root,
            offer=f"Add Brimful's {integration.features(client)} to {client.words.product}",
            installed=integration.is_installed(root),
            has_status_line=Feature.STATUS_LINE in client.installer().FEATURES,
        )
        for root, client in integration.targets(monitor.workspace).items()
    ]


class IntegrationSwitches(QWidget):
    """One check box for each client that is present."""

    status_line_offered = Signal(bool)  # whether any of them has a status line

    def __init__(self, binder: Binder) -> None:
        super().__init__()
        self._binder, self._ask = binder, binder.worker.ask
        self.boxes: dict[Path, QCheckBox] = {}
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(8)
        self.refresh()

    def refresh(self) -> None:
        self._ask(_targets, self._show)

    def _show(self, targets: list[_Target]) -> None:
        for root in self.boxes.keys() - {target.root for target in targets}:
            self.boxes.pop(root).deleteLater()
        for root, offer, installed, _ in targets:
            if root not in self.boxes:
                self.boxes[root] = box = QCheckBox(offer)
                box.clicked.connect(lambda checked, root=root: self._plan(root, checked))
                self._column.addWidget(box)
            self.boxes[root].setChecked(installed)
        self.status_line_offered.emit(any(target.has_status_line for target in targets))

    def _plan(self, root: Path, install: bool) -> None:
        plan = integration.plan_install if install else integration.plan_uninstall
        self._ask(lambda _: plan(root), self._confirm, failed=self._fail)

    def _confirm(self, change: Rewiring) -> None:
        if not change.diff:
            self.refresh()
            return

        def apply() -> None:
            self._ask(
                lambda _: integration.apply(change), lambda _: self.refresh(), failed=self._fail
            )

        dialog = Confirmation(change, self)
        dialog.setWindowTitle(f"Change {change.product}'s settings?")
        dialog.accepted.connect(apply)
        dialog.rejected.connect(self.refresh)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _fail(self, message: str) -> None:
        self._binder.refuse(message)
        self.refresh()
