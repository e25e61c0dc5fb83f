"""The two lines that follow the mouse over a chart."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from brimful.desktop import theme


class _Hair(QWidget):
    def __init__(self, chart: QWidget) -> None:
        super().__init__(chart)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = QColor(theme.colours().text)
        colour.setAlpha(110)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour)


class Crosshair:
    """Each line is a thin widget, so moving it repaints only a strip of the chart."""

    def __init__(self, chart: QWidget) -> None:
        self.upright, self.level = _Hair(chart), _Hair(chart)

    def show_at(self, point: QPoint, area: QRect) -> None:
        self.upright.setGeometry(point.x(), area.top(), 1, area.height())
        self.level.setGeometry(area.left(), point.y(), area.width(), 1)
        self.upright.setVisible(area.left() <= point.x() <= area.right())
        self.level.setVisible(area.top() <= point.y() <= area.bottom())

    def hide(self) -> None:
        self.upright.hide()
        self.level.hide()
