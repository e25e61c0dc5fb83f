"""Brings Brimful's own windows to the front, where the system makes that hard."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QWidget

from brimful.desktop.linux import on_wayland

_ANSWER_MS = 200  # within which the system has activated a window, if it is going to
_OWN_DOING = 2.0  # seconds for which a launch, or a click on a notification, explains an activation


def _app_has_focus() -> bool:
    """On Wayland, Qt misses a loss of focus that comes while it is busy, as when a window opens.

    With its own note cleared, it asks the Wayland plugin, which knows.
    """
    if (noted := QApplication.activeWindow()) is None:
        return False
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        QApplication.setActiveWindow(None)  # type: ignore[arg-type]
        has_focus = noted.isActiveWindow()
        QApplication.setActiveWindow(noted)
    return has_focus


@contextmanager
def raised(window: QWidget) -> Iterator[None]:
    """Wraps the call that presents a window.

    Wayland may refuse to activate a window that is already open, but it gives focus to a new one.
    """

    def show_anew() -> None:
        if window.isVisible() and not _app_has_focus():
            window.hide()
            window.show()

    was_open = window.isVisible()
    yield
    if was_open and on_wayland():
        QTimer.singleShot(_ANSWER_MS, window, show_anew)


class Reopening(QObject):
    """On macOS, opening a running app starts no second process. It only activates the first."""

    def __init__(self, application: QGuiApplication, reopen: Callable[[], object]) -> None:
        super().__init__(application)
        self._reopen, self._quiet_until = reopen, 0.0
        self.expect_activation()
        application.applicationStateChanged.connect(self._changed)

    def expect_activation(self) -> None:
        self._quiet_until = time.monotonic() + _OWN_DOING

    def _changed(self, state: Qt.ApplicationState) -> None:
        if state is Qt.ApplicationState.ApplicationActive:
            QTimer.singleShot(_ANSWER_MS, self, self._reopen_if_bare)

    def _reopen_if_bare(self) -> None:
        showing = any(window.isVisible() for window in QApplication.topLevelWidgets())
        if not showing and time.monotonic() > self._quiet_until:
            self._reopen()
