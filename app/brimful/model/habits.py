"""The work-habits score. It reads how tools are used, and says nothing of answer quality."""

from typing import Literal

from msgspec import Struct

from brimful.settings import HabitThresholds

# The most that each signal can take off 100, in the order of `Habits._signals`.
SIGNALS = {
    "Few reads per edit": 25,
    "Edits to files not read first": 25,
    "One file edited over and over": 20,
    "Whole-file rewrites": 15,
    "One command failing again and again": 30,
}
PRESSURE = "Context pressure"
_PRESSURE_POINTS = 20


class Score(Struct, frozen=True):
    score: int
    colour: Literal["green", "yellow", "red"]
    alert: bool
    edits: int
    signals: dict[str, int]  # the points that each takes off
    basis: str = "inferred"


def pressure(fill: float | None) -> float:
    """Points lost to a full window: none up to half full, then a smooth rise."""
    x = min(1, max(0, 2 * (fill or 0) - 1))
    return _PRESSURE_POINTS * x * x * (3 - 2 * x)


def score(
    edits: int, lost: tuple[float, ...], fill: float | None, limits: HabitThresholds
) -> Score:
    signals = dict(zip(SIGNALS, lost, strict=True)) | {PRESSURE: pressure(fill)}
    value = max(0, round(100 - sum(signals.values())))
    return Score(
        score=value,
        colour="green" if value >= limits.green else "yellow" if value >= limits.yellow else "red",
        alert=value < limits.alert and edits >= limits.alert_edits,
        edits=edits,
        signals={name: round(points) for name, points in signals.items() if round(points)},
    )
