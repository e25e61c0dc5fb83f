"""Draws one entry of the panel's list: a heading, or a session with its buttons."""

import time
from enum import StrEnum

from msgspec import Struct
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from brimful import palette
from brimful.desktop import pie, theme
from brimful.desktop.window.table import swatch, write
from brimful.model.now import Group, LiveRow
from brimful.model.status import Level

MARGIN = 16
_PIE = 24
_TONES = {Group.WAITING: "accent", Group.FAILED: "danger"}


class Act(StrEnum):
    GO_TO = "Go to"
    COMPACT = "/compact…"


class Listed(Struct, frozen=True, kw_only=True):
    row: LiveRow
    look: pie.Look
    client: str | None  # named only where the list has sessions of several

    @property
    def acts(self) -> tuple[Act, ...]:
        filling = self.row.status.level.rank >= Level.NOTICE.rank
        return (Act.GO_TO, Act.COMPACT) if filling else (Act.GO_TO,)

    def details(self) -> list[str]:
        """What follows its state."""
        row = self.row
        cost = row.status.request_cost_text if row.group is Group.NEARLY_FULL else None
        return list(filter(None, (row.time_text(time.time()), row.runway_text, cost)))

    def description(self) -> str:
        """All that is drawn, for a screen reader and the tooltip."""
        row = self.row
        first = " · ".join(filter(None, (row.label, self.client, row.fill_text)))
        return f"{first}\n{' · '.join((row.state_text, *self.details()))}"


def _font(base: QFont, scale: float = 1, bold: bool = False) -> QFont:
    font = QFont(base)
    font.setPointSizeF(base.pointSizeF() * scale)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


class Artist:
    """Every size follows the font."""

    def __init__(self, font: QFont) -> None:
        self._plain, self._bold = font, _font(font, bold=True)
        self._small, self._caps = _font(font, 0.92), _font(font, 0.82, bold=True)
        self._caps.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, 0.8)
        metrics = QFontMetrics(font)
        self._line = metrics.height() + 6
        self._button_width = QFontMetrics(self._small).horizontalAdvance(Act.COMPACT) + 16
        self._fill_width = metrics.horizontalAdvance("100% full") + 4
        self.heading_height, self.row_height = self._line + 6, 2 * self._line + 14

    def buttons(self, box: QRect, session: Listed) -> dict[Act, QRect]:
        left, height = box.right() - MARGIN - self._button_width + 1, self._line
        if len(session.acts) == 1:
            top = box.center().y() - height // 2
            return {Act.GO_TO: QRect(left, top, self._button_width, height + 2)}
        return {
            act: QRect(left, box.top() + 6 + number * (height + 2), self._button_width, height)
            for number, act in enumerate(session.acts)
        }

    def heading(self, painter: QPainter, box: QRect, group: Group) -> None:
        painter.setFont(self._caps)
        write(painter, box.adjusted(MARGIN, 8, 0, 0), group.upper(), _TONES.get(group, "muted"))

    def session(
        self, painter: QPainter, box: QRect, session: Listed, back: str | None, hovered: Act | None
    ) -> None:
        """`back` is the colour behind a row that is selected or under the pointer."""
        row = session.row
        if back:
            swatch(painter, QRectF(box.adjusted(6, 1, -6, -1)), back, 7)
        middle = box.center().y() + 1
        pie.paint(painter, QRectF(box.left() + MARGIN, middle - _PIE / 2, _PIE, _PIE), session.look)
        right = box.right() - MARGIN - self._button_width - 12
        figures = QRect(
            right - self._fill_width, middle - self._line + 1, self._fill_width, self._line
        )
        painter.setFont(self._bold if row.group is Group.NEARLY_FULL else self._plain)
        used = write(painter, figures.adjusted(-40, 0, 0, 0), row.fill_text, "text", right=True)
        self._trail(
            painter, QRectF(figures.translated(0, self._line).adjusted(8, 1, 0, -6)), session
        )
        left = box.left() + MARGIN + _PIE + 12
        self._name(
            painter, QRect(left, figures.top(), right - used - 10 - left, self._line), session
        )
        below = QRect(left, middle - 1, figures.left() - left, self._line)
        self._state(painter, below, session)
        for act, place in self.buttons(box, session).items():
            primary = act is Act.GO_TO and row.group is Group.WAITING
            self._button(painter, place, act, primary, act is hovered)

    def _name(self, painter: QPainter, box: QRect, session: Listed) -> None:
        status = session.row.status
        project, title = status.project_name, status.label.removeprefix(status.project_name)
        painter.setFont(self._bold)
        used = write(painter, box.adjusted(0, 0, -box.width() // 2, 0), project, "text")
        painter.setFont(self._plain)
        ending = "".join(f" · {word}" for word in (session.row.tag[:24], session.client) if word)
        kept = painter.fontMetrics().horizontalAdvance(ending) + 1
        used += write(painter, box.adjusted(used, 0, -kept, 0), title, "text")
        write(painter, box.adjusted(used, 0, 0, 0), ending, "muted")

    def _state(self, painter: QPainter, box: QRect, session: Listed) -> None:
        """The time always shows. The other details show where they fit whole."""
        painter.setFont(self._small)
        row, width = session.row, painter.fontMetrics().horizontalAdvance
        details = [f" · {detail}" for detail in session.details()]
        tone = {Group.WAITING: "text", Group.FAILED: "danger"}.get(row.group, "muted")
        kept = width(details[0]) + 2 if details else 0
        used = write(painter, box.adjusted(0, 0, -kept, 0), row.state_text, tone)
        for detail in details:
            if used + width(detail) >= box.width():
                break
            used += write(painter, box.adjusted(used, 0, 0, 0), detail, "muted")

    def _trail(self, painter: QPainter, box: QRectF, session: Listed) -> None:
        """The latest requests' contexts. The top of the box is the limit."""
        row = session.row
        if len(row.trail) < 2:
            return
        top, step = (
            max(row.status.limit.tokens or 1, *row.trail),
            box.width() / (len(row.trail) - 1),
        )
        points = [
            QPointF(box.left() + number * step, box.bottom() - box.height() * context / top)
            for number, context in enumerate(row.trail)
        ]
        colour = QColor(palette.LEVEL[row.status.level])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour, 1.4))
        painter.drawPolyline(points)
        colour.setAlpha(50)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon([box.bottomLeft(), *points, box.bottomRight()])

    def _button(
        self, painter: QPainter, box: QRect, text: str, primary: bool, hovered: bool
    ) -> None:
        colours = theme.colours()
        edge = colours.solid if primary else colours.border
        swatch(
            painter,
            QRectF(box),
            (colours.text if primary else colours.accent) if hovered else edge,
            6,
        )
        swatch(
            painter,
            QRectF(box.adjusted(1, 1, -1, -1)),
            colours.solid if primary else colours.card,
            5,
        )
        painter.setFont(self._small)
        painter.setPen(QColor("white" if primary else colours.text))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
