"""Follows a plan's allowances from reading to reading, and forecasts when they run out."""

from collections.abc import Sequence

from brimful.formats import percent
from brimful.model.alert import Alert
from brimful.model.plan import Allowance, PlanOutlook, PlanReading, PlanWindow

_KEPT_RISES = 120
_SAME_RESET = 600  # seconds by which two readings of one window may differ on its reset
_OUT_OF_ORDER = 0.05  # sessions that run side by side report slightly different shares
_WORTH_NOTING = 60  # seconds after which an unchanged reading counts as a new one
# As shares of a window's length. For five hours, they are one hour and ten minutes.
_RECENT, _LEAST = 1 / 5, 1 / 30
_WARN_FROM = 0.5  # an earlier forecast is too unsure to spend the one warning on


def _follow(known: Allowance | None, window: PlanWindow, time: float) -> Allowance:
    fresh = Allowance(window=window, read_at=time, rises=((time, window.used),))
    if known is None:
        return fresh
    if time < known.read_at:  # an idle session repeats what it was last told
        return known
    rise = window.used - known.window.used
    moved = abs((window.resets_at or 0) - (known.window.resets_at or 0)) > _SAME_RESET
    if moved or rise < -_OUT_OF_ORDER:
        return fresh
    if rise > 0:
        rises = (*known.rises, *fresh.rises)[-_KEPT_RISES:]
        return Allowance(window=window, read_at=time, rises=rises)
    if time - known.read_at < _WORTH_NOTING:
        return known
    return Allowance(window=known.window, read_at=time, rises=known.rises)


def with_reading(known: Sequence[Allowance], reading: PlanReading) -> list[Allowance]:
    """The allowances after one more reading, shortest window first."""
    named = {allowance.window.name: allowance for allowance in known}
    for window in reading.windows:
        named[window.name] = _follow(named.get(window.name), window, reading.time)
    return sorted(named.values(), key=lambda allowance: allowance.window.minutes)


def is_current(allowance: Allowance, now: float) -> bool:
    window = allowance.window
    return now < (window.resets_at or allowance.read_at + window.minutes * 60)


def runs_out(allowance: Allowance, now: float) -> float | None:
    """When the recent pace uses the allowance up, if that is before its reset."""
    window, read_at = allowance.window, allowance.read_at
    length, reset = window.minutes * 60, window.resets_at
    if reset is None or window.used >= 1 or now - read_at > _RECENT * length / 2:
        return None
    recent = read_at - _RECENT * length
    earlier = [used for time, used in allowance.rises if time <= recent]
    start, used = (recent, earlier[-1]) if earlier else allowance.rises[0]
    if read_at - start < _LEAST * length:  # too few readings: take the whole window's pace
        start, used = reset - length, 0
    if read_at - start < _LEAST * length or window.used <= used:
        return None
    moment = read_at + (1 - window.used) * (read_at - start) / (window.used - used)
    return moment if now < moment < reset else None


def plan_alert(outlook: PlanOutlook, users: str, now: float) -> Alert | None:
    """Once for each window. `users` names the sessions that have used most of it."""
    window = outlook.window
    if not (outlook.runs_out and window.resets_at and window.used >= _WARN_FROM):
        return None
    body = f"At this pace it is {outlook.forecast(now)}."
    return Alert(
        session_id="",
        key=f"plan:{outlook.root} {window.name} {round(window.resets_at / _SAME_RESET)}",
        title=f"{percent(window.used)} of the {outlook.name} is used",
        body=f"{body} Used most by {users}." if users else body,
        # The next reading may round its reset the other way.
        covers=tuple(
            f"plan:{outlook.root} {window.name} {round(window.resets_at / _SAME_RESET) + step}"
            for step in (-1, 1)
        ),
        shared=True,
    )
