"""What a session has cost so far, over time, with its cache misses marked."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from brimful import formats, palette
from brimful.desktop import theme
from brimful.desktop.window import words
from brimful.desktop.window.plot import Areas, Array, Plot, short_dollars, thinned
from brimful.model.cost import CacheMiss
from brimful.model.report import Report


class Spending(Plot):
    def __init__(self) -> None:
        self._times: Array = np.empty(0)
        super().__init__("Cost over time")
        self._totals: Array = np.empty(0)
        self._misses: list[CacheMiss] = []
        self._area, self._line = self.add(Areas()), self.add_line()
        self.marks = self.add(
            pg.ScatterPlotItem(size=9, symbol="d", brush=palette.LEVEL["warning"])
        )
        self.y_axis.word(short_dollars)

    def show_report(self, report: Report | None, misses: list[CacheMiss]) -> None:
        points = np.array(report.cost_over_time if report else ()).reshape(-1, 2)
        self._times, self._totals = points[:, 0], points[:, 1].cumsum()
        self._misses = [miss for miss in misses if miss.time]
        self.show_empty(
            "" if len(points) else "No request here has a price, so there is nothing to chart."
        )
        if report is None:
            self.reset_zoom()
        self.draw()

    def draw(self) -> None:
        if not len(times := self._times):
            return
        colours, margin = theme.colours(), max(2, (times[-1] - times[0]) / 100)
        self.frame(times[0] - margin, times[-1] + margin, 0, max(self._totals[-1], 0.01) * 1.1)
        start, stop = np.searchsorted(times, self.box.viewRange()[0])
        shown = thinned(self._totals, max(0, start - 1), min(len(times), stop + 1), 500)
        # Steps, since nothing is spent between two requests.
        x = np.append(times[shown].repeat(2), times[shown[-1]] + margin)
        y = np.append([0], self._totals[shown].repeat(2))
        tint = QColor(colours.accent)
        tint.setAlpha(35)
        self._area.set([(x, np.zeros(len(x)), y, tint)])
        self._line.setData(x, y, pen=pg.mkPen(colours.accent, width=1))
        at = [miss.time or 0 for miss in self._misses]
        self.marks.setData(at, self._total_at(at), pen=colours.card)

    def _total_at(self, times: list[float]) -> Array:
        return self._totals[np.maximum(0, np.searchsorted(self._times, times, "right") - 1)]

    def describe(self, at: QPointF) -> str:
        reach = 5 * self.box.viewPixelSize()[0]
        miss = min(self._misses, key=lambda each: abs((each.time or 0) - at.x()), default=None)
        near = miss if miss and abs((miss.time or 0) - at.x()) <= reach else None
        return words.lines(
            f"{formats.dollars(self._total_at([at.x()])[0])} by {formats.moment(at.x())}",
            near and f"Cache miss, {formats.dollars(near.usd)}: {near.cause}",
        )
