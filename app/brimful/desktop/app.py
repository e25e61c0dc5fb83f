"""Puts the desktop app together: the worker, the tray, notifications and, on demand, the window."""

import os
import signal
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QProcess, QSocketNotifier, QTimer
from PySide6.QtGui import QIcon, QPixmapCache
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from brimful import __version__, autostart, launch, logs, paths
from brimful.desktop.instance import Instance
from brimful.desktop.interpreter import Interpreter
from brimful.desktop.notifier import Notification, Notifier
from brimful.desktop.tray import Tray
from brimful.desktop.worker import Worker
from brimful.model.alert import Alert
from brimful.model.status import Level
from brimful.services.monitor import open_session
from brimful.services.monitor.glance import Glance
from brimful.services.monitor.loop import roots_of_launch

if TYPE_CHECKING:
    from brimful.desktop.dialogs.settings import SettingsDialog
    from brimful.desktop.dialogs.welcome import Welcome
    from brimful.desktop.window.main import MainWindow

WELCOMED = "welcomed"
_PIXMAP_KIB = 512  # Qt would keep every pie that it has shown, up to 10 MiB
_WELCOME_MS = 300  # the pie comes first
_TRAY_WAIT_MS = 8_000  # at login the panel may start after us


class App(QObject):
    """Windows are imported when they first open: they are most of the app's memory."""

    def __init__(self, worker: Worker, demo: bool = False) -> None:
        super().__init__()
        self.worker, self.demo = worker, demo
        self.tray = tray = Tray(demo)
        self.notifier = Notifier(tray)
        self.window: MainWindow | None = None
        self.settings: SettingsDialog | None = None
        self.welcome: Welcome | None = None
        self._styled = False
        self._at_login = False  # an entry is removed only when the setting is seen to change
        self._told: str | None = None
        self._snooze = QTimer(self, singleShot=True)
        self._snooze.timeout.connect(lambda: self.snooze(0))

        worker.glanced.connect(self._glanced)
        worker.alerted.connect(self.alert)
        worker.failed.connect(self.show_error)
        self.notifier.clicked.connect(self.open)
        tray.open_asked.connect(self.open)
        tray.pin_asked.connect(self.pin)
        tray.compact_asked.connect(self.copy_compact)
        tray.snooze_asked.connect(self.snooze)
        tray.settings_asked.connect(self.open_settings)
        tray.quit_asked.connect(QApplication.quit)
        tray.show()

    def _glanced(self, glance: Glance) -> None:
        self.tray.show_glance(glance)
        self.notifier.withdraw({s.session_id for s in glance.live if s.level is Level.CRITICAL})
        if self._styled:
            self._style()
        if glance.problem and glance.problem != self._told:
            self.show_error(glance.problem)
        wanted = glance.settings.start_at_login
        if wanted != self._at_login and not (self.demo or glance.settings_problem):
            self._at_login = wanted
            self.worker.ask(lambda _: autostart.set_enabled(wanted))

    def _style(self) -> None:
        from brimful.desktop import theme

        if not self._styled:
            QApplication.setWindowIcon(QIcon(str(paths.resource("brimful.svg"))))
        self._styled = True
        theme.apply(self.worker.glance.settings.theme)

    def pin(self, session_id: str | None) -> None:
        self.worker.tell(lambda monitor: monitor.pin(session_id))

    def open(self, session_id: str | None = None) -> None:
        """Show and raise the window."""
        with self.worker.holding():
            if self.window is None:
                from brimful.desktop.window.main import MainWindow

                self._style()
                self.window = MainWindow(self.worker, self.demo)
                self.window.closed.connect(self._window_closed)
                self.window.settings_asked.connect(self.open_settings)
            self.window.present(session_id)

    def open_settings(self, section: str = "") -> None:
        if self.settings is None:
            from brimful.desktop.dialogs.settings import SettingsDialog

            self._style()
            self.settings = SettingsDialog(self.worker, self.demo)
            self.settings.test_asked.connect(self.send_test)
        shown = self.worker.glance.shown
        self.settings.present(section, shown.model if shown else None)

    def greet(self) -> None:
        """On the first run only."""
        marker = paths.state_file(WELCOMED)
        if not marker.exists():
            from brimful.desktop.dialogs.welcome import Welcome

            with suppress(OSError):
                marker.touch()
            self._style()
            self.welcome = Welcome(self.worker, QSystemTrayIcon.isSystemTrayAvailable())
            self.welcome.test_asked.connect(self.send_test)
            program, *arguments = launch.tray()
            self.welcome.demo_asked.connect(
                lambda: QProcess.startDetached(program, [*arguments, "demo"])
            )
            self.welcome.show()

    def send_test(self) -> None:
        self._say("Brimful can reach you", "A warning before auto-compact will look like this.")

    def open_if_no_tray(self) -> None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            self.open()

    def _window_closed(self) -> None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            self._say(
                "Brimful keeps watching",
                "It will still warn you. Start it again to open the window, where Ctrl+Q quits.",
            )

    def alert(self, alert: Alert) -> None:
        notification = Notification(
            title=f"Demo · {alert.title}" if self.demo else alert.title,
            body=alert.body,
            session_id=alert.session_id,
            urgent=alert.urgent,
            retry=alert.retry,
        )
        self.notifier.notify(notification, partial(self.worker.answer, alert))

    def _say(self, title: str, body: str, session_id: str | None = None) -> None:
        """A notification that is not worth a second try."""
        self.notifier.notify(Notification(title=title, body=body, session_id=session_id))

    def snooze(self, seconds: float) -> None:
        """Hold alerts back. When that ends, those that are still true are shown."""
        self._snooze.stop()
        self.tray.show_snooze(time.time() + seconds if seconds else None)
        self.worker.tell(lambda monitor: monitor.outbox.snooze(bool(seconds)))
        if seconds:
            self._snooze.start(round(seconds * 1000))

    def watch(self, roots: list[Path]) -> None:
        self.worker.tell(lambda monitor: monitor.add_roots(roots))

    def copy_compact(self, session_id: str) -> None:
        def copy(command: str) -> None:
            QApplication.clipboard().setText(command)
            self._say("Copied the /compact command", "Paste it into Claude Code.", session_id)

        self.worker.ask(lambda monitor: open_session.compact_command(monitor, session_id), copy)

    def show_error(self, message: str) -> None:
        self._told = message
        self._say("Brimful has a problem", message)

    def unexpected(self, kind: type[BaseException], error: BaseException, trace: object) -> None:
        """For `sys.excepthook`. A fault in a paint event would repeat, so each is shown once."""
        message = logs.unexpected(error)
        if message != self._told:
            self.show_error(message)

    def close(self) -> None:
        if self.window:
            self.window.closed.disconnect(self._window_closed)
            self.window.close()
        for dialog in filter(None, (self.settings, self.welcome)):
            dialog.close()
        self.notifier.withdraw(())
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
    os.umask(0o077)  # for the files that Qt makes
    logs.start()
    if sys.platform == "win32":  # notifications and the taskbar take the name and icon from this
        import ctypes

        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("Brimful.Brimful")
    instance = Instance()
    application = QApplication(["brimful"])
    Interpreter(application)
    application.setApplicationName("Brimful")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("brimful")
    QPixmapCache.setCacheLimit(_PIXMAP_KIB)
    application.setQuitOnLastWindowClosed(False)
    if not instance.claim():
        wanted = roots_of_launch(roots)
        instance.ring(wanted, raise_it=not background)
        if not background:
            named = ", ".join(map(str, wanted))
            print(f"Brimful is already running, and watches {named}.", file=sys.stderr)
        return 0
    worker = Worker(roots)
    worker.start()
    try:
        app = App(worker, demo)
        sys.excepthook = app.unexpected
        instance.raised.connect(app.open)
        instance.handed.connect(app.watch)
        if show:
            QTimer.singleShot(0, app.open)
        else:
            QTimer.singleShot(_TRAY_WAIT_MS if background else 0, app.open_if_no_tray)
        if not (demo or background):
            QTimer.singleShot(_WELCOME_MS, app.greet)
        with _quitting_on_signals():
            status = application.exec()
        app.close()
        return status
    finally:
        worker.stop()
        instance.release()
