"""A notification that is due."""

from msgspec import Struct

CLUE = "clue:"


class Alert(Struct, frozen=True):
    session_id: str
    key: str
    title: str
    body: str
    urgent: bool = False
    limit: int | None = None  # the limit that it warns of: a much higher one arms it again
    covers: tuple[str, ...] = ()  # keys that it makes needless
    shared: bool = False  # once for all sessions, not once for each
