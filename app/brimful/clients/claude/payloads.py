"""What Claude Code gives a status line on its standard input."""

from brimful.clients.decoding import Fields
from brimful.model.hook import Caller
from brimful.model.plan import FIVE_HOURS, WEEK, PlanWindow

_WINDOWS = {"rate_limits.five_hour": FIVE_HOURS, "rate_limits.seven_day": WEEK}
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Payload(Caller, frozen=True, kw_only=True):
    version: str | None
    model: str | None
    model_window: int
    input_tokens: int  # of the last response; 0 before the first of a cycle
    output_tokens: int
    used_percentage: float | None
    usd: float | None
    cache_expires: float | None
    plan: tuple[PlanWindow, ...]


def parse(data: bytes) -> Payload:
    fields = Fields(data)
    text, number = fields.text, fields.number

    def used(name: str) -> int:
        # Not the totals beside it, which clients before 2.1.132 summed over the whole session.
        return int(number(f"context_window.current_usage.{name}") or 0)

    return Payload(
        session_id=text("session_id"),
        transcript_path=text("transcript_path"),
        cwd=text("workspace.current_dir") or text("cwd"),
        version=text("version"),
        model=text("model.id"),
        model_window=int(number("context_window.context_window_size") or 0),
        input_tokens=sum(map(used, _INPUT)),
        output_tokens=used("output_tokens"),
        used_percentage=number("context_window.used_percentage"),
        usd=number("cost.total_cost_usd"),
        cache_expires=number("prompt_cache.expires_at"),
        plan=tuple(
            PlanWindow(minutes=minutes, used=percent / 100, resets_at=number(f"{name}.resets_at"))
            for name, minutes in _WINDOWS.items()
            if (percent := number(f"{name}.used_percentage")) is not None
        ),
    )
