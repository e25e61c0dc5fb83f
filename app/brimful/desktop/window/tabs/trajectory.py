"""The context of each request, stacked by category, with the limit, the projection and habits."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent

from brimful import formats, palette
from brimful.desktop import theme
from brimful.desktop.window import words
from brimful.desktop.window.links import Links, Selection
from brimful.desktop.window.plot import DASHED, Areas, Array, Plot, thinned
from brimful.model.item import CATEGORIES
from brimful.model.report import Report, Step
from brimful.model.status import Status

_MOST_POINTS = 300
_FAR = 5  # times the highest context
_JUMPS, _JUMP_SHARE, _JUMP_PIXELS = 8, 0.02, 7
_HABITS = {"green": "ok", "yellow": "notice", "red": "critical"}
_STRIP = 22  # pixels below zero for the habits score
_TIME, _CONTEXT, _GROWTH, _STACK = 0, 1, 2, 3  # columns of the table of steps


def _row(step: Step) -> tuple[float, ...]:
    jump = 0 if step.cause is None else step.growth or 0
    return (step.time or 0, step.context, jump, *step.tokens)


class TrajectoryChart(Plot):
    def __init__(self, links: Links) -> None:
        self._report: Report | None = None
        super().__init__(
            "Context by request. Arrow keys choose a request, and Enter opens its cause."
        )
        self._links, self._by_time = links, False
        self._moment: int | None = None
        self._steps = np.empty((0, _STACK + len(CATEGORIES)))
        self._x: Array = np.empty(0)
        self.jumps: Array = np.empty(0, int)
        self.areas = self.add(Areas())
        self.projection, self.limit, self.cuts, self.cursor_line = (
            self.add_line() for _ in range(4)
        )
        self._dots = self.add(pg.ScatterPlotItem(size=7))
        self.limit_text, self.habits_text = self.add_text((0, 1)), self.add_text((1, 0.5))
        self.habits_text.setParentItem(self.chart)
        self._cut_marks = self.add(pg.ScatterPlotItem(size=9, symbol="t", pen=None))

    def show_report(self, report: Report | None, moment: int | None, by_time: bool) -> None:
        old, steps = self._report.steps if self._report else (), report.steps if report else ()
        # All but the last of the earlier steps are the same objects, unless the thread was reread.
        same = len(old) - 1 if 1 < len(old) <= len(steps) and old[-2] is steps[len(old) - 2] else 0
        fresh = np.array([_row(step) for step in steps[same:]]).reshape(-1, self._steps.shape[1])
        self._steps = np.concatenate([self._steps[:same], fresh])
        times = np.maximum.accumulate(self._steps[:, _TIME])
        by_time = by_time and bool(times.any())
        self._x = (
            np.maximum(times, times[times > 0][0]) if by_time else np.arange(1.0, len(steps) + 1)
        )
        self._report, self._moment = report, moment
        self.x_axis.word(None if by_time else "{:,.0f}".format, whole=True)
        if report and report.present_only:
            self.show_empty("Reading earlier cycles…")
        else:
            self.show_empty("" if steps else "The chart begins with the first request.")
        if by_time != self._by_time or report is None:
            self._by_time = by_time
            self.reset_zoom()
        else:
            self.draw()

    def draw(self) -> None:
        if not (report := self._report) or not report.steps:
            return
        status, x, context = report.status, self._x, self._steps[:, _CONTEXT]
        colours, limit = theme.colours(), status.limit.tokens
        ahead = self._ahead(report)
        span = max(x[-1] - x[0], 1)
        # The projection may run off the edge: it must not squeeze what has happened.
        right = x[-1] + (min(ahead[2], span / 2) if ahead else 0) + (len(x) == 1 or span == 1)
        peak = max(context.max(), 1)
        # A limit that is far off would flatten the stack, so it stays above the chart.
        far = bool(limit and limit > _FAR * peak)
        top = 1.5 * peak if far else max(peak, limit or 0)
        pixel = top / max(self.box.height() - _STRIP - 16, 20)
        self.frame(x[0], right, -_STRIP * pixel, top + 16 * pixel)
        left, right = self.box.viewRange()[0]
        start = min(max(0, int(np.searchsorted(x, left)) - 1), len(x) - 1)
        stop = min(len(x), int(np.searchsorted(x, right)) + 1)
        shown = thinned(context, start, stop, _MOST_POINTS)
        at = x[shown]
        if len(shown) == 1:
            shown, at = shown.repeat(2), at + np.array([0, 0.2])
        edges = np.cumsum(self._steps[shown, _STACK:], axis=1)
        bands = [
            (at, edges[:, n] - own, edges[:, n], QColor(palette.CATEGORY[category]))
            for n, category in enumerate(CATEGORIES)
            if (own := self._steps[shown, _STACK + n]).any()
        ]
        bands += self._habits(report, shown, at, pixel)
        self.projection.setVisible(ahead is not None)
        if ahead and limit:
            now, tint = status.context.tokens or context[-1], QColor(colours.accent)
            tint.setAlpha(45)
            low, middle, high = ahead
            slow = now + (limit - now) * low / high
            edge = np.array([now, slow, limit]), np.array([now, limit, limit])
            bands.append((x[-1] + np.array([0, low, high]), *edge, tint))
            pen = self.stroke(colours.accent, style=DASHED)
            self.projection.setData([x[-1], x[-1] + middle], [now, limit], pen=pen)
        self.areas.set(bands)
        self._draw_limit(report.status, far, top, pixel)
        self._draw_marks(report, slice(start, stop), top, pixel)

    def _draw_limit(self, status: Status, far: bool, top: float, pixel: float) -> None:
        colours, limit, (left, right) = (
            theme.colours(),
            status.limit.tokens,
            self.box.viewRange()[0],
        )
        self.limit.setVisible(bool(limit) and not far)
        self.limit_text.setVisible(bool(limit))
        if limit:
            self.limit.setData(
                [left, right], [limit] * 2, pen=self.stroke(colours.danger, style=DASHED)
            )
            name = (
                "Auto-compact at {}"
                if status.auto_compact
                else "Window full at {} (auto-compact is off)"
            )
            self.limit_text.setText("↑ " * far + name.format(status.limit), colours.danger)
            self.limit_text.setPos(left, min(limit, top) - 3 * pixel)

    def _draw_marks(self, report: Report, sight: slice, top: float, pixel: float) -> None:
        """Compactions, the largest jumps in sight, and the chosen request."""
        colours, x, context = theme.colours(), self._x, self._steps[:, _CONTEXT]
        cuts = x[[min(view.request, len(x) - 1) for view in report.compactions]]
        pen = self.stroke(colours.muted, style=Qt.PenStyle.DotLine)
        self.cuts.setData(cuts.repeat(2), np.tile([0, top], len(cuts)), connect="pairs", pen=pen)
        self._cut_marks.setData(cuts, np.full(len(cuts), top - 4 * pixel), brush=colours.muted)
        growth = self._steps[sight, _GROWTH]
        largest = np.argsort(growth)[-_JUMPS:]
        self.jumps = sight.start + largest[growth[largest] > _JUMP_SHARE * context.max()]
        self._dots.setData(x[self.jumps], context[self.jumps], pen=colours.text, brush=colours.card)
        self.cursor_line.setVisible(self._moment is not None)
        if self._moment is not None:
            ends = [-_STRIP * pixel, top]
            self.cursor_line.setData(
                [x[self._moment]] * 2, ends, pen=self.stroke(colours.text, width=1.5)
            )

    def _ahead(self, report: Report) -> tuple[float, float, float] | None:
        """How far along the axis the limit is: soonest, likeliest and latest."""
        left = report.status.forecast
        if not (left and left.requests):
            return None
        if not self._by_time:
            return left.low, left.requests, left.high
        if left.minutes and left.minutes_high:
            return 60 * (left.minutes_low or 0), 60 * left.minutes, 60 * left.minutes_high
        return None

    def _habits(
        self, report: Report, shown: Array, at: Array, pixel: float
    ) -> list[tuple[Array, Array, Array, QColor]]:
        """A strip under the stack, as tall as the score and in its colour."""
        thresholds = self._links.worker.glance.settings.habits
        scores = [report.habits_at(int(number), thresholds) for number in shown]
        floor = np.full(len(at), -_STRIP * pixel)
        heights = floor + np.array([s.score for s in scores]) / 100 * (_STRIP - 7) * pixel
        self.habits_text.setText("Habits", theme.colours().muted)
        self.habits_text.setPos(self.box.geometry().bottomLeft() - QPointF(1, 7))
        changes = [n for n in range(1, len(scores)) if scores[n].colour != scores[n - 1].colour]
        bands = []
        for first, last in zip([0, *changes], [*changes, len(scores)], strict=True):
            run, tint = slice(first, last + 1), QColor(palette.LEVEL[_HABITS[scores[first].colour]])
            tint.setAlpha(150)
            bands.append((at[run], floor[run], heights[run], tint))
        return bands

    def _nearest(self, at: QPointF) -> tuple[int, bool]:
        """The request under the mouse, and whether the mouse is on its jump's dot."""
        across, up = self.box.viewPixelSize()
        away = np.hypot(
            (self._x[self.jumps] - at.x()) / across,
            (self._steps[self.jumps, _CONTEXT] - at.y()) / up,
        )
        if len(away) and away.min() <= _JUMP_PIXELS:
            return int(self.jumps[away.argmin()]), True
        return int(np.abs(self._x - at.x()).argmin()), False

    def _is_ahead(self, at: QPointF) -> bool:
        past_the_end = at.x() > self._x[-1] + 4 * self.box.viewPixelSize()[0]
        return bool(past_the_end and self._report and self._ahead(self._report))

    def snap(self, at: QPointF) -> QPointF:
        number, on_dot = self._nearest(at)
        if not on_dot and self._is_ahead(at):
            return at
        return QPointF(self._x[number], self._steps[number, _CONTEXT])

    def describe(self, at: QPointF) -> str:
        if (report := self._report) is None:
            return ""
        number, on_dot = self._nearest(at)
        if not on_dot and self._is_ahead(at):
            return f"Projected (inferred): {report.status.runway_text}"
        hint = "Click to open that item" if on_dot else "Click to see the window as it was"
        return words.lines(self.story(report, number), hint)

    def story(self, report: Report, number: int) -> str:
        step = report.steps[number]
        score = report.habits_at(number, self._links.worker.glance.settings.habits)
        cut = next((view for view in report.compactions if view.request == number), None)
        cause = None if step.cause is None else report.items[step.cause]
        growth = (
            None
            if step.growth is None
            else f"{'+' * (step.growth >= 0)}{formats.tokens(step.growth)}"
        )
        return words.lines(
            words.joined(f"Request {number + 1:,}", formats.moment(step.time)),
            words.joined(f"{formats.tokens(step.context)} in context", growth),
            cause and f"Largest addition: {cause.label} ({cause.size})",
            cut
            and f"After {cut.trigger} compaction {cut.number}, from {formats.tokens(cut.before)}",
            step.miss and f"Cache miss: {step.miss.cause}",
            words.joined(f"Habits {score.score}", words.signals(score)),
        )

    def click(self, at: QPointF) -> None:
        number, on_dot = self._nearest(at)
        if on_dot:
            self._open_cause(number)
        else:
            self._links.moment_asked.emit(None if number == self._moment else number)

    def _open_cause(self, number: int) -> None:
        if self._report and (cause := self._report.steps[number].cause) is not None:
            self._links.reading_asked.emit(Selection(select=cause))

    def step(self, by: int) -> None:
        last = len(self._x) - 1
        number = last if self._moment is None else min(max(0, self._moment + by), last)
        left, right = self.box.viewRange()[0]
        if not left <= self._x[number] <= right:
            self.box.translateBy(x=self._x[number] - (left + right) / 2)
        self._links.moment_asked.emit(number)
        if self._report:
            self.setAccessibleDescription(self.story(self._report, number))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._moment is not None:
            self._open_cause(self._moment)
        else:
            super().keyPressEvent(event)
