"""Says which project each session belongs to. A project is a repository as git sees it."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from brimful import formats, paths
from brimful.errors import BrimfulError, StoreError
from brimful.model.project import repository
from brimful.redact import preview, shown
from brimful.services.history.git import Checkout, Disk
from brimful.store import repositories
from brimful.store.ledger import Ledger

UNKNOWN = "unknown"
_HOME = r"(?i)(?:[a-z]:)?(?:[/\\](?:home|users)[/\\][^/\\]+|[/\\]root|[/\\]?)"


class Launched(NamedTuple):
    """Where a session was started."""

    session_id: str
    folder: str
    in_git: bool  # it recorded a branch


def _is_home(folder: str) -> bool:
    """A home folder under version control holds unrelated work, so it takes in nothing."""
    return bool(re.fullmatch(_HOME, folder)) or folder == os.path.expanduser("~")  # noqa: PTH111


def _look(disk: Disk, folder: str) -> Checkout | None:
    found = disk.checkout_of(folder)
    if found is None or _is_home(found.top):
        return None
    return Checkout(shown(found.top) or "", shown(found.project) or "")


def note_new(ledger: Ledger, session_id: str | None = None) -> None:
    """Store the repository of one new session or of all, while its folder is still there."""
    if new := repositories.unseen(ledger, session_id):
        disk = Disk()
        repositories.save(ledger, {id: _look(disk, folder) for id, folder in new})


def _checkouts(ledger: Ledger, disk: Disk, starts: Collection[Launched]) -> dict[str, Checkout]:
    """Each session's checkout, from the ledger and from the disk."""
    known = {id: Checkout(*row) for id, row in repositories.known(ledger).items()}
    looks = {folder: _look(disk, folder) for folder in {start.folder for start in starts}}
    if gone := [f for f, found in looks.items() if not found and not disk.real(f)]:
        mains = {each.project for each in (*known.values(), *filter(None, looks.values()))}
        listed = {tree.top: tree for main in mains for tree in disk.worktrees(main)}
        for folder in gone if listed else ():
            looks[folder] = next((listed[f] for f in _upwards(folder) if f in listed), None)
    # Only a nearer repository, as after `git init`, replaces the one that a session ran in.
    news = {
        id: found
        for id, folder, _ in starts
        if (found := looks[folder]) and (id not in known or len(found.top) > len(known[id].top))
    }
    with suppress(StoreError), ledger.hurried():
        repositories.save(ledger, news)
    return known | news


def _upwards(folder: str) -> Iterator[str]:
    """A folder and those above it, from its path alone, which may be another system's."""
    yield folder
    for match in reversed(list(re.finditer(r"[/\\]", folder))):
        yield folder[: match.start()]


def _guess(disk: Disk, starts: Collection[Launched], tops: dict[str, str]) -> dict[str, str]:
    """The projects of folders that were in git, but cannot be looked at and never were.

    Each goes to the nearest repository above it, or else to the outermost folder of its own kind.
    """
    bases = {start.folder: repository(start.folder) for start in starts}
    in_git = {base for base in bases.values() if not _is_home(base)}
    with_worktrees = {base for folder, base in bases.items() if base != folder} & in_git

    def project(base: str) -> str:
        for folder in (chain := list(_upwards(base))):
            if folder in tops:
                return tops[folder]
            if found := _look(disk, folder):
                return found.project
            if folder in with_worktrees:
                return folder
        return next((folder for folder in reversed(chain) if folder in in_git), base)

    return {folder: project(base) for folder, base in bases.items()}


def labels(projects: Iterable[str]) -> dict[str, str]:
    """Each project's folder name, with as much of its path as it takes to tell it from the rest."""
    parts = {project: tuple(re.split(r"[/\\]", project.rstrip("/\\"))) for project in projects}
    endings = Counter(own[-n:] for own in parts.values() for n in range(1, len(own) + 1))

    def label(project: str) -> str:
        own = parts[project]
        unique = (own[-n:] for n in range(1, len(own)) if endings[own[-n:]] == 1)
        return "/".join(next(unique, (project,)))

    return {project: label(project) for project in parts}


class Projects:
    """The projects of some sessions. A project's key is its folder."""

    def __init__(
        self,
        ledger: Ledger,
        starts: Collection[Launched],
        earlier: dict[str, Checkout] | None = None,
    ) -> None:
        """`earlier` is what copies of the ledger know."""
        disk, self._starts = Disk(), starts
        checkouts = (earlier or {}) | _checkouts(ledger, disk, starts)
        by_folder = {
            s.folder: checkouts[s.session_id].project for s in starts if s.session_id in checkouts
        }
        unseen = [
            s
            for s in starts
            if s.folder not in by_folder
            and (s.in_git or repository(s.folder) != s.folder)
            and not disk.real(s.folder)
        ]
        self._guessed = _guess(disk, unseen, dict(checkouts.values()))
        by_folder |= self._guessed
        self._of = {
            id: checkouts[id].project
            if id in checkouts
            else by_folder.get(folder) or repository(folder)
            for id, folder, _ in starts
        }

    def of(self, session_id: str) -> str:
        return self._of.get(session_id, UNKNOWN)

    @cached_property
    def labels(self) -> dict[str, str]:
        return labels(sorted(set(self._of.values())))

    def _called(self, name: str) -> set[str]:
        return {
            project
            for project, label in self.labels.items()
            if name.lower() in (formats.basename(project).lower(), label.lower())
        }

    def named(self, name: str) -> set[str]:
        """The projects that a name, a label or a folder can mean."""
        name = name.strip()
        folders = _spellings(name)
        found = (
            self._called(name)
            or self.labels.keys() & folders
            or {self.of(s.session_id) for s in self._starts if s.folder in folders}
        )
        if not found and name != UNKNOWN:
            known = ", ".join(sorted(self.labels.values())[:12]) or "none yet"
            raise BrimfulError(f"No project {preview(name, 80)!r}. Projects: {known}")
        return found or {UNKNOWN}

    def only(self, name: str) -> str:
        """The one project that a name means beyond doubt, for a command that removes things."""
        project, *others = found = sorted(self.named(name))
        if others:
            raise BrimfulError(
                f"{preview(name, 80)!r} fits {len(found)} projects. Give the folder of one: "
                + ", ".join(found[:12])
            )
        folders = _spellings(name.strip())
        if (
            not self._called(name.strip())
            and project not in folders
            and self._guessed.keys() & folders
        ):
            raise BrimfulError(
                f"{preview(name, 200)} has gone, and its sessions count towards {project}. "
                "Name that project, or the sessions one by one."
            )
        return project


def of_folder(folder: str) -> str:
    """The project of a folder as the disk shows it now, with no help from the ledger."""
    found = _look(Disk(), folder)
    return found.project if found else repository(folder)


def of_session(ledger: Ledger, session_id: str, folder: str) -> str:
    """One session's project. Only where its folder has gone does that take the other sessions."""
    if not Disk().real(folder):
        with suppress(StoreError):
            rows = ledger.query("SELECT id, project, branch FROM sessions WHERE project NOT NULL")
            starts = {id: Launched(id, start, bool(branch)) for id, start, branch in rows}
            starts.setdefault(session_id, Launched(session_id, folder, in_git=False))
            return Projects(ledger, starts.values()).of(session_id)
    return of_folder(folder)


def _spellings(folder: str) -> set[str]:
    """A folder as it was typed, and in full."""
    folder = folder.rstrip("/\\") or folder
    return {folder, str(paths.real(folder))} if folder and "\0" not in folder else set()
