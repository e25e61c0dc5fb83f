"""A status, for people."""

import time

from brimful import formats, palette
from brimful.cli.output import say
from brimful.model.figure import Figure
from brimful.model.status import Status
from brimful.services.roots import product


def _line(name: str, value: str, note: str = "") -> None:
    say((f"  {name:<9}", "dim"), value, (f"  {note}" if note else "", "dim"))


def _figure(name: str, figure: Figure) -> None:
    _line(name, f"{figure!s:>6}", figure.explanation)


def show(status: Status) -> None:
    colour = palette.LEVEL[status.level]
    state = (status.activity or "live") if status.live else "not running"
    about = [
        status.project_name,
        status.branch,
        product(status.client),
        status.model and status.model_name,
        state,
    ]
    say(
        (formats.pie(status.fill) + " ", colour),
        (status.name, "bold"),
        " · ",
        " · ".join(filter(None, about)),
    )
    say("  ", (status.headline, "bold"), " · ", (status.level, colour))
    say()
    _figure("Context", status.context)
    _figure("Limit", status.limit)
    _figure("Window", status.model_window)
    if status.runway_text:
        _line("Runway", status.runway_text)
    if burn := status.burn:
        rates = f"{formats.tokens(burn.mean)} a request, typically {formats.tokens(burn.typical)}"
        _line("Burn", rates, "variable" if burn.variable else "")
    if status.request_cost_text:
        _line("Cost", status.request_cost_text, "estimated, at list prices with the cache warm")
    if status.live and (left := status.cache_left(time.time())) is not None:
        _line("Cache", f"warm for {formats.duration(left)}" if left else "expired")
    if habits := status.habits:
        _line(
            "Habits",
            f"{habits.score} of 100",
            ", ".join(f"{n.lower()} −{p}" for n, p in habits.signals.items() if p > 2),
        )
    if status.skipped_lines:
        _line("Skipped", formats.count(status.skipped_lines, "unreadable line"))
    _line("Session", status.session_id)
    if status.context.tokens and status.limit.tokens is None:
        say("\nRun /context in the session, or set [limits.models] in Brimful's settings.")
