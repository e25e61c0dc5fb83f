"""Puts the desktop app together: the worker, the tray, notifications and, on demand, the window."""

import os
import signal
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, QProcess, QSocketNotifier, QTimer, Signal
from PySide6.QtGui import QIcon, QPixmapCache
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget
from shiboken6 import isValid

from brimful import __version__, autostart, heap, launch, logs, paths
from brimful.desktop.instance import Instance
from brimful.desktop.interpreter import Interpreter
from brimful.desktop.linux import reaching_fcitx
from brimful.desktop.messenger import Messenger
from brimful.desktop.notifier import Click, Notification, Notifier
from brimful.desktop.raising import Reopening, raised
from brimful.desktop.tray import Tray
from brimful.desktop.worker import Worker
from brimful.services.monitor.glance import Glance
from brimful.services.monitor.loop import roots_of_launch

if TYPE_CHECKING:
    from brimful.desktop.dialogs.compact import CompactDialog
    from brimful.desktop.dialogs.settings import SettingsDialog
    from brimful.desktop.dialogs.welcome import Welcome
    from brimful.desktop.going import Going
    from brimful.desktop.panel.panel import Panel
    from brimful.desktop.window.main import MainWindow

WELCOMED = "welcomed"
_PIXMAP_KIB = 512  # Qt would keep every pie that it has shown, up to 10 MiB
_WELCOME_MS = 300  # the pie comes first
_SAVINGS_MS = 300  # and the panel is drawn before its savings are looked for


