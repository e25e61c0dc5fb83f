"""Reads the events that say how a turn ended and how much of the plan is used."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from brimful.clients.decoding import typed
from brimful.model.attention import Ending
from brimful.model.plan import PlanReading, PlanWindow
from brimful.model.time import seconds
from brimful.redact import preview

_USUAL_LIMIT = "codex"


class _Window(Struct):
    """A figure beyond these bounds is damage, and would overflow in a date or a forecast."""

    used_percent: Annotated[float, Meta(le=10**4)]
    window_minutes: Annotated[int, Meta(le=10**6)] | None = None
    resets_at: Annotated[float, Meta(ge=0, le=4 * 10**9)] | None = None


class _Limits(Struct):
    limit_id: str | None = None
    primary: _Window | None = None
    secondary: _Window | None = None


def ending(error: Raw) -> Ending:
    """Of a `task_complete` event."""
    if not typed(error):
        return Ending.FINISHED
    return Ending.USAGE_LIMIT if b'"usage_limit' in bytes(error) else Ending.ERROR


def plan_reading(rate_limits: Raw, timestamp: str | None) -> PlanReading | None:
    """`primary` is sometimes the five hours and sometimes the week, so only the length tells."""
    limits, time = typed(rate_limits, _Limits), seconds(timestamp)
    if not (limits and time):
        return None
    label = "" if limits.limit_id in (None, _USUAL_LIMIT) else preview(limits.limit_id, 40)
    windows = tuple(
        PlanWindow(
            minutes=window.window_minutes,
            used=max(0, window.used_percent) / 100,
            resets_at=window.resets_at,
            label=label,
        )
        for window in (limits.primary, limits.secondary)
        if window and (window.window_minutes or 0) > 0
    )
    return PlanReading(time=time, windows=windows) if windows else None
