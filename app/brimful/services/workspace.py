"""The roots, the settings and the ledger that one interface works with, and the sessions there."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from msgspec import Struct

from brimful import paths
from brimful import settings as settings_file
from brimful.analysis.cost.prices import Prices
from brimful.clients.claude import registry, roots, tail
from brimful.clients.claude.records import version
from brimful.errors import BrimfulError
from brimful.model.figure import Basis
from brimful.model.process import Process, Registration
from brimful.model.source import Source
from brimful.model.status import Presence
from brimful.model.time import seconds
from brimful.redact import preview
from brimful.settings import Settings
from brimful.store.ledger import Ledger

RECENT_WRITE = 15 * 60


def is_path(session: str) -> bool:
    return bool(re.search(r"[/\\]|\.jsonl$", session))


class Place(Struct, frozen=True):
    """Where a session's main transcript is. One outside the roots has no root."""

    source: Source
    root: Path | None

    @property
    def session_id(self) -> str:
        return self.source.session_id


class Running(Struct, frozen=True):
    """An entry of the registry, with what the process table says of it."""

    entry: Registration
    root: Path
    process: Process


class Workspace:
    """Use it from one thread at a time, and close it."""

    def __init__(
        self, given: Iterable[str | Path] = (), settings: Settings | None = None, wait: bool = True
    ) -> None:
        self.given = tuple(given)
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

    def find_roots(self) -> None:
        self.roots = roots.find_roots(self.given, self.settings.roots)

    def clients(self) -> dict[str, Running]:
        """The registry by session id. A running client hides a dead one's leftover."""
        found = [
            Running(entry, root, registry.check(entry))
            for root in self.roots
            for entry in registry.entries(root)
        ]
        found.sort(key=lambda c: (-list(Process).index(c.process), c.entry.started_at or 0))
        return {client.entry.session_id: client for client in found}

    def presence(self, place: Place, client: Running | None) -> Presence:
        if place.root is None:
            return Presence()
        if client is None or client.process is not Process.ALIVE:
            if client and client.process is Process.GONE:
                return Presence()
            live = self._written_lately(place, registered=client is not None)
            if not (live and client):
                return Presence(live, Basis.INFERRED)
        entry = client.entry
        return Presence(
            live=True,
            basis=Basis.OBSERVED if client.process is Process.ALIVE else Basis.INFERRED,
            activity=entry.status if entry.status in ("busy", "idle", "waiting") else None,
            name=entry.name if entry.name_source == "user" else None,
            headless=(entry.entrypoint or "").startswith("sdk"),
        )

    def _written_lately(self, place: Place, registered: bool) -> bool:
        """Where the registry cannot tell. A copied file is new, but its rows are not."""
        assert place.root
        since = time.time() - RECENT_WRITE
        with suppress(OSError):
            if place.source.modified > since and (row := tail.last_row(place.source.path)):
                registers = version(row.version) >= registry.REGISTERS_SINCE
                exited = registers and not registered and (place.root / "sessions").is_dir()
                return (
                    not exited and since < (seconds(row.timestamp) or 0) < since + 2 * RECENT_WRITE
                )
        return False

    def places(self) -> list[Place]:
        """Every main transcript, most lately written first."""
        found = [
            Place(s, root) for root in self.roots for s in roots.list_sources(root) if not s.agent
        ]
        return sorted(found, key=lambda place: -place.source.modified)

    def place_of(self, session_id: str) -> Place | None:
        found = [Place(s, root) for root in self.roots if (s := roots.find_main(root, session_id))]
        return max(found, key=lambda place: place.source.modified, default=None)

    def place_at(self, path: str | Path) -> Place:
        """A transcript by its path. Symlinks are resolved before it counts as under a root."""
        real = paths.real(path)
        for root in self.roots:
            projects = paths.real(root / "projects")
            if real.is_relative_to(projects):
                source = roots.source_at(root / "projects" / real.relative_to(projects), root)
                if source and not source.agent:
                    return Place(source, root)
        return Place(roots.outside_source(real), None)

    def latest(self, places: Iterable[Place] | None = None) -> Place | None:
        """The session with the newest row. No row is newer than its file, which ends the search."""
        best, best_time = None, -1.0
        for place in self.places() if places is None else places:
            if place.source.modified < best_time:
                break
            with suppress(OSError):
                row = tail.last_row(place.source.path)
                if (time := (row and seconds(row.timestamp)) or 0) > best_time:
                    best, best_time = place, time
        return best

    def locate(self, session: str) -> Place:
        """Find a session by its id, a unique prefix, "latest" or its transcript's path."""
        named = preview(session, 200)
        if "\0" in session or not session.strip():
            raise BrimfulError(f"Not a session id or a path: {named!r}")
        session = session.strip()
        if session == "latest":
            if place := self.latest():
                return place
            raise BrimfulError(f"No Claude Code sessions in {', '.join(map(str, self.roots))}")
        if is_path(session):
            if not os.path.lexists(paths.expand(session)):
                raise BrimfulError(f"No such transcript: {named}")
            return self.place_at(session)
        if place := self.place_of(session.lower()):  # a disk may ignore case, and ids are lower
            return place
        places = [p for p in self.places() if p.session_id.lower().startswith(session.lower())]
        if len(ids := sorted({place.session_id for place in places})) > 1:
            raise BrimfulError(f"{named} fits {len(ids)} sessions, such as {ids[0]} and {ids[1]}")
        if not places:
            raise BrimfulError(f"No transcript of a session {named}: `brimful sessions` lists them")
        return places[0]
