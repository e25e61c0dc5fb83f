"""Finds a folder's repository by reading `.git`, as git does. It never looks at another machine."""

# With thousands of folders, Path objects would take most of the time.
# ruff: noqa: PTH118, PTH120, PTH208
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from brimful.clients.files import open_shared
from brimful.clients.folders import LocalPaths


class Checkout(NamedTuple):
    top: str  # the folder that holds `.git`
    project: str  # the same, or for a worktree the repository's main folder


class Disk(LocalPaths):
    """This machine's own disks at one moment. Each folder is looked at once."""

    def __init__(self) -> None:
        super().__init__()
        self._checkouts: dict[str, Checkout | None] = {}

    def _lines(self, path: str) -> list[str]:
        with suppress(OSError):
            if real := self.real(path):
                with open_shared(real) as stream:
                    return stream.read(1 << 16).decode("utf-8-sig", "replace").splitlines()
        return []

    def _named_in(self, folder: str, file: str, key: str = "") -> str | None:
        """The path that one of git's small files gives after `key`. It may be relative."""
        for line in map(str.strip, self._lines(os.path.join(folder, file))):
            if line.startswith(key) and (path := line.removeprefix(key).strip()):
                return os.path.normpath(os.path.join(folder, path))
        return None

    def _main_folder(self, store: str) -> str:
        """The working folder of a repository's store. A bare repository has only the store."""
        store = self.real(store) or store
        above, name = os.path.split(store)
        if name in (".git", ".bare"):
            return above
        return self._named_in(store, "config", "worktree =") or store  # as a submodule's has

    def _project_of(self, top: str) -> str:
        if not (own := self._named_in(top, ".git", "gitdir:")):
            return top
        if shared := self._named_in(own, "commondir"):
            return self._main_folder(shared)
        store, kind = os.path.split(os.path.dirname(own))
        # A worktree still names its repository after that has gone. A submodule is its own.
        return self._main_folder(store) if kind == "worktrees" else top

    def _checkout(self, real: str) -> Checkout | None:
        if real not in self._checkouts:
            if os.path.lexists(os.path.join(real, ".git")):
                self._checkouts[real] = Checkout(real, self._project_of(real))
            else:
                above = os.path.dirname(real)
                self._checkouts[real] = self._checkout(above) if above != real else None
        return self._checkouts[real]

    def checkout_of(self, folder: str) -> Checkout | None:
        """None for a folder that is in no repository, has gone, or is on another machine."""
        return self._checkout(real) if (real := self.real(folder)) else None

    def worktrees(self, project: str) -> Iterator[Checkout]:
        """Those that a repository lists. A deleted one stays listed until git prunes it."""
        with suppress(OSError):
            if listing := self.real(os.path.join(project, ".git", "worktrees")):
                for name in os.listdir(listing):
                    if link := self._named_in(os.path.join(listing, name), "gitdir"):
                        yield Checkout(os.path.dirname(link), project)
