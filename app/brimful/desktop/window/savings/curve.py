"""A model's cost against its compactions a day, with a point for each limit."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QPointF

from brimful import formats, palette
from brimful.desktop import theme
from brimful.desktop.window.plot import Plot, short_dollars, short_tokens
from brimful.model.saving import Curve, CurvePoint

_FARTHEST = (
    5  # times as many compactions as any sound limit has. Such a point would squash the rest.
)
_REACH = 24  # pixels within which the mouse is on a point
HOLLOW = "A hollow point leaves a cycle too little room."
_MOST = 12  # points


def _shown(curve: Curve) -> list[CurvePoint]:
    """Of limits that come to the same, the one that matters or else the lowest."""
    marked = curve.today, curve.recommended
    sound = max(p.compactions for p in curve.points if p in marked or not p.thrashes)
    found: dict[tuple[int, float], CurvePoint] = {}
    for point in (*marked, *curve.points):
        if point.compactions <= _FARTHEST * max(1, sound):
            found.setdefault((point.compactions, round(point.usd, 4)), point)
    return sorted(found.values(), key=lambda point: point.limit)[-_MOST:]


class CurvePlot(Plot):
    def __init__(self) -> None:
        self.curve: Curve | None = None
        self.points: list[CurvePoint] = []
        super().__init__("Cost against compactions a day, for each limit")
        self.box.setMouseEnabled(x=False, y=False)
        self.y_axis.word(short_dollars)
        self.x_axis.word(lambda count: f"{count:g} a day")
        self._line = self.add_line()
        self._dots = self.add(pg.ScatterPlotItem())
        self._labels = [self.add_text((0, 1)) for _ in range(_MOST)]

    def show_curve(self, curve: Curve | None, empty: str = "") -> None:
        self.curve, self.points = curve, _shown(curve) if curve else []
        self.show_empty("" if curve else empty)
        self.setAccessibleDescription("\n".join(map(self._text, self.points)))
        self.draw()

    def _role(self, point: CurvePoint) -> str:
        roles = {
            "today": self.curve and point == self.curve.today,
            "recommended": self.curve and point == self.curve.recommended,
        }
        return ", ".join(role for role, fits in roles.items() if fits)

    def _text(self, point: CurvePoint) -> str:
        notes = self._role(point) or ("too little room" if point.thrashes else "")
        return (
            f"Compact at {short_tokens(point.limit)}: {formats.dollars(point.usd)}, "
            f"{point.compactions_per_day:.1f} compactions a day" + (f" ({notes})" if notes else "")
        )

    def _pixels(self, a: CurvePoint, x: float, y: float) -> tuple[float, float]:
        width, height = self.box.viewPixelSize()
        return abs(a.compactions_per_day - x) / width, abs(a.usd - y) / height

    def draw(self) -> None:
        if not (points := self.points):
            return
        colours = theme.colours()
        across, up = [p.compactions_per_day for p in points], [p.usd for p in points]
        right = max(across) or 1
        margin = max(max(up) - min(up), max(up) * 0.1) * 0.18
        last = max(points, key=lambda point: point.compactions_per_day)
        label = min(0.5, (150 if self._role(last) else 50) / max(1, self.box.width()))
        self.frame(-0.03 * right, right / (1 - label), max(0, min(up) - margin), max(up) + margin)
        self._line.setData(across, up, pen=self.stroke(colours.border, 2))
        looks = {
            "today": ("s", 12, colours.text),
            "": ("o", 8, colours.accent),
        }
        spots = []
        for point in points:
            symbol, size, colour = looks.get(self._role(point), ("d", 16, palette.LEVEL["ok"]))
            hollow = point.thrashes and not self._role(point)
            spots.append(
                {
                    "pos": (point.compactions_per_day, point.usd),
                    "symbol": symbol,
                    "size": size,
                    "pen": self.stroke(colours.muted if hollow else colour, 1.5),
                    "brush": pg.mkBrush(colours.card if hollow else colour),
                }
            )
        self._dots.setData(spots)
        self._name(sorted(points, key=lambda point: not self._role(point)))

    def _name(self, points: list[CurvePoint]) -> None:
        """Label the points in this order, leaving out one that would cover another's label."""
        named: list[CurvePoint] = []
        for point in points:
            gaps = (self._pixels(other, point.compactions_per_day, point.usd) for other in named)
            if self._role(point) or all(x > 110 or y > 14 for x, y in gaps):
                named.append(point)
        for label in self._labels:
            label.setText("")
        for label, point in zip(self._labels, named, strict=False):
            role = self._role(point)
            colour = theme.colours().text if self._role(point) else theme.colours().muted
            label.setText(f" {short_tokens(point.limit)}{f' · {role}' if role else ''}", colour)
            label.setPos(point.compactions_per_day, point.usd)

    def describe(self, at: QPointF) -> str:
        def distance(point: CurvePoint) -> float:
            return math.hypot(*self._pixels(point, at.x(), at.y()))

        near = min(self.points, key=distance, default=None)
        return self._text(near) if near and distance(near) < _REACH else ""
