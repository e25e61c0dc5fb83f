"""The switch for the Claude Code integration, which explains each change before it is made."""

from functools import partial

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
from brimful.services.embedded import integration
from brimful.services.embedded.integration import Change
from brimful.services.monitor.loop import Monitor

_WIDTH = 560


class Confirmation(QDialog):
    def __init__(self, change: Change, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Change Claude Code's settings?")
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


def _is_installed(monitor: Monitor) -> bool:
    return integration.is_installed(next(iter(integration.targets(monitor.workspace))))


def _plan(install: bool, monitor: Monitor) -> Change:
    plan = integration.plan_install if install else integration.plan_uninstall
    return plan(next(iter(integration.targets(monitor.workspace))))


class IntegrationSwitch(QCheckBox):
    def __init__(self, binder: Binder) -> None:
        super().__init__("Add Brimful's status line and hooks to Claude Code")
        self._binder, self._ask = binder, binder.worker.ask
        self.clicked.connect(
            lambda: self._ask(partial(_plan, self.isChecked()), self._confirm, failed=self._fail)
        )
        self.refresh()

    def refresh(self) -> None:
        self._ask(_is_installed, self.setChecked)

    def _confirm(self, change: Change) -> None:
        if not change.diff:
            self.refresh()
            return

        def apply() -> None:
            self._ask(
                lambda _: integration.apply(change), lambda _: self.refresh(), failed=self._fail
            )

        dialog = Confirmation(change, self)
        dialog.accepted.connect(apply)
        dialog.rejected.connect(self.refresh)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _fail(self, message: str) -> None:
        self._binder.refuse(message)
        self.refresh()
