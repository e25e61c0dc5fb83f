"""What a project's sessions have in common."""

from msgspec import Struct


class Spender(Struct, frozen=True):
    """A file or a tool, with all the tokens that it brought in and their carrying cost."""

    name: str
    tokens: int
    carrying_usd: float | None


class Start(Struct, frozen=True):
    """The context that one session started with."""

    session_id: str
    time: float | None
    tokens: int
    growth: int | None = None  # set where it stepped up, and stayed there
    cause: str | None = None


class Recurring(Struct, frozen=True):
    kind: str
    sessions: int
    example: str
    action: str
