"""A notification that is due."""

from msgspec import Struct

CLUE, NEEDS_YOU = "clue", "needs"


class Mark(Struct, frozen=True):
    """Where a session stood at a warning. Falling well below it arms the warning again."""

    limit: int
    fill: float
    as_of: float = 0.0  # the time of the latest request


class Alert(Struct, frozen=True, kw_only=True):
    session_id: str
    key: str  # its kind, a colon, and what tells it from others of that kind
    title: str
    body: str
    urgent: bool = False
    mark: Mark | None = None  # for warnings about the fill
    covers: tuple[str, ...] = ()  # keys that it makes needless
    shared: bool = False  # once for all sessions, not once for each
    until: float | None = None  # after this time it is no longer news
    retry: bool = False  # an earlier attempt to show it failed


def kind_of(key: str) -> str:
    return key.partition(":")[0]
