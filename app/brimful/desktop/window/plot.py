"""The pyqtgraph plot behind every chart: themed, zoomable, and usable by keyboard.

Import this module only where a chart is built, since pyqtgraph takes a quarter of a second.
A chart makes its items once and gives them new data. Items left to the garbage collector could
be destroyed on the worker's thread.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QMouseEvent, QPainter, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QGraphicsGridLayout, QToolTip

from brimful import formats
from brimful.desktop import theme
from brimful.desktop.window.crosshair import Crosshair
from brimful.desktop.window.widgets import Button, as_tip

Array = np.ndarray[Any, Any]
DASHED = Qt.PenStyle.DashLine
_DAY = 86_400
_SMOOTH_EDGES = 40  # chart heights of edge: antialiasing more than this takes several frames
_TIP_MS = 3_600_000  # the tooltip stays for as long as the mouse does
_CLICK = 4  # pixels that the mouse may move before a click becomes a drag
_ZOOM = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}


def short_tokens(value: float) -> str:
    return formats.tokens(value).replace(".0", "")


def short_dollars(value: float) -> str:
    return f"${value:,.0f}" if value == round(value) else f"${value:,.{2 if value >= 0.01 else 3}f}"


def thinned(values: Array, start: int, stop: int, most: int) -> Array:
    """Indexes of about `most` values that keep every peak and every drop."""
    size = -(-(stop - start) * 2 // most)
    if size <= 2:
        return np.arange(start, stop)
    blocks = values[start : stop - (stop - start) % size].reshape(-1, size)
    firsts = start + size * np.arange(len(blocks))
    rest = np.arange(start + blocks.size, stop)
    return np.unique(
        np.concatenate(
            [[start, stop - 1], firsts + blocks.argmin(1), firsts + blocks.argmax(1), rest]
        )
    )


class Axis(pg.DateAxisItem):  # type: ignore[misc]
    """Numbers in the chart's own `wording`, or with none, dates."""

    wording: Callable[[float], str] | None = None
    whole = False  # whether ticks fall on whole numbers only

    def word(self, wording: Callable[[float], str] | None, whole: bool = False) -> None:
        self.wording, self.whole, self.picture = wording, whole, None
        self.update()

    def tickValues(self, low: float, high: float, size: float) -> Any:
        if self.wording is None:
            return super().tickValues(low, high, size * (0.5 if high - low > 2 * _DAY else 1))
        rough = (high - low) / max(1.5, size / (70 if self.orientation == "bottom" else 34))
        unit = 10.0 ** np.floor(np.log10(rough))
        step = max(next(n * unit for n in (1, 2, 5, 10) if n * unit >= rough), self.whole)
        return [(step, list(np.arange(max(0, np.ceil(low / step)), high // step + 1) * step))]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> Any:
        if self.wording is None and _DAY <= spacing < 28 * _DAY:  # pyqtgraph leaves the month out
            return [formats.moment(value, "%d %b").lstrip("0") for value in values]
        if self.wording is None:
            return super().tickStrings(values, scale, spacing)
        return [self.wording(round(value, 6)) for value in values]


class Areas(pg.GraphicsObject):  # type: ignore[misc]
    """Filled bands in one item. A stack of pyqtgraph's own fills paints several times slower."""

    def __init__(self) -> None:
        super().__init__()
        self._shapes: list[tuple[QPolygonF, QColor]] = []
        self._bounds, self._smooth = QRectF(), True

    def set(self, bands: Sequence[tuple[Array, Array, Array, QColor]]) -> None:
        """Each band is its x values, its lower and upper edges, and its colour."""
        self.prepareGeometryChange()
        self._shapes, self._bounds, travel = [], QRectF(), 0.0
        for x, low, high, colour in bands:
            shape = pg.functions.create_qpolygonf(2 * len(x))
            points = pg.functions.ndarray_from_qpolygonf(shape)
            points[:, 0], points[:, 1] = np.append(x, x[::-1]), np.append(high, low[::-1])
            self._shapes.append((shape, colour))
            self._bounds |= shape.boundingRect()
            travel += np.abs(np.diff(points[:, 1])).sum()
        self._smooth = bool(travel < _SMOOTH_EDGES * self._bounds.height())
        self.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, self._smooth)
        painter.setPen(Qt.PenStyle.NoPen)
        for shape, colour in self._shapes:
            painter.setBrush(colour)
            painter.drawPolygon(shape)


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """A chart overrides `draw`, and `describe`, `click` and `step` where it answers the user."""

    zoom_changed = Signal(bool)
    _colours: theme.Colours | None = None

    def __init__(self, name: str) -> None:
        super().__init__(background=None)
        # A PlotItem would also build a menu of forms that is never shown, which is slow.
        self.chart, self.box = pg.GraphicsWidget(), pg.ViewBox(enableMenu=False)
        self.y_axis, self.x_axis = Axis("left"), Axis("bottom")
        grid = QGraphicsGridLayout(self.chart)
        grid.setContentsMargins(0, 6, 10, 0)
        grid.setSpacing(0)
        for item, row, column in (self.y_axis, 0, 0), (self.box, 0, 1), (self.x_axis, 1, 1):
            grid.addItem(item, row, column)
        grid.setRowStretchFactor(0, 1)
        grid.setColumnStretchFactor(1, 1)
        self.setCentralItem(self.chart)
        self.zoomed, self.empty = False, ""
        self._pressed = QPointF()
        self.crosshair = Crosshair(self)
        self.small = QFont(self.font())
        self.small.setPointSizeF(self.small.pointSizeF() * 0.88)
        self.setAccessibleName(name)
        self.setProperty("role", "plot")
        self.setMinimumHeight(110)
        self.box.disableAutoRange()
        self.box.setMouseEnabled(x=True, y=False)
        self.box.sigRangeChangedManually.connect(self._zoomed)
        self.box.sigResized.connect(lambda: self.draw())
        for axis in self.x_axis, self.y_axis:
            axis.linkToView(self.box)
            axis.setStyle(tickFont=self.small, tickLength=0, tickTextOffset=6, tickAlpha=255)
            axis.setZValue(-1000)
        self.y_axis.setStyle(hideOverlappingLabels=False)
        self.y_axis.setWidth(self.fontMetrics().horizontalAdvance("$0,000") + 6)
        self.y_axis.setGrid(255)
        self.y_axis.word(short_tokens)
        self._colour_axes()

    def add(self, item: Any) -> Any:
        self.box.addItem(item, ignoreBounds=True)
        return item

    def add_line(self) -> Any:
        return self.add(pg.PlotCurveItem(antialias=True))

    def add_text(self, anchor: tuple[float, float]) -> Any:
        """Set its text with `setText`, which is plain. pyqtgraph's titles and legends take HTML."""
        text = pg.TextItem(anchor=anchor)
        text.setFont(self.small)
        return self.add(text)

    def stroke(self, colour: str, width: float = 1, **style: object) -> Any:
        """pyqtgraph's pens count the screen's pixels, which makes hairlines on a dense one."""
        return pg.mkPen(colour, width=width * self.devicePixelRatioF(), **style)

    def reset_button(self) -> Button:
        """It shows while the chart is zoomed."""
        button = Button("Reset zoom", self.reset_zoom, "link")
        button.hide()
        self.zoom_changed.connect(button.setVisible)
        return button

    def frame(self, left: float, right: float, low: float, high: float) -> None:
        """The extent of the data. A zoom that the user has made stays."""
        self.box.setLimits(xMin=left, xMax=right, minXRange=min(4, right - left))
        across = None if self.zoomed else (left, right)
        self.box.setRange(xRange=across, yRange=(low, high), padding=0)

    def show_empty(self, text: str) -> None:
        """With text, that stands in for the chart."""
        self.empty = text
        self.chart.setVisible(not text)
        self.viewport().update()

    def draw(self) -> None:
        """Give the items their data and colours."""

    def describe(self, at: QPointF) -> str:
        return ""

    def snap(self, at: QPointF) -> QPointF:
        """Where the crosshair goes: the point that `describe` tells of."""
        return at

    def click(self, at: QPointF) -> None:
        """`at` is in the data's coordinates."""

    def step(self, by: int) -> None:
        """An arrow key moves the choice."""

    def _zoomed(self) -> None:
        (left, right), (least, most) = self.box.viewRange()[0], self.box.state["limits"]["xLimits"]
        self.zoomed = bool(right - left < (most - least) * 0.999)  # Qt refuses numpy's bool
        self.zoom_changed.emit(self.zoomed)
        self.draw()

    def reset_zoom(self) -> None:
        self.zoomed = False
        self.zoom_changed.emit(False)
        self.draw()

    def _colour_axes(self) -> None:
        self._colours = colours = theme.colours()
        for axis in self.x_axis, self.y_axis:
            axis.setPen(pg.mkPen(None))
            axis.setTickPen(colours.line)
            axis.setTextPen(colours.muted)

    def _point(self, event: QMouseEvent) -> QPointF:
        return QPointF(self.box.mapSceneToView(self.mapToScene(event.position().toPoint())))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._colours not in (None, theme.colours()):
            self._colour_axes()
            self.draw()

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        if self.empty:
            painter.setPen(QColor(theme.colours().muted))
            flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
            painter.drawText(self.viewport().rect().adjusted(20, 0, -20, 0), flags, self.empty)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        at = self._point(event)
        text = "" if self.empty or event.buttons() else self.describe(at)
        place = event.globalPosition().toPoint()
        QToolTip.showText(place, as_tip(text), self.viewport(), QRect(), _TIP_MS)
        if text:
            area = self.mapFromScene(self.box.sceneBoundingRect()).boundingRect()
            self.crosshair.show_at(self.mapFromScene(self.box.mapViewToScene(self.snap(at))), area)
        else:
            self.crosshair.hide()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            return True  # Qt would replace the tooltip with the scene's own, which is empty
        if event.type() in (QEvent.Type.Leave, QEvent.Type.Hide) and self._colours:
            self.crosshair.hide()
        return bool(super().viewportEvent(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        still = (event.position() - self._pressed).manhattanLength() <= _CLICK
        if still and event.button() is Qt.MouseButton.LeftButton and not self.empty:
            self.click(self._point(event))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.crosshair.hide()
        if not self.empty:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        stride = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        if self.empty:
            event.ignore()
        elif key in _ZOOM:
            self.box.scaleBy(x=_ZOOM[key])
            self._zoomed()
        elif key == Qt.Key.Key_0:
            self.reset_zoom()
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Up):
            self.step(-stride)
        elif key in (Qt.Key.Key_Right, Qt.Key.Key_Down):
            self.step(stride)
        else:
            event.ignore()
