"""The composition bar and its legend."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPixmap,
)
from PySide6.QtWidgets import QToolTip, QWidget

from brimful import formats, palette
from brimful.desktop import theme
from brimful.desktop.window import words
from brimful.desktop.window.flow import Flow
from brimful.desktop.window.table import swatch
from brimful.desktop.window.widgets import Button, as_tip, fill
from brimful.model.item import CATEGORIES, Category
from brimful.model.report import Share

_NARROWEST = 3.0
_ARROWS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}
_UNRECORDED = (
    "What the API counted but the transcript does not hold. In sessions of older clients, that "
    "is the system prompt and the tool schemas."
)


def widths(tokens: Sequence[int], whole: int, room: float) -> list[float]:
    """In proportion, except that none vanishes: the others give up the room for that."""
    exact = [count * room / whole for count in tokens]
    spare = sum(max(0, width - _NARROWEST) for width in exact)
    needed = sum(max(0, _NARROWEST - width) for width in exact)
    kept = max(0, 1 - needed / spare) if spare else 0
    return [_NARROWEST + max(0, width - _NARROWEST) * kept for width in exact]


def describe(share: Share, shares: Sequence[Share]) -> str:
    part = formats.percent(share.tokens / sum(each.tokens for each in shares))
    return words.lines(
        f"{share.category.label}: {share.tokens:,} tokens, {part} of the context",
        words.BASIS[share.basis],
        _UNRECORDED if share.category is Category.UNRECORDED else None,
    )


class Bar(QWidget):
    """Its full width is the limit, where there is one."""

    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("What fills the window")
        self.setFixedHeight(14)
        self.shares: Sequence[Share] = ()
        self._limit: int | None = None

    def show_shares(self, shares: Sequence[Share], limit: int | None) -> None:
        self.shares, self._limit = shares, limit
        self.update()

    def _segments(self) -> list[tuple[Share, QRectF]]:
        tokens, left, found = [share.tokens for share in self.shares], 0.0, []
        sizes = widths(tokens, max(sum(tokens), self._limit or 0, 1), self.width())
        for share, width in zip(self.shares, sizes, strict=True):
            found.append((share, QRectF(left, 0, width, self.height())))
            left += width
        return found

    def _at(self, x: float) -> Share | None:
        return next((share for share, box in self._segments() if x < box.right()), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()), 4, 4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillPath(outline, QColor(theme.colours().line))
            for share, box in self._segments():
                piece = QPainterPath()
                piece.addRect(QRectF(box.adjusted(0, 0, -1, 0).toRect()))
                painter.fillPath(piece & outline, QColor(palette.CATEGORY[share.category]))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and (
            share := self._at(event.position().x())
        ):
            self.clicked.emit(share.category)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        if share := self._at(event.pos().x()):
            text = describe(share, self.shares)
        else:
            left = (self._limit or 0) - sum(each.tokens for each in self.shares)
            text = f"{formats.tokens(left)} left before the limit" if left > 0 else ""
        QToolTip.showText(event.globalPos(), as_tip(text), self)
        return True


def _icon(colour: str) -> QPixmap:
    image = QPixmap(48, 48)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        swatch(painter, QRectF(0, 6, 36, 36), colour, 10)
    return image


class Legend(QWidget):
    """It is one stop for the Tab key. The arrow keys move among its chips."""

    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        flow = Flow(4, 0)
        fill(self, flow)
        self.chips: dict[Category, Button] = {}
        for category in CATEGORIES:
            chip = self.chips[category] = Button("", role="chip")
            chip.clicked.connect(lambda _=False, each=category: self.clicked.emit(each))
            chip.setIcon(_icon(palette.CATEGORY[category]))
            chip.setIconSize(chip.iconSize().scaled(12, 12, Qt.AspectRatioMode.KeepAspectRatio))
            chip.hide()
            chip.installEventFilter(self)
            flow.addWidget(chip)

    def show_shares(self, shares: Sequence[Share], sizes: bool = True) -> None:
        found = {share.category: share for share in shares}
        for category, chip in self.chips.items():
            if (share := found.get(category)) and sizes:
                size = words.size(share.tokens, share.basis)
                chip.say(f"{category.label} {size}", describe(share, shares))
            elif share:
                chip.say(category.label)
            chip.setVisible(share is not None)
        if shown := self._shown():
            self._make_stop(next((chip for chip in shown if chip.hasFocus()), shown[0]))

    def _shown(self) -> list[Button]:
        return [chip for chip in self.chips.values() if not chip.isHidden()]

    def _make_stop(self, stop: Button) -> None:
        for chip in self.chips.values():
            chip.setFocusPolicy(Qt.FocusPolicy.TabFocus if chip is stop else Qt.FocusPolicy.NoFocus)

    def eventFilter(self, chip: QObject, event: QEvent) -> bool:
        pressed = event.type() == QEvent.Type.KeyPress
        if not (pressed and isinstance(event, QKeyEvent) and isinstance(chip, Button)):
            return False
        if step := _ARROWS.get(Qt.Key(event.key())):
            shown = self._shown()
            self._make_stop(following := shown[(shown.index(chip) + step) % len(shown)])
            following.setFocus(Qt.FocusReason.TabFocusReason)
        return bool(step)
