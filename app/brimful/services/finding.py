"""Finds a session in the roots, by its id, a prefix of that, "latest" or its transcript's path."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from brimful import clients, paths
from brimful.clients.files import can_open
from brimful.errors import BrimfulError
from brimful.model.client import Client
from brimful.model.place import Place
from brimful.model.source import is_thread
from brimful.redact import preview
from brimful.services.roots import Root

LATEST = "latest"


def is_path(session: str) -> bool:
    return bool(re.search(r"[/\\]|\.jsonl$", session))


def session_name(typed: str) -> str:
    if "\0" in typed or not typed.strip():
        raise BrimfulError(f"Not a session id or a path: {preview(typed, 200)!r}")
    return typed.strip()


def match_id(name: str, ids: Iterable[str]) -> str | None:
    """The id that is `name`, or else the only one that starts with it, in any letter case."""
    start = name.lower()
    fitting = sorted({id for id in ids if id.lower().startswith(start)})
    fitting = (
        [name] if name in fitting else [id for id in fitting if id.lower() == start] or fitting
    )
    if len(fitting) > 1:
        raise BrimfulError(
            f"{preview(name, 200)} fits {len(fitting)} sessions, such as {fitting[0]} and "
            f"{fitting[1]}: give more of the id"
        )
    return fitting[0] if fitting else None


class Finder:
    """The transcripts in some roots."""

    def __init__(self, found: dict[Path, Root]) -> None:
        self.found = found

    @property
    def roots(self) -> list[Path]:
        return list(self.found)

    @property
    def products(self) -> str:
        """ "Codex", or "Claude Code or Codex"."""
        return " or ".join(dict.fromkeys(each.client.words.product for each in self.found.values()))

    def client_of(self, root: Path) -> Client:
        return self.found[root].client if root in self.found else clients.of_root(root)

    def watched_folders(self) -> list[Path]:
        """Where a change can concern a session. Some may not exist."""
        return [each for root in self.found for each in self.client_of(root).files.folders(root)]

    def places(self) -> list[Place]:
        """Every main transcript, most lately written first."""
        found = [
            Place(source, root)
            for root in self.found
            for source in self.client_of(root).files.list_sources(root)
            if not source.agent
        ]
        return sorted(found, key=lambda place: -place.source.modified)

    def place_of(self, session_id: str) -> Place | None:
        found = [
            Place(source, root)
            for root in self.found
            if (source := self.client_of(root).files.find_main(root, session_id))
        ]
        return max(found, key=lambda place: place.source.modified, default=None)

    def _in_root(self, real: Path, written: Path) -> Place | None:
        # Accounts may share their transcripts through a symlink. The path then tells whose it is.
        for root in sorted(
            self.found, key=lambda root: not str(written).startswith(f"{root}{os.sep}")
        ):
            files = self.client_of(root).files
            if (path := files.path_in(real, root)) and (source := files.source_at(path, root)):
                return Place(source, root)
        return None

    def source_at(self, path: str | Path) -> Place | None:
        """Any transcript in the roots, a subagent's too, by any path that leads to its folder."""
        path = paths.expand(path)
        return self._in_root(paths.real(path.parent) / path.name, path)

    def _target_of(self, path: str | Path) -> Place | None:
        return self._in_root(paths.real(path), paths.expand(path))

    def holds(self, path: str) -> bool:
        """Whether a transcript is in the roots, and is not itself a link to a file elsewhere."""
        return self._target_of(path) is not None

    def place_at(self, path: str | Path) -> Place:
        """The session at a path. Any file that is not a main transcript is read on its own."""
        place = self._target_of(path) or self.source_at(path)
        if place and not place.source.agent:
            return place
        real = paths.real(path)
        return Place(clients.of_file(real).files.outside_source(real), None)

    def latest(self, places: Iterable[Place] | None = None) -> Place | None:
        """The session with the newest row. No row is newer than its file, which ends the search."""
        best, best_time = None, -1.0
        for place in self.places() if places is None else places:
            source = place.source
            if source.modified < best_time:
                break
            time = clients.named(source.client).files.last_time(source)
            if (time or 0) > best_time and (time or can_open(source.path)):
                best, best_time = place, time or 0
        return best

    def locate(self, session: str) -> Place:
        name = session_name(session)
        if name == LATEST:
            if place := self.latest():
                return place
            where = ", ".join(map(str, self.found))
            raise BrimfulError(
                f"No {self.products} sessions in {where}. Start one, or try `brimful demo`."
            )
        if is_path(name):
            if not os.path.lexists(paths.expand(name)):
                raise BrimfulError(f"No such transcript: {preview(name, 200)}")
            return self.place_at(name)
        if place := self.place_of(name.lower()):  # a disk may ignore case, and ids are lower
            return place
        newest = {place.session_id: place for place in reversed(self.places())}
        if (id := match_id(name, newest)) is None:
            raise BrimfulError(self._why_not(name))
        return newest[id]

    def _why_not(self, name: str) -> str:
        """History lists a session for as long as it knows a request, with or without its file."""
        missing = f"No transcript of a session {preview(name, 200)}"
        for root in self.found:
            files = self.client_of(root).files
            for source in files.list_sources(root):
                subagent = source.agent and is_thread(source.agent)
                if subagent and files.session_of(source).lower().startswith(name.lower()):
                    return f"{missing}, but a subagent's is left. Name its path: {source.path}"
        return f"{missing}: `brimful sessions` lists them, also those of which only totals are left"

    def id_among(self, session: str, newest_first: Collection[str]) -> str:
        """As `locate`, but among sessions that need not have a transcript any more."""
        name, id = session_name(session), None
        if name == LATEST:
            id = next(iter(newest_first), None)
        elif not is_path(name):
            id = match_id(name, newest_first)
        elif (own := self.locate(name).session_id) in newest_first:
            id = own
        if id is None:
            raise BrimfulError(f"No session {preview(name, 200)}: `brimful sessions` lists them")
        return id
