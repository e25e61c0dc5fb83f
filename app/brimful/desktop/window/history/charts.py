"""The charts of the History view."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QWheelEvent

from brimful import formats, palette
from brimful.desktop import theme
from brimful.desktop.window import words
from brimful.desktop.window.plot import Plot, short_dollars, short_tokens, thinned
from brimful.model.cost import CostRow
from brimful.model.summary import Start
from brimful.services.history.comparison import Compared
from brimful.services.history.history import UNKNOWN
from brimful.services.history.periods import days_of, month_number

SERIES = tuple(
    palette.CATEGORY[name]
    for name in ("tool_results", "prompts", "replies", "thinking", "tool_calls", "images")
)
_BAR_PIXELS, _NAME_PIXELS = 21, 170


def _day(value: float) -> str:
    day = date.fromordinal(max(1, int(value)))
    return f"{day.day} {day:%b}" + ("" if day.year == date.today().year else f" {day:%y}")


def _week(value: float) -> str:
    return _day(7 * int(value) + 1)


def _month(value: float) -> str:
    year, month = divmod(int(value), 12)
    return f"{date(max(1, year), month + 1, 1):%b %Y}"


_WORDINGS = {"day": _day, "week": _week, "month": _month}


def _place(period: str, key: str) -> int:
    """Each period is one step along the axis. The calendar's first day is a Monday."""
    first = days_of(period, key)[0]
    if period == "month":
        return month_number(first)
    return first.toordinal() // 7 if period == "week" else first.toordinal()


