"""Puts the desktop app together: the worker, the tray, notifications and, on demand, the window."""

import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSocketNotifier, QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from brimful import __version__, logs
from brimful.analysis.alerts import Alert, level_alert
from brimful.cases import follower
from brimful.desktop.instance import Instance
from brimful.desktop.notifier import Notifier
from brimful.desktop.tray import Tray
from brimful.desktop.worker import Worker

if TYPE_CHECKING:
    from brimful.desktop.window.main import MainWindow

log = logging.getLogger(__name__)
_TRAY_WAIT_MS = 8_000  # at login the panel may start after us


class App(QObject):
    def __init__(self, worker: Worker, demo: bool = False) -> None:
        super().__init__()
        self.worker, self.demo = worker, demo
        self.tray = tray = Tray(demo)
        self.notifier = Notifier(tray)
        self.window: MainWindow | None = None
        self._held: dict[str, Alert] = {}  # each session's latest warning during a snooze
        self._snooze = QTimer(self, singleShot=True)
        self._snooze.timeout.connect(lambda: self.snooze(0))

        worker.glanced.connect(tray.show_glance)
        worker.alerted.connect(self.alert)
        worker.failed.connect(self.show_error)
        self.notifier.clicked.connect(self.open)
        tray.open_asked.connect(self.open)
        tray.pin_asked.connect(
            lambda id: worker.ask(lambda monitor: setattr(monitor, "pinned", id))
        )
        tray.compact_asked.connect(self.copy_compact)
        tray.snooze_asked.connect(self.snooze)
        tray.quit_asked.connect(QApplication.quit)
        tray.show()

    def open(self, session_id: str | None = None) -> None:
        """Show and raise the window. Importing it is most of the app's memory, so that waits."""
        if self.window is None:
            from brimful.desktop.window.main import MainWindow

            self.window = MainWindow(self.worker, self.demo)
            self.window.closed.connect(self._window_closed)
        self.window.present(session_id)

    def open_if_no_tray(self) -> None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            self.open()

    def _window_closed(self) -> None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            self.notifier.notify(
                "Brimful keeps watching",
                "It will still warn you. Start it again to open the window, where Ctrl+Q quits.",
            )

    def alert(self, alert: Alert) -> None:
        if not self._snooze.isActive():
            title = f"Demo · {alert.title}" if self.demo else alert.title
            self.notifier.notify(title, alert.body, alert.session_id, alert.urgent)
        elif alert.limit:
            self._held[alert.session_id] = alert

    def snooze(self, seconds: float) -> None:
        """Hold notifications back. When that ends, a session that is still nearly full says so."""
        self._snooze.stop()
        self.tray.show_snooze(time.time() + seconds if seconds else None)
        if seconds:
            self._snooze.start(round(seconds * 1000))
            return
        held, self._held, glance = self._held, {}, self.worker.glance
        for status in glance.live:
            if status.session_id in held and (alert := level_alert(status, glance.settings)):
                self.alert(alert)

    def copy_compact(self, session_id: str) -> None:
        def copy(command: str) -> None:
            QApplication.clipboard().setText(command)
            self.notifier.notify(
                "Copied the /compact command", "Paste it into Claude Code.", session_id
            )

        self.worker.ask(lambda monitor: follower.compact_command(monitor, session_id), copy)

    def show_error(self, message: str) -> None:
        self.notifier.notify("Brimful could not do that", message)

    def close(self) -> None:
        if self.window:
            self.window.closed.disconnect(self._window_closed)
            self.window.close()
        self.notifier.close()
        self.tray.hide()


@contextmanager
def _quitting_on_signals() -> Iterator[None]:
    """Python runs signal handlers only when it runs: a socket wakes it out of Qt's loop."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        wake = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        wake.activated.connect(lambda: reader.recv(64))
        for name in "SIGINT", "SIGTERM", "SIGHUP":
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: QApplication.exit(0))
        try:
            yield
        finally:
            wake.setEnabled(False)
            signal.set_wakeup_fd(-1)


def run(
    roots: Iterable[str | Path] = (),
    *,
    show: bool = False,
    background: bool = False,
    demo: bool = False,
) -> int:
    """Run until the user quits. `background` is for a start at login, which raises nothing."""
    os.umask(0o077)
    sys.setswitchinterval(0.0005)  # the worker must not hold up a frame
    logs.start()
    instance = Instance()
    application = QApplication(["brimful"])
    application.setApplicationName("Brimful")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("brimful")
    application.setQuitOnLastWindowClosed(False)
    if not instance.claim(raise_other=not background):
        return 0
    worker = Worker(roots)
    worker.start()
    try:
        app = App(worker, demo)
        instance.raised.connect(app.open)
        if show:
            QTimer.singleShot(0, app.open)
        else:
            QTimer.singleShot(_TRAY_WAIT_MS if background else 0, app.open_if_no_tray)
        with _quitting_on_signals():
            status = application.exec()
        app.close()
        return status
    finally:
        worker.stop()
        instance.release()
