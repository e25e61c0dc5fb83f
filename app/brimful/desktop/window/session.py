"""One thread: its meter and its tabs, kept up to date while it is shown."""

from functools import partial
from operator import attrgetter

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from brimful.desktop.window.header import Header
from brimful.desktop.window.links import Links, Selection
from brimful.desktop.window.tabs import TABS
from brimful.desktop.window.tabs.conversation import Conversation
from brimful.desktop.window.tabs.evidence import EvidenceTab
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Button, Label, Lazy, Notice, column, fill, row, tab_strip
from brimful.model.report import Report

_READ_ALL = (
    "This session is very long. Its cost and its chart cover all of it, but earlier cycles list "
    "only their prompts, skills and subagents. Reading all their items takes time and memory."
)


def _numbering(report: Report) -> object:
    """Items are numbered anew whenever this changes."""
    return report.partial, report.present_only


class SessionPage(QStackedWidget):
    reported = Signal(object)
    unreadable = Signal()

    def __init__(self, links: Links) -> None:
        super().__init__()
        self._links = links
        self.session_id: str | None = None
        self.agent = ""
        self.report: Report | None = None
        self._moment: int | None = None
        self._awaited: int | None = None  # a moment whose cycle is still being read
        self._offset: int | None = None
        self._sought = ""
        self._pages = [Lazy(partial(kind, links)) for kind in TABS]
        self._retry = Button("Try again", lambda: self.open(self.session_id, again=True))
        self.notice, self.header = Notice(self._retry), Header(links)
        self.tabs: QTabWidget = tab_strip("Views of the session")
        for kind, page in zip(TABS, self._pages, strict=True):
            self.tabs.addTab(page, kind.title)
        self.reading = Label(role="caption")
        self.read_all = Button("Read earlier cycles", links.worker.read_whole, "link", _READ_ALL)
        self._corner = QWidget()
        fill(self._corner, row(self.reading, self.read_all, gap=2))
        self.tabs.setCornerWidget(self._corner)
        self.tabs.currentChanged.connect(self._show_tab)
        self._body, below = QWidget(), column(self.tabs)
        below.setContentsMargins(16, 0, 16, 14)
        layout = column(self.header, below, gap=0)
        layout.setStretch(1, 1)
        fill(self._body, layout)
        self.addWidget(self.notice)
        self.addWidget(self._body)
        links.evidence_asked.connect(self.show_evidence)
        links.reading_asked.connect(self.show_conversation)
        links.text_sought.connect(self._seek)
        links.moment_asked.connect(self.show_moment)
        links.agent_asked.connect(lambda agent: self.open(self.session_id, agent))
        links.worker.glanced.connect(self.header.show_facts)
        QShortcut(Qt.Key.Key_Escape, self, lambda: self.show_moment(None))
        QShortcut("Ctrl+F", self, lambda: self.show_evidence(None))

    def open(
        self,
        session_id: str | None,
        agent: str = "",
        offset: int | None = None,
        again: bool = False,
    ) -> None:
        """Follow a thread, and show the item at `offset`. None frees the one that was shown."""
        self._offset = offset
        if self.report and not again and (session_id, agent) == (self.session_id, self.agent):
            self._show(self.report)
            return
        if agent != self.agent:
            self.report = None
            if self.tabs.currentIndex() != TABS.index(Conversation):  # a reader goes on reading
                self.tabs.setCurrentIndex(0)
        self.session_id, self.agent = session_id, agent
        self._say("Reading the session…")
        self._links.worker.follow(session_id, agent, self._show, self._fail)

    def _seek(self, words: str) -> None:
        self._sought = words

    def _say(self, title: str, text: str = "") -> None:
        self.report = self._moment = self._awaited = None
        self.header.show_report(None)
        self.notice.say(title, text)
        self._retry.setVisible(bool(text))
        self.setCurrentWidget(self.notice)
        self._clear_tabs()

    def _clear_tabs(self) -> None:
        for page in self._pages:
            if (tab := page.built) and tab.report:
                tab.report = None
                tab.clear()

    def _fail(self, message: str) -> None:
        self._say("This session cannot be shown", message)
        self.unreadable.emit()

    def _show(self, report: Report) -> None:
        if self.report and _numbering(self.report) != _numbering(report):
            self._clear_tabs()
        self.report = report
        self._show_depth(report)
        if self._awaited is not None and not report.partial:
            self._moment, self._awaited = self._awaited, None
        if self._moment is not None and self._moment >= len(report.steps):
            self._moment = None
        self.header.show_report(report, self._moment)
        for number, kind in enumerate(TABS):
            count = kind.count(report)
            if (text := f"{kind.title}  {count}" if count else kind.title) != self.tabs.tabText(
                number
            ):
                self.tabs.setTabText(number, text)
        if report.present_only and self.tabs.currentIndex():
            return  # only the overview has anything to show yet
        self.setCurrentWidget(self._body)
        self.reported.emit(report)
        if self._offset is not None and report.partial:
            self._links.worker.read_whole()
        elif self._offset is not None:
            offset, self._offset = self._offset, None
            later = (item for item in report.items if item.offset >= offset)
            found = min(later, key=attrgetter("offset"), default=None)
            self.show_conversation(
                Selection(select=found.index if found else None, sought=self._sought)
            )
            self._sought = ""
        self._show_tab()

    def _show_depth(self, report: Report) -> None:
        self.reading.say("Reading earlier cycles…" if report.pending else None)
        self.read_all.setVisible(report.partial and not report.pending)
        self._corner.setVisible(report.partial)
        self.tabs.tabBar().setEnabled(not report.present_only)

    @property
    def tab(self) -> Tab:
        return self._pages[self.tabs.currentIndex()].get()

    def _show_tab(self) -> None:
        if self.report and self.report.present_only and self.tabs.currentIndex():
            self.setCurrentWidget(self.notice)  # a link or a key led here
        elif self.report and (
            (tab := self.tab).report is not self.report or tab.moment != self._moment
        ):
            tab.report, tab.moment = self.report, self._moment
            tab.show_report(self.report)

    def show_moment(self, request: int | None) -> None:
        report, self._awaited = self.report, None
        if report and request is not None and not report.explains_last(len(report.steps) - request):
            self._awaited = request
            self._links.worker.read_whole()
        elif report and request != self._moment:
            self._moment = request
            self._show(report)

    def show_conversation(self, scope: Selection) -> None:
        self.tabs.setCurrentIndex(TABS.index(Conversation))
        self._show_tab()
        if isinstance(tab := self.tab, Conversation) and tab.report:
            tab.lead_to(scope)

    def show_evidence(self, scope: Selection | None) -> None:
        """With no scope, this goes to the search box."""
        self.tabs.setCurrentIndex(TABS.index(EvidenceTab))
        self._show_tab()
        if isinstance(tab := self.tab, EvidenceTab) and tab.report:
            if scope is None:
                tab.search.setFocus()
            else:
                tab.narrow(scope)
