"""The main window: the list of sessions beside a session or the history."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QPaintEvent, QShortcut
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QWidget

from brimful import heap
from brimful.desktop import theme
from brimful.desktop.window import geometry, shortcuts, words
from brimful.desktop.window.links import Links
from brimful.desktop.window.pace import Pace
from brimful.desktop.window.session import SessionPage
from brimful.desktop.window.sidebar import Sidebar
from brimful.desktop.window.widgets import Banner, Button, Notice, column, fill, split
from brimful.desktop.worker import Worker
from brimful.services.history import view as history_view
from brimful.services.history.history import Session
from brimful.services.monitor.glance import Glance

if TYPE_CHECKING:
    from brimful.desktop.window.history.kept import KeptPage
    from brimful.desktop.window.history.page import HistoryPage
    from brimful.desktop.window.savings.page import SavingsPage

_DEMO = "Demo: these sessions are generated, and none of them enters your history."
_SIZE = QSize(1240, 820)
_DECORATION = QSize(40, 90)  # room for a title bar, and for a panel that does not declare itself


class MainWindow(QMainWindow):
    closed = Signal()
    settings_asked = Signal(str)  # a section of the settings, or ""

    def __init__(self, worker: Worker, demo: bool = False) -> None:
        super().__init__()
        theme.apply(worker.glance.settings.theme)
        self.worker, self.links = worker, Links(worker, self)
        self._session_id: str | None = None
        self.painted = False
        self.history: HistoryPage | None = None
        self.savings: SavingsPage | None = None
        self.kept: KeptPage | None = None
        self.sidebar, self.session = Sidebar(), SessionPage(self.links)
        self.welcome = Notice(Button("Add a folder…", lambda: self.settings_asked.emit("general")))
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.session)
        self.demo, self.problem = Banner("info"), Banner("banner")
        self.failure = Banner("banner", Button("Dismiss", lambda: self.failure.say(None), "link"))
        self.demo.say(_DEMO if demo else None)
        right = QWidget()
        fill(
            right, column(self.demo, self.problem, self.failure, self.pages, gap=0, grow=self.pages)
        )
        splitter = split("window", {self.sidebar: 1, right: 4})
        splitter.setHandleWidth(1)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([216, 800])
        self.setCentralWidget(splitter)
        self.setMinimumSize(900, 620)
        self.resize((self.screen().availableSize() - _DECORATION).boundedTo(_SIZE))
        self._name(None)
        geometry.restore(self)

        self._pace = Pace(self._read_sessions, self)
        worker.glanced.connect(self._glanced)
        self.sidebar.chosen.connect(self.show_session)
        self.sidebar.history_asked.connect(self.show_history)
        self.sidebar.savings_asked.connect(self.show_savings)
        self.sidebar.settings_asked.connect(lambda: self.settings_asked.emit(""))
        self.session.reported.connect(lambda report: self._name(report.status.label))
        self.session.unreadable.connect(self._read_sessions)
        self.links.session_asked.connect(self.show_session)
        self.links.settings_asked.connect(self.settings_asked)
        self.links.failed.connect(self.failure.say)
        for keys, action in {
            "Ctrl+Q": QApplication.quit,
            "Ctrl+W": self.close,
            "Ctrl+Y": self.show_history,
            "Ctrl+E": self.show_savings,
            "Ctrl+K": self.sidebar.search.setFocus,
            "Ctrl+,": lambda: self.settings_asked.emit(""),
            **dict.fromkeys(shortcuts.OPENED_BY, lambda: shortcuts.Shortcuts(self).open()),
        }.items():
            QShortcut(QKeySequence(keys), self, action)
        self.sidebar.list.setFocus()

    def present(self, session_id: str | None = None) -> None:
        """Show and raise the window. None keeps its session, or picks the active one."""
        glance, opening = self.worker.glance, not self.isVisible()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        if session_id:
            self.show_session(session_id)
        self._glanced(glance)
        if opening:
            self._pace.start(glance)

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        with self.worker.holding():  # every widget is painted within this one
            return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The frame shows first. The plotting library is imported after it."""
        if not self.painted:
            self.painted = True
            QTimer.singleShot(0, self, self._build_chart)

    def _build_chart(self) -> None:
        with self.worker.holding():
            self.session.tab  # noqa: B018  (it is built on first use)
        heap.freeze()  # what has been imported stays, and walking it would cost a frame

    def show_session(self, session_id: str, agent: str = "", offset: int | None = None) -> None:
        self._session_id = session_id
        known = self.sidebar.sessions.get(session_id)
        live = {status.session_id: status for status in self.worker.glance.live}
        if known and known.path is None and session_id not in live:
            self._show_kept(known)
        else:
            self._turn_to(self.session, live[session_id].label if session_id in live else None)
            self.session.open(session_id, agent, offset)
        self.sidebar.list.choose(session_id)

    def _show_kept(self, session: Session) -> None:
        from brimful.desktop.window.history.kept import KeptPage

        self.kept = self.kept or KeptPage(self.links)
        self._turn_to(self.kept, session.name)
        self.kept.show_session(session)

    def show_history(self) -> None:
        from brimful.desktop.window.history.page import HistoryPage

        if self.history is None:
            self.history = HistoryPage(self.links)
            self.pages.addWidget(self.history)
            geometry.restore(self.history)
        self._turn_to(self.history, "History")
        self.sidebar.list.choose(None)

    def show_savings(self) -> None:
        from brimful.desktop.window.savings.page import SavingsPage

        if self.savings is None:
            self.savings = SavingsPage(self.links)
            self.pages.addWidget(self.savings)
            geometry.restore(self.savings)
        self._turn_to(self.savings, "Savings")
        self.sidebar.list.choose(None)

    def _turn_to(self, page: QWidget, name: str | None) -> None:
        if page is not self.session:
            self.session.open(None)
        if self.pages.indexOf(page) < 0:
            self.pages.addWidget(page)
        self.pages.setCurrentWidget(page)
        self.sidebar.history.setChecked(page is self.history)
        self.sidebar.savings.setChecked(page is self.savings)
        self._name(name)

    def _name(self, name: str | None) -> None:
        # Qt takes "[*]" in a title for the mark of unsaved changes, unless it is doubled.
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')} – Brimful" if name else "Brimful")

    def _glanced(self, glance: Glance) -> None:
        if not self.isVisible():
            return
        theme.apply(glance.settings.theme)
        stale = "The figures may be out of date." if glance.stale else None
        self.problem.say(words.joined(glance.problem, stale))
        self.sidebar.show_glance(glance)
        self._pace.hear(glance)
        if self.pages.currentWidget() is not self.welcome:
            self._mark()
        elif glance.shown:
            self.show_session(glance.shown.session_id)
        elif glance.indexed is not None:
            self.welcome.say("Looking for sessions…")
        else:
            self.welcome.say(
                "No sessions yet",
                "Start one, and it appears here at once. To see Brimful at work without one, run "
                f"“brimful demo”.\n\nLooking in {', '.join(glance.roots)}",
            )

    def _mark(self) -> None:
        """Select the shown session's row, which may arrive later than the session."""
        of_a_session = self.pages.currentWidget() not in (self.history, self.savings)
        if self.sidebar.list.current is None and of_a_session:
            self.sidebar.list.choose(self._session_id)

    def _read_sessions(self) -> None:
        self.worker.ask(
            lambda monitor: history_view.sessions(monitor.workspace),
            self._show_sessions,
            key=self.sidebar,
            failed=self.failure.say,
        )

    def _show_sessions(self, sessions: Sequence[Session]) -> None:
        self.sidebar.show_sessions(sessions)
        self._mark()
        known = self.sidebar.sessions.get(self._session_id or "")
        page, failed = self.pages.currentWidget(), self.session.report is None
        if known and known.path is None and page is self.session and failed:
            self._show_kept(known)
        elif known and known.path and page is self.kept:
            self.show_session(known.session_id)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.isVisible():
            geometry.save(self)
        self._pace.stop()
        self.worker.cancel(self.sidebar)
        self._turn_to(self.welcome, None)
        self._session_id = None
        self.sidebar.show_sessions(())
        if self.history:
            self.history.clear()
        self.closed.emit()
