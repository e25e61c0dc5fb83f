"""Tells whoever listens which sessions have changed."""

from collections.abc import Callable

Listener = Callable[[set[str] | None], None]  # with sessions' ids, or None for all of them


class Changes:
    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def listen(self, listener: Listener) -> None:
        self._listeners.append(listener)

    def announce(self, session_ids: set[str] | None) -> None:
        for listener in self._listeners:
            listener(session_ids)
