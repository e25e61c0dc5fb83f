"""The roots, the settings and the ledger that one interface works with."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from brimful import settings as settings_file
from brimful.analysis.cost.prices import Prices
from brimful.errors import StoreError
from brimful.model.place import Place, Running
from brimful.model.status import Presence
from brimful.services import presence, roots
from brimful.services.finding import Finder
from brimful.settings import Settings
from brimful.store import guests
from brimful.store.ledger import Ledger

__all__ = ["Place", "Running", "Workspace"]


class Workspace(Finder):
    """Use it from one thread at a time, and close it."""

    def __init__(
        self, given: Iterable[str | Path] = (), settings: Settings | None = None, wait: bool = True
    ) -> None:
        super().__init__({})
        self.given = tuple(given)
        self._added: list[str | Path] = []
        self.defaults: dict[
            Path, roots.Root
        ] = {}  # the roots that it would read if none were given
        self.ledger = Ledger(wait)
        self.use(settings or settings_file.load())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.ledger.close()
        if self.ledger.news:
            import logging

            logging.getLogger(__name__).warning(self.ledger.news)

    def use(self, settings: Settings) -> None:
        self.settings, self.prices = settings, Prices(settings.prices)
        self.find_roots()

    def add_roots(self, folders: Iterable[str | Path]) -> None:
        """Read these as well. Like any `--root`, they stay out of the default history."""
        self._added += folders
        self.find_roots()

    def find_roots(self) -> None:
        self.defaults = roots.defaults(self.settings.roots)
        self.found = roots.named(self.given, roots.GIVEN) or dict(self.defaults)
        self.history_roots = self.roots  # without the added ones
        for root, entry in roots.named(self._added, roots.GIVEN).items():
            self.found.setdefault(root, entry)
        with suppress(StoreError), self.ledger.hurried():
            self.note_guests()

    def note_guests(self) -> None:
        """Mark the roots that are only being looked at, before anything of theirs is stored."""
        guests.note(self.ledger, [str(root) for root in self.found if root not in self.defaults])

    def clients(self) -> dict[str, Running]:
        return presence.running(self.found)

    def presence(self, place: Place, client: Running | None) -> Presence:
        return presence.of(place, client)


def live_places(
    workspace: Workspace, clients: dict[str, Running], places: list[Place]
) -> list[Place]:
    newest = {place.session_id: place for place in reversed(places)}
    return [p for id, p in newest.items() if workspace.presence(p, clients.get(id)).live]
