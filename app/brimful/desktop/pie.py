"""Draws the pie. Its size comes from the fill, and its level shows in colour and in shape."""

from msgspec import Struct
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QIcon, QPainter, QPainterPath, QPen, QPixmap

from brimful import palette
from brimful.model.status import Level, Status

SIZES = (16, 20, 22, 24, 32, 44, 48, 64)
_STEPS = 100
_FULL_TURN, _TOP = 360 * 16, 90 * 16  # Qt counts sixteenths of a degree
_GREY = QColor(palette.LEVEL["unknown"])
_BADGE = QColor("#2F6BDB")


class Look(Struct, frozen=True):
    """All that decides the pie's pixels. No level means no session."""

    level: Level | None = None
    fill: float | None = None
    stale: bool = False
    badge: bool = False  # a session needs the user

    @classmethod
    def of(cls, status: Status | None, stale: bool = False, badge: bool = False) -> "Look":
        if status is None:
            return cls(stale=stale, badge=badge)
        if status.fill is None:  # a known limit with no count yet is an empty pie, not a question
            level, fill = (Level.OK, 0.0) if status.limit.tokens else (Level.UNKNOWN, None)
        else:
            level, fill = status.level, round(min(status.fill, 1) * _STEPS) / _STEPS
        return cls(level, fill, stale=stale, badge=badge)


def _mark(painter: QPainter, box: QRectF, level: Level) -> None:
    """A badge with "!" for a warning, and "!!" when it is critical."""
    unit, centre = box.width() / 16, box.center()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor("#1B1E24"))
    painter.drawEllipse(centre, 4.5 * unit, 4.5 * unit)
    painter.setBrush(QColor("white"))
    for x in (-2.5, 0.5) if level is Level.CRITICAL else (-1,):
        left = round(centre.x() + x * unit)
        for top, height in (-3, 4), (2, 1.2):
            painter.drawRect(
                QRectF(
                    left,
                    round(centre.y() + top * unit),
                    round(2 * unit),
                    max(1, round(height * unit)),
                )
            )


def _question(painter: QPainter, box: QRectF) -> None:
    """Drawn as a path, so that the tray loads no font."""
    unit, centre = box.width() / 16, box.center()
    hook = QRectF(centre.x() - 2.3 * unit, centre.y() - 4 * unit, 4.6 * unit, 4.4 * unit)
    path = QPainterPath()
    path.arcMoveTo(hook, 180)
    path.arcTo(hook, 180, -265)
    path.lineTo(centre.x(), centre.y() + 1.3 * unit)
    painter.setPen(QPen(QColor("white"), 1.7 * unit, c=Qt.PenCapStyle.RoundCap))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawPath(path)
    painter.drawPoint(QPointF(centre.x(), centre.y() + 4.1 * unit))


def _badge(painter: QPainter, box: QRectF) -> None:
    """A ringed dot in the lower right corner."""
    radius = box.width() * 0.2
    painter.setOpacity(1)
    painter.setPen(QPen(QColor("white"), max(1.0, box.width() / 18)))
    painter.setBrush(_BADGE)
    painter.drawEllipse(box.bottomRight() - QPointF(1.15, 1.15) * radius, radius, radius)


def paint(painter: QPainter, box: QRectF, look: Look, marks: bool = True) -> None:
    """Every colour is a mid-tone, which shows on light and dark panels alike."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    colour = _GREY if look.stale or look.level is None else QColor(palette.LEVEL[look.level])
    line = max(1.0, round(box.width() / 12))
    ring = box.adjusted(line / 2, line / 2, -line / 2, -line / 2)
    pen = QPen(colour, line)
    if look.level is None:
        pen.setWidthF(max(line, 1.5))
        pen.setDashPattern([ring.width() * 3.1416 / 16 / pen.widthF()] * 2)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    track = QColor(colour)
    track.setAlpha(
        255 if look.level is Level.UNKNOWN else 0 if look.stale or look.level is None else 46
    )
    if look.stale and look.level:
        painter.setOpacity(0.8)
    painter.setPen(pen)
    painter.setBrush(track)
    painter.drawEllipse(ring)
    if look.level is Level.UNKNOWN:
        _question(painter, box)
    elif look.fill:
        gap = line * 2 if look.stale else line / 2
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPie(box.adjusted(gap, gap, -gap, -gap), _TOP, -round(look.fill * _FULL_TURN))
        if marks and not look.stale and look.level in (Level.WARNING, Level.CRITICAL):
            _mark(painter, box, look.level)
    if look.badge:
        _badge(painter, box)
    painter.restore()


def pixmap(look: Look, size: int) -> QPixmap:
    image = QPixmap(size, size)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        paint(painter, QRectF(0, 0, size, size), look)
    return image


def icon(look: Look) -> QIcon:
    """Drawn at each size that panels ask for, since scaling would blur it."""
    result = QIcon()
    for size in SIZES:
        result.addPixmap(pixmap(look, size))
    return result


def icon_with_text(look: Look, text: str) -> QIcon:
    """The pie with its fill beside it, for the menu bar of macOS, which takes a wide icon."""
    result, font = QIcon(), QFont()
    font.setWeight(QFont.Weight.DemiBold)
    for size in 18, 36:
        font.setPixelSize(size * 13 // 18)
        left = size * 11 // 9
        image = QPixmap(left + QFontMetrics(font).horizontalAdvance(text) + 1, size)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            paint(painter, QRectF(0, 0, size, size), look)
            painter.setFont(font)
            painter.setPen(QColor(palette.LEVEL[look.level or Level.UNKNOWN]))
            painter.drawText(
                image.rect().adjusted(left, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text
            )
        result.addPixmap(image)
    return result
