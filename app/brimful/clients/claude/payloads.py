"""What the client gives a status line or a hook on its standard input, and what a hook answers.

A field that is missing or of another type is None, and costs no other field.
"""

from typing import Any

from msgspec import Struct

from brimful.clients.decoding import typed
from brimful.model.plan import FIVE_HOURS, WEEK, PlanWindow

_LARGEST = 10**11  # above any count of tokens, and any time in seconds
_WINDOWS = {"rate_limits.five_hour": FIVE_HOURS, "rate_limits.seven_day": WEEK}
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Payload(Struct, frozen=True):
    session_id: str | None
    transcript_path: str | None
    cwd: str | None
    # The status line's.
    version: str | None
    model: str | None
    model_window: int
    input_tokens: int  # of the last response; 0 before the first of a cycle
    output_tokens: int
    used_percentage: float | None
    usd: float | None
    cache_expires: float | None
    plan: tuple[PlanWindow, ...]
    # A hook's.
    event: str | None
    cause: str | None  # of a session's start or end
    in_subagent: bool


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def parse(data: bytes) -> Payload:
    fields = typed(data)

    def text(path: str) -> str | None:
        value = _at(fields, path)
        return value if isinstance(value, str) and value and "\0" not in value else None

    def number(path: str) -> float | None:
        value = _at(fields, path)
        return value if type(value) in (int, float) and 0 <= value < _LARGEST else None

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
        event=text("hook_event_name"),
        cause=text("source") or text("reason"),
        in_subagent=text("agent_id") is not None,
    )


def message_for_user(text: str) -> dict[str, Any]:
    return {"systemMessage": text}


def context_at_start(text: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