class Bars(Plot):
    """Periods stand side by side. Projects and models lie one below another, so that names fit."""

    chosen = Signal(object)  # a CostRow, or None

    def __init__(self, days: bool) -> None:
        self.rows: Sequence[CostRow] = ()
        super().__init__("Totals. Arrow keys choose a bar, and the table lists its sessions.")
        self._days, self._dollars, self._by = days, True, "day"
        self.key: str | None = None
        self._first = 0  # the top row in sight
        self.bars = self.add(pg.BarGraphItem(x=[0], height=[0], width=1))
        if not days:
            self.box.setMouseEnabled(x=False, y=False)
            self.box.invertY()
            self.y_axis.setGrid(False)
            self.x_axis.setGrid(255)
            self.y_axis.setWidth(_NAME_PIXELS + 14)

    def show_rows(
        self, rows: Sequence[CostRow], by: str, dollars: bool, key: str | None, empty: str
    ) -> None:
        self._by, self._dollars, self.key = by, dollars, key
        if self._days:
            self.rows = [row for row in rows if row.key != UNKNOWN]
        else:
            self.rows = sorted(rows, key=lambda row: -self._value(row))
        self.show_empty("" if self.rows else empty)
        self.draw()

    def _value(self, row: CostRow) -> float:
        return row.usd or 0 if self._dollars else row.tokens.total

    def _places(self) -> list[int]:
        if self._days:
            return [_place(self._by, row.key) for row in self.rows]
        return list(range(len(self.rows)))

    @property
    def _fit(self) -> int:
        return max(1, int(self.box.height() // _BAR_PIXELS))

    def draw(self) -> None:
        if not (rows := self.rows):
            return
        places, values = self._places(), [self._value(row) for row in rows]
        faint = QColor(SERIES[0])
        faint.setAlpha(80)
        brushes = [QColor(SERIES[0]) if self.key in (None, row.key) else faint for row in rows]
        top, amount = max(values) * 1.05 or 1, short_dollars if self._dollars else short_tokens
        if self._days:
            self.y_axis.word(amount)
            self.x_axis.word(_WORDINGS[self._by], whole=True)
            fewest = 7 if self._by == "day" else 3
            margin = max(0.6, (places[-1] - places[0]) / 50)
            self.frame(
                min(places[0], places[-1] - fewest + 1) - margin, places[-1] + margin, 0, top
            )
            left, right = self.box.viewRange()[0]
            width = max(0.75, 2 * (right - left) / max(self.box.width(), 1))
            self.bars.setOpts(
                x=places, width=width, height=values, brushes=brushes, pen=pg.mkPen(None)
            )
            return
        self.x_axis.word(amount)
        self._first = first = max(0, min(self._first, len(rows) - self._fit))
        self.frame(0, top, first - 0.5, first + self._fit - 0.5)
        cut = self.fontMetrics().elidedText
        names = [
            (
                n,
                cut(
                    rows[n].label
                    + (" (unpriced)" if self._dollars and rows[n].usd is None else ""),
                    Qt.TextElideMode.ElideLeft,
                    _NAME_PIXELS,
                ),
            )
            for n in places[first : first + self._fit]
        ]
        self.y_axis.setTicks([names])
        self.bars.setOpts(
            x=None, x0=0, y=places, height=0.66, width=values, brushes=brushes, pen=pg.mkPen(None)
        )

    def _at(self, at: QPointF) -> CostRow | None:
        away = np.abs(np.array(self._places()) - (at.x() if self._days else at.y()))
        reach = max(0.5, 5 * self.box.viewPixelSize()[0]) if self._days else 0.5
        return self.rows[int(away.argmin())] if away.min() <= reach else None

    def describe(self, at: QPointF) -> str:
        if (row := self._at(at)) is None:
            return ""
        tokens = f"{formats.tokens(row.tokens.total)} tokens"
        figures = words.joined(words.price(row), tokens, formats.count(row.requests, "request"))
        return words.lines(row.label, figures, "Click to list its sessions")

    def click(self, at: QPointF) -> None:
        row = self._at(at)
        self.chosen.emit(row if row and row.key != self.key else None)

    def step(self, by: int) -> None:
        keys = [row.key for row in self.rows]
        number = min(max(0, keys.index(self.key) + by), len(keys) - 1) if self.key in keys else 0
        self._first = min(number, max(self._first, number - self._fit + 1))
        self.chosen.emit(self.rows[number])

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._days:
            super().wheelEvent(event)
        else:
            self._first -= int(np.sign(event.angleDelta().y()))
            self.draw()


class Starts(Plot):
    """The context that each session of a project started with."""

    chosen = Signal(str)

    def __init__(self) -> None:
        self.starts: Sequence[Start] = ()
        super().__init__("The context that each session started with")
        self._line, self._dots = self.add_line(), self.add(pg.ScatterPlotItem())

    def show_starts(self, starts: Sequence[Start], empty: str) -> None:
        self.starts = [start for start in starts if start.time]
        self.show_empty("" if self.starts else empty)
        self.draw()

    def draw(self) -> None:
        if not (starts := self.starts):
            return
        x, y = [start.time or 0 for start in starts], [start.tokens for start in starts]
        margin = max(3600, (x[-1] - x[0]) / 30)
        self.frame(x[0] - margin, x[-1] + margin, 0, max(max(y), 1) * 1.15)
        self._line.setData(x, y, pen=pg.mkPen(SERIES[0]))
        self._dots.setData(
            x, y, pen=theme.colours().card,
            size=[11 if start.growth else 7 for start in starts],
            symbol=["t1" if start.growth else "o" for start in starts],
            brush=[palette.LEVEL["warning"] if start.growth else SERIES[0] for start in starts],
        )  # fmt: skip

    def _at(self, at: QPointF) -> Start:
        across, up = self.box.viewPixelSize()
        return min(
            self.starts,
            key=lambda s: np.hypot(((s.time or 0) - at.x()) / across, (s.tokens - at.y()) / up),
        )

    def snap(self, at: QPointF) -> QPointF:
        start = self._at(at)
        return QPointF(start.time or 0, start.tokens)

    def describe(self, at: QPointF) -> str:
        start = self._at(at)
        began = f"{formats.moment(start.time)}: started with {formats.tokens(start.tokens)}"
        return words.lines(began, step_text(start), "Click to open the session")

    def click(self, at: QPointF) -> None:
        self.chosen.emit(self._at(at).session_id)


def step_text(start: Start) -> str | None:
    if not start.growth:
        return None
    return f"+{formats.tokens(start.growth)}: {start.cause or 'the cause is not recorded'}"


class Overlay(Plot):
    """The trajectories of several sessions, by request."""

    def __init__(self) -> None:
        self.compared: Sequence[Compared] = ()
        super().__init__("Context by request")
        self.curves = [self.add_line() for _ in SERIES]
        self.x_axis.word("{:,.0f}".format, whole=True)

    def show_compared(self, compared: Sequence[Compared], empty: str = "") -> None:
        self.compared = compared
        self._series = [np.array([context for _, context in c.trajectory]) for c in compared]
        drawn = any(map(len, self._series))
        self.show_empty("" if drawn else empty or "No request of the main thread is on record.")
        self.reset_zoom()

    def draw(self) -> None:
        if not self.compared or self.empty:
            return
        top = max(series.max(initial=1) for series in self._series)
        self.frame(0, max(map(len, self._series)) + 1, 0, top * 1.08)
        left, right = self.box.viewRange()[0]
        for number, curve in enumerate(self.curves):
            curve.setVisible(number < len(self._series))
        for curve, colour, series in zip(self.curves, SERIES, self._series, strict=False):
            stop = min(len(series), int(right) + 1)
            shown = thinned(series, min(stop, max(0, int(left) - 1)), stop, 400)
            curve.setData(shown + 1, series[shown], pen=pg.mkPen(colour, width=1.6))

    def describe(self, at: QPointF) -> str:
        number = max(1, round(at.x()))
        held = [c for c in self.compared if number <= len(c.trajectory)]
        sizes = (
            f"{formats.tokens(c.trajectory[number - 1][1])}  {c.session.name[:60]}" for c in held
        )
        return words.lines(f"Request {number:,}", *sizes)
