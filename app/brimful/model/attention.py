"""Whether a live session needs the user."""

from enum import StrEnum

from msgspec import Struct


class SessionState(StrEnum):
    WAITING = "waiting"
    FAILED = "failed"
    DONE = "done"
    WORKING = "working"


class Wait(StrEnum):
    """What a session is waiting for."""

    PERMISSION = "permission"
    QUESTION = "question"
    PLAN = "plan"
    DIALOG = "dialog"  # the user opened it, and so needs no telling


class Ending(StrEnum):
    """How a turn ended."""

    FINISHED = "finished"
    INTERRUPTED = "interrupted"  # by the user
    ERROR = "error"
    USAGE_LIMIT = "usage_limit"


class Attention(Struct, frozen=True, kw_only=True):
    state: SessionState
    since: float | None = None
    waiting_for: Wait | None = None
    ending: Ending | None = None  # None also where a turn stopped and the transcript does not tell
    turn_seconds: float | None = None  # how long the turn that has ended took
    # Such as "Asks to run `npm test`". It is read from the transcript, and is never stored.
    asks: str | None = None
