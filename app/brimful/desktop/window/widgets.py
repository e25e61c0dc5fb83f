"""Small widgets that keep text plain. Qt guesses at rich text, and buttons take "&" as a key."""

import html
from collections.abc import Callable, Mapping
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QSplitter,
    QTabWidget,
    QWidget,
)

from brimful.desktop.window import geometry

W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout | None  # None is a stretch
_CONFIRM_MS = 1_500


def as_tip(text: str) -> str:
    """A tooltip has no plain mode, so this is markup that shows `text` as it is."""
    wrap = "pre" if max(map(len, text.split("\n"))) < 80 else "pre-wrap"
    return f"<p style='white-space:{wrap}'>{html.escape(text)}</p>" if text else ""


def tip(widget: QWidget, text: str) -> None:
    widget.setToolTip(as_tip(text))
    widget.setAccessibleDescription(text)


class Label(QLabel):
    """One line that is cut short where room runs out, or with `wrap`, a paragraph."""

    def __init__(self, text: str = "", role: str = "", wrap: bool = False) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
        self.setProperty("role", role)
        if wrap:
            self.setMinimumWidth(40)  # one long word must not widen the window

    def say(self, text: str | None, hover: str = "") -> None:
        """With no text, it takes no room."""
        self.setText(text or "")
        self.setVisible(bool(text))
        tip(self, hover)

    def minimumSizeHint(self) -> QSize:
        hint = super().minimumSizeHint()
        return QSize(min(hint.width(), 40), hint.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.wordWrap() or self.sizeHint().width() <= self.width():
            super().paintEvent(event)
            return
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Button(QPushButton):
    def __init__(
        self, text: str, action: Callable[[], object] | None = None, role: str = "", hover: str = ""
    ) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.say(text, hover)
        if action:
            self.clicked.connect(lambda: action())

    def say(self, text: str, hover: str = "") -> None:
        self._text = text.replace("&", "&&")
        self.setText(self._text)
        self.setAccessibleName(text)
        tip(self, hover)

    def confirm(self, word: str) -> None:
        self.setMinimumWidth(self.width())
        self.setText(word)
        QTimer.singleShot(_CONFIRM_MS, self, lambda: self.setText(self._text))

    def copy(self, text: str) -> None:
        QApplication.clipboard().setText(text)
        self.confirm("Copied")


def _box(direction: QBoxLayout.Direction, parts: tuple[Part, ...], gap: int) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(gap)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def row(*parts: Part, gap: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, gap)


def column(*parts: Part, gap: int = 8, grow: QWidget | None = None) -> QBoxLayout:
    layout = _box(QBoxLayout.Direction.TopToBottom, parts, gap)
    if grow:
        layout.setStretchFactor(grow, 1)
    return layout


def fill(widget: QWidget, layout: QLayout, *margins: int) -> None:
    if margins:
        layout.setContentsMargins(*margins)
    widget.setLayout(layout)


class Frame(QFrame):
    def __init__(self, role: str, layout: QLayout | None = None, *margins: int) -> None:
        super().__init__()
        self.setProperty("role", role)
        if layout is not None:
            fill(self, layout, *margins)


class Card(Frame):
    """A titled panel, with its controls beside the title."""

    def __init__(self, title: str, body: QWidget, *controls: Part, foot: Part = None) -> None:
        self.title = Label(title, "heading")
        head = row(self.title, None, *controls, gap=6)
        head.setContentsMargins(8, 0, 4, 0)
        head.addStrut(22)
        layout = column(head, body, gap=4, grow=body)
        if foot is not None:
            below = row(foot)
            below.setContentsMargins(8, 0, 8, 2)
            layout.addLayout(below)
        super().__init__("card", layout, 4, 8, 4, 4)


def split(name: str, parts: Mapping[QWidget, int], down: bool = False) -> QSplitter:
    """Panes with their shares of the room. The window remembers each splitter by its name."""
    splitter = QSplitter(Qt.Orientation.Vertical if down else Qt.Orientation.Horizontal)
    splitter.setObjectName(name)
    splitter.setHandleWidth(10)
    splitter.setChildrenCollapsible(False)
    for part in parts:
        splitter.addWidget(part)
    splitter.setSizes([share * 1000 for share in parts.values()])
    return splitter


class Notice(QWidget):
    """What stands in for a view that is empty, loading or has failed."""

    def __init__(self, *actions: QWidget) -> None:
        super().__init__()
        self.title, self.text = Label(role="figure", wrap=True), Label(role="muted", wrap=True)
        for label in self.title, self.text:
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = column(None, self.title, self.text, row(None, *actions, None), None, gap=10)
        fill(self, layout, 48, 16, 48, 32)

    def say(self, title: str, text: str = "") -> None:
        self.title.setText(title)
        self.text.setText(text)


def tab_strip(name: str) -> QTabWidget:
    """Ctrl+1 to Ctrl+9 pick its tabs."""
    tabs = QTabWidget()
    tabs.setAccessibleName(name)
    tabs.tabBar().setAccessibleName(name)
    tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    for number in range(9):
        QShortcut(f"Ctrl+{number + 1}", tabs, partial(tabs.setCurrentIndex, number))
    return tabs


class Lazy(QWidget, Generic[W]):
    """A page that is built when it is first needed."""

    def __init__(self, build: Callable[[], W]) -> None:
        super().__init__()
        self._build, self._layout = build, column()
        self.built: W | None = None
        fill(self, self._layout, 0, 10, 0, 0)

    def get(self) -> W:
        if self.built is None:
            self.built = self._build()
            self._layout.addWidget(self.built)
            geometry.restore(self.built)
            self.built.show()
        return self.built


class Banner(Frame):
    def __init__(self, role: str, *actions: QWidget) -> None:
        self.text = Label(wrap=True)
        layout = row(self.text, *actions)
        layout.setStretch(0, 1)
        super().__init__(role, layout, 16, 6, 16, 6)
        self.hide()

    def say(self, text: str | None) -> None:
        self.text.setText(text or "")
        self.setVisible(bool(text))
