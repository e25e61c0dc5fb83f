"""The latest failure of the worker's, which the interface shows for a while."""

import time

from brimful.errors import BrimfulError
from brimful.logs import unexpected

_LASTS = 60.0


def explain(error: Exception) -> str:
    """The words to show for an error. One that nobody foresaw is logged."""
    return str(error) if isinstance(error, BrimfulError) else unexpected(error)


class Problems:
    def __init__(self) -> None:
        self._text = ""
        self._until = self._stale_until = 0.0

    def note(self, text: str, stale: bool = False) -> None:
        """`stale` means that the pie may be out of date because of it."""
        self._text, self._until = text, time.monotonic() + _LASTS
        if stale:
            self._stale_until = self._until

    def report(self, error: Exception) -> None:
        self.note(explain(error))

    @property
    def text(self) -> str | None:
        return self._text if time.monotonic() < self._until else None

    @property
    def stale(self) -> bool:
        return time.monotonic() < self._stale_until
