"""Desktop notifications, and whether each was shown.

On Linux they go straight to the daemon. Qt's own way needs a tray, hides the pie, and never says
that it failed.
"""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, QProcess, Signal
from PySide6.QtWidgets import QSystemTrayIcon

from brimful.desktop import pie
from brimful.desktop.daemon import Answer, Click, Daemon, Notification

__all__ = ["Click", "Notification", "Notifier"]
log = logging.getLogger(__name__)
_CLICKABLE = 8 * 3600  # seconds for which a notification is taken to stay in the system's list
# The texts are arguments, so nothing in them can be read as AppleScript.
_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


class Notifier(QObject):
    clicked = Signal(object, object)  # an Action, and a session's id or None

    def __init__(self, tray: QSystemTrayIcon) -> None:
        super().__init__()
        self._tray = tray
        self._daemon: Daemon | None = None
        self._balloons: dict[str | None, tuple[float, Click]] = {}  # the latest of each session
        tray.messageClicked.connect(self._balloon_clicked)

    def notify(self, notification: Notification, answer: Answer = lambda shown: None) -> None:
        if sys.platform == "linux":
            self._through_daemon(notification, partial(self._answered, notification, answer))
        elif sys.platform == "darwin" and not getattr(sys, "frozen", False):
            self._through_script(notification, answer)
        else:
            answer(self._through_tray(notification))

    def _through_daemon(self, notification: Notification, answer: Answer) -> None:
        for _ in range(2):  # the bus may have been restarted
            try:
                self._connected().send(notification, answer)
                return
            except (OSError, KeyError, ValueError, RuntimeError) as error:
                if not notification.retry:
                    log.warning("No notification service: %s", type(error).__name__)
                self.close()
        answer(False)

    def _answered(self, notification: Notification, answer: Answer, shown: bool) -> None:
        # Some trays can draw a balloon, and others pass it to the missing daemon. Qt does not say
        # which, so a balloon is tried once and does not count as shown.
        if not (shown or notification.retry):
            self._through_tray(notification)
        answer(shown)

    def _through_script(self, notification: Notification, answer: Answer) -> None:
        """macOS drops the notifications of a Python that is not an app bundle."""
        process = QProcess(self)

        def ended() -> None:
            started = process.error() != QProcess.ProcessError.FailedToStart
            answer(started and process.exitCode() == 0)
            process.deleteLater()

        def failed(error: QProcess.ProcessError) -> None:
            if error is QProcess.ProcessError.FailedToStart:  # any other is followed by an end
                ended()

        process.finished.connect(ended)
        process.errorOccurred.connect(failed)
        process.start("osascript", ["-e", _SCRIPT, "--", notification.title, notification.body])

    def _through_tray(self, notification: Notification) -> bool:
        if able := self._tray.isSystemTrayAvailable() and self._tray.supportsMessages():
            self._balloons[notification.session_id] = time.time(), notification.actions[0]
            icon = pie.icon(notification.look) if notification.look else self._tray.icon()
            self._tray.showMessage(notification.title, notification.body, icon)
        return able

    def _balloon_clicked(self) -> None:
        """Qt does not say which one. If they are of several sessions, the panel shows them all."""
        since = time.time() - _CLICKABLE
        recent = [(action, id) for id, (at, action) in self._balloons.items() if at > since]
        self.clicked.emit(*(recent[0] if len(recent) == 1 else (Click.PANEL, None)))

    def is_open(self, tag: str) -> bool:
        """Whether a notification with this tag is known to be on screen."""
        return bool(self._daemon and self._daemon.is_open(tag))

    def withdraw(self, unwanted: Callable[[Notification], bool]) -> None:
        """Only Linux's can be withdrawn."""
        if self._daemon:
            with suppress(OSError):
                self._daemon.withdraw(unwanted)

    def _connected(self) -> Daemon:
        if self._daemon is None:
            self._daemon = Daemon()
            self._daemon.clicked.connect(self.clicked)
        return self._daemon

    def close(self) -> None:
        if daemon := self._daemon:
            self._daemon = None
            daemon.close()
