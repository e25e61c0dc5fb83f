"""The panel's window: where it opens, when it closes, and what is above and below the list."""

import time
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QCursor, QEnterEvent, QHideEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QLayout, QWidget

from brimful import formats
from brimful.desktop import theme
from brimful.desktop.linux import on_wayland
from brimful.desktop.panel.plans import Plans
from brimful.desktop.panel.rows import MARGIN
from brimful.desktop.panel.savings import SavingsLine
from brimful.desktop.panel.sessions import SessionList
from brimful.desktop.window.widgets import Banner, Button, Frame, Label, Notice, column, fill, row
from brimful.model.cost import LIST_PRICES
from brimful.services.monitor.glance import Glance

_GAP = 6  # between the panel and the icon, or the screen's edge
_DIGITS = 76  # its width, in digits of its font
_SAME_CLICK = 0.3  # seconds: the click on the icon that has just closed it must not open it again
_REACH_MS = 3_000  # the time that the pointer has to get to a panel that is far from the icon


def beside(icon: QRect, size: QSize, screen: QRect) -> QPoint:
    """Below an icon in the screen's upper half, and otherwise above it."""
    room = screen.adjusted(_GAP, _GAP, -_GAP, -_GAP)
    below = icon.center().y() < screen.center().y()
    x = icon.center().x() - size.width() // 2
    y = icon.bottom() + _GAP if below else icon.top() - _GAP - size.height()
    return QPoint(
        max(room.left(), min(x, room.right() + 1 - size.width())),
        max(room.top(), min(y, room.bottom() + 1 - size.height())),
    )


class Panel(QWidget):
    open_asked = Signal()
    savings_asked = Signal()
    closed = Signal()

    def __init__(self, roots: Sequence[str | Path], demo: bool = False) -> None:
        # Not a popup, whose grab would swallow the second half of a double click on the icon.
        kind = Qt.WindowType
        super().__init__(None, kind.Tool | kind.FramelessWindowHint | kind.WindowStaysOnTopHint)
        self.setWindowTitle("Brimful: Now")
        self._glance, self._icon, self._left_at = Glance(), QRect(), -1e9
        self.count, self.problem = Label(role="muted"), Banner("banner")
        self.sessions, self.empty = SessionList(), Notice()
        self.today, self.plans = Label(role="heading"), Plans()
        self.savings = Button("", self.savings_asked.emit, "link")
        self.savings.hide()
        self.savings_line = SavingsLine(roots, self)
        self.savings_line.found.connect(self._show_savings)
        self.open = Button("Open Brimful", self.open_asked.emit, "link")

        head = row(Label("Now · demo" if demo else "Now", "figure"), None, self.count)
        head.setContentsMargins(MARGIN, 12, MARGIN, 4)
        last = row(self.today, self.savings, None, self.open, gap=10)
        foot = Frame("sidebar", column(self.plans, last, gap=8), MARGIN, 10, MARGIN - 4, 10)
        parts = head, self.problem, self.sessions, self.empty, Frame("rule"), foot
        fill(self, column(*parts, gap=0), 1, 1, 1, 1)
        self.sessions.rearranged.connect(self._fit)
        self._clock = QTimer(self, interval=1_000)  # for the times that the rows give
        self._clock.timeout.connect(lambda: self.show_glance(self._glance))
        self._far = False  # it opened away from the pointer, which has not been on it yet
        self._reach = QTimer(self, singleShot=True, interval=_REACH_MS)
        self._reach.timeout.connect(self._close_if_left)

    @property
    def just_left(self) -> bool:
        return time.monotonic() - self._left_at < _SAME_CLICK

    def present(self, glance: Glance, icon: QRect) -> None:
        """Where the tray does not tell where its icon is, the pointer is on it."""
        self._icon = QRect(QCursor.pos(), QSize(1, 1)) if icon.isEmpty() else icon
        self._far = on_wayland()  # where the desktop chooses its place
        self.show_glance(glance)
        self.sessions.start_at_top()
        (self.sessions if glance.rows else self.open).setFocus()
        self.show()
        self.raise_()
        self.activateWindow()
        self._clock.start()

    def _show_savings(self, text: str) -> None:
        self.savings.say(text)
        self.savings.setVisible(bool(text))
        self._fit()

    def show_glance(self, glance: Glance) -> None:
        self._glance = glance
        self.count.say(formats.count(len(glance.rows), "live session") if glance.rows else None)
        if not self.sessions.hover.inside:  # a banner would push the rows down
            self.problem.say(glance.problem)
        self.empty.say(
            "No session is running",
            "Start your coding agent in a terminal. Its session appears here at once, and Brimful "
            "tells you when it needs you.",
        )
        self.plans.show_views(glance.plans)
        today = "Reading history…" if glance.indexed is not None and glance.today is None else None
        self.today.say(today or f"Today {formats.dollars(glance.today)}", LIST_PRICES)
        self.sessions.show_glance(glance)

    def _fit(self) -> None:
        """As tall as its rows, as far as the screen allows."""
        sessions, layout = self.sessions, self.layout()
        if sessions.hover.inside or layout is None:
            return
        sessions.setVisible(bool(sessions.entries))
        self.empty.setVisible(not sessions.entries)
        screen = (QApplication.screenAt(self._icon.center()) or self.screen()).availableGeometry()
        width = min(self.fontMetrics().horizontalAdvance("0") * _DIGITS, screen.width() - 2 * _GAP)
        sessions.setFixedHeight(wanted := sessions.full_height + 8)
        for part in reversed(self.findChildren(QLayout)):
            part.invalidate()
        height = max(layout.totalHeightForWidth(width), layout.totalMinimumSize().height())
        excess = max(0, height - screen.height() * 9 // 10)
        sessions.setFixedHeight(max(wanted - excess, 0))
        self.setFixedSize(width, height - excess)
        self.move(beside(self._icon, self.size(), screen))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.colours().border))
            painter.setBrush(QColor(theme.colours().card))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if isinstance(focused := self.focusWidget(), Button):
                focused.click()
        else:
            super().keyPressEvent(event)

    def enterEvent(self, event: QEnterEvent) -> None:
        self._far = False
        self._reach.stop()

    def leaveEvent(self, event: QEvent) -> None:
        if on_wayland():  # it may have lost the focus before the pointer came
            self._reach.start()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() != QEvent.Type.ActivationChange:
            return
        if self._far:  # where focus follows the pointer, any window on its way takes the focus
            self._reach.start()
        else:
            self._close_if_left()

    def _close_if_left(self) -> None:
        if self.isVisible() and not (self.isActiveWindow() or QApplication.activePopupWidget()):
            self._left_at = time.monotonic()
            self.close()

    def hideEvent(self, event: QHideEvent) -> None:
        self._clock.stop()
        self._reach.stop()
        QTimer.singleShot(0, self, self._let_go)

    def _let_go(self) -> None:
        """A hidden window would keep its pixels, which are megabytes on a dense screen."""
        if not self.isVisible():
            self.destroy()
            self.closed.emit()