class App(QObject):
    """Windows are imported when they first open: they are most of the app's memory."""

    closing = Signal()

    def __init__(self, worker: Worker, demo: bool = False) -> None:
        super().__init__()
        self.worker, self.demo = worker, demo
        self.tray = tray = Tray(demo)
        self.notifier = Notifier(tray)
        self._messenger = Messenger(worker, self.notifier, demo)
        self.panel: Panel | None = None
        self.window: MainWindow | None = None
        self.settings: SettingsDialog | None = None
        self.welcome: Welcome | None = None
        self.compact: CompactDialog | None = None
        self._styled = False
        self._at_login = False  # an entry is removed only when the setting is seen to change
        self._told: str | None = None
        self._snooze = QTimer(self, singleShot=True)
        self._snooze.timeout.connect(lambda: self.snooze(0))

        worker.glanced.connect(self._glanced)
        worker.failed.connect(self.show_error)
        self.notifier.clicked.connect(self._notification_clicked)
        tray.clicked.connect(self._toggle_panel)
        tray.menu.panel_asked.connect(self.open_panel)
        tray.menu.open_asked.connect(self.open)
        tray.menu.go_to_asked.connect(self.go_to)
        tray.menu.pin_asked.connect(self.pin)
        tray.menu.compact_asked.connect(self.copy_compact)
        tray.menu.snooze_asked.connect(self.snooze)
        tray.menu.settings_asked.connect(self.open_settings)
        tray.menu.quit_asked.connect(QApplication.quit)
        tray.show()
        if demo:  # its sessions name this process, whose terminal is not theirs
            worker.tell(lambda monitor: monitor.needs.never_look())

    @cached_property
    def going(self) -> "Going":
        from brimful.desktop.going import Going

        going = Going(self.worker, self._style, self.demo)
        self.closing.connect(going.close)
        return going

    def _glanced(self, glance: Glance) -> None:
        self.tray.show_glance(glance)
        if self.panel and self.panel.isVisible():
            self.panel.show_glance(glance)
        if self._styled:
            self._apply_theme()
        if glance.problem and glance.problem != self._told:
            self.show_error(glance.problem)
        wanted = glance.settings.start_at_login
        if wanted != self._at_login and not (self.demo or glance.settings_problem):
            self._at_login = wanted
            self.worker.ask(lambda _: autostart.set_enabled(wanted))

    def _style(self) -> None:
        """Before a window is shown. The panel has no icon, and so does without the SVG library."""
        if QApplication.windowIcon().isNull():
            QApplication.setWindowIcon(QIcon(str(paths.resource("brimful.svg"))))
        self._apply_theme()

    def _apply_theme(self) -> None:
        from brimful.desktop import theme

        self._styled = True
        theme.apply(self.worker.glance.settings.theme)

    def pin(self, session_id: str | None) -> None:
        self.worker.tell(lambda monitor: monitor.pin(session_id))

    def _notification_clicked(self, action: Click, session_id: str | None) -> None:
        if action is Click.PANEL:
            self.open_panel()
        elif action is Click.GO_TO and session_id:
            self.go_to(session_id)
        else:
            self.open(session_id)

    def _toggle_panel(self) -> None:
        if self.panel and (self.panel.isVisible() or self.panel.just_left):
            self.panel.close()
        else:
            self.open_panel()

    def open_panel(self) -> None:
        with self.worker.holding():
            if self.panel is None:
                from brimful.desktop.panel.panel import Panel

                self._apply_theme()
                self.panel = panel = Panel(self.worker.roots, self.demo)
                self.closing.connect(panel.savings_line.stop)
                panel.closed.connect(lambda: QTimer.singleShot(0, self, heap.release))
                panel.open_asked.connect(self.tray.menu.open_shown)
                panel.savings_asked.connect(self.open_savings)
                panel.sessions.open_asked.connect(self.open)
                panel.sessions.go_to_asked.connect(self.go_to)
                panel.sessions.compact_asked.connect(self.copy_compact)
                panel.sessions.menu_asked.connect(partial(self._show_menu, panel))
            self.panel.present(self.worker.glance, self.tray.geometry())
        self.worker.tell(lambda monitor: monitor.sum_up())
        if self.worker.glance.indexed is None:
            QTimer.singleShot(_SAVINGS_MS, self, self.panel.savings_line.refresh)

    def open_savings(self) -> None:
        self.open()
        if self.window:
            self.window.show_savings()

    def _close_panel(self) -> None:
        if self.panel:
            self.panel.close()

    def _show_menu(self, parent: QWidget, session_id: str, at: QPoint) -> None:
        self.going.menu(session_id, parent).popup(at)

    def _mark_seen(self, session_id: str) -> None:
        self.worker.tell(lambda monitor: monitor.needs.mark_seen(session_id))

    def go_to(self, session_id: str) -> None:
        self._mark_seen(session_id)
        self._close_panel()
        self.going.go_to(session_id)

    def open(self, session_id: str | None = None) -> None:
        """Show and raise the window."""
        self._close_panel()
        with self.worker.holding():
            if self.window is None:
                from brimful.desktop.window.main import MainWindow

                self._style()
                self.window = MainWindow(self.worker, self.demo)
                self.window.closed.connect(self._window_closed)
                self.window.settings_asked.connect(self.open_settings)
                self.window.sidebar.chosen.connect(self._mark_seen)
                self.window.links.go_to_asked.connect(self.go_to)
                self.window.sidebar.menu_asked.connect(partial(self._show_menu, self.window))
            with raised(self.window):
                self.window.present(session_id)
        if session_id:
            self._mark_seen(session_id)

    def open_settings(self, section: str = "") -> None:
        if self.settings is None:
            from brimful.desktop.dialogs.settings import SettingsDialog

            self._style()
            self.settings = SettingsDialog(self.worker, self.demo)
            self.settings.test_asked.connect(self.send_test)
        shown = self.worker.glance.shown
        with raised(self.settings):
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
            self.welcome.present()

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

    def _say(self, title: str, body: str, session_id: str | None = None) -> None:
        """A notification that is not worth a second try."""
        self.notifier.notify(Notification(title=title, body=body, session_id=session_id))

    def snooze(self, seconds: float) -> None:
        """Hold alerts back. When that ends, those that are still true are shown."""
        self._snooze.stop()
        self.tray.menu.show_snooze(time.time() + seconds if seconds else None)
        self.worker.tell(lambda monitor: monitor.outbox.snooze(bool(seconds)))
        if seconds:
            self._snooze.start(round(seconds * 1000))

    def watch(self, roots: list[Path]) -> None:
        self.worker.tell(lambda monitor: monitor.add_roots(roots))

    def copy_compact(self, session_id: str) -> None:
        """Its own button copies, since Wayland lets only the active window set the clipboard."""
        from brimful.desktop.dialogs.compact import CompactDialog

        self._close_panel()
        self._style()
        if self.compact and isValid(self.compact):
            self.compact.close()
        self.compact = CompactDialog(self.worker, session_id)
        self.closing.connect(self.compact.close)
        self.compact.show()
        self.compact.raise_()
        self.compact.activateWindow()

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
        for dialog in filter(None, (self.panel, self.settings, self.welcome)):
            dialog.close()
        self.closing.emit()
        self._messenger.close()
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
    # Notifications and the taskbar take the name and icon from this ID. Only the installer
    # registers it, and Windows may drop notifications that carry an unregistered one.
    if sys.platform == "win32" and getattr(sys, "frozen", False):
        import ctypes

        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("Brimful.Brimful")
    instance = Instance()
    QApplication.setDesktopFileName("brimful")
    with reaching_fcitx():
        application = QApplication(["brimful"])
    Interpreter(application)
    application.setApplicationName("Brimful")
    application.setApplicationVersion(__version__)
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
        if sys.platform == "darwin":
            reopening = Reopening(application, app.open)
            app.notifier.clicked.connect(reopening.expect_activation)
            app.tray.menu.triggered.connect(reopening.expect_activation)
        if show:
            QTimer.singleShot(0, app.open)
        elif not background:
            QTimer.singleShot(0, app.open_if_no_tray)
        if not (demo or background):
            QTimer.singleShot(_WELCOME_MS, app.greet)
        with _quitting_on_signals():
            status = application.exec()
        app.close()
        return status
    finally:
        worker.stop()
        instance.release()
