"""Follows a path that a transcript names, without reaching for a file server that may be gone."""

# With thousands of folders, Path objects would take most of the time.
# ruff: noqa: PTH115, PTH117, PTH118
import os
import stat
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from brimful import mounts
from brimful.clients.files import plain

_MOST_LINKS = 16


class LocalPaths:
    """This machine's own disks at one moment. Each folder is looked at once."""

    def __init__(self) -> None:
        self._remote = mounts.remote_points()
        self._real: dict[str, str | None] = {}
        self.met_network = False  # some path has led off this machine

    def real(self, path: str, links: int = _MOST_LINKS) -> str | None:
        """A path with its symlinks resolved. None where it is missing or leads off this machine.

        It goes a step at a time, since merely asking about a network path opens a connection.
        """
        if path not in self._real:
            self._real[path] = None
            if path.replace("\\", "/").startswith(("//", "/??/")):
                self.met_network = True
            elif os.path.isabs(path):
                with suppress(OSError, ValueError, RecursionError):
                    self._real[path] = self._step(path, links)
        return self._real[path]

    def _step(self, path: str, links: int) -> str | None:
        above, name = os.path.split(path)
        if (parent := above if above == path else self.real(above, links)) is None:
            return None
        path = os.path.normpath(os.path.join(parent, name))
        if os.path.normcase(path) in self._remote:
            self.met_network = True
            return None
        if not stat.S_ISLNK(os.lstat(path).st_mode):
            return path
        target = os.path.join(parent, plain(os.readlink(path)))
        return self.real(target, links - 1) if links else None


@lru_cache(maxsize=256)
def _leads_to_network(folder: str, moment: float) -> bool:
    """Each file of a folder's settings asks this. `moment` only ends the cached answer's life."""
    (local := LocalPaths()).real(folder)
    return local.met_network


def project_folder(cwd: str | None, running: bool = False) -> Path | None:
    """A folder that a record names, unless looking there could reach a file server.

    A client that is `running` there shows that a mounted server is up, and its settings matter.
    """
    if not cwd or "\0" in cwd or cwd.startswith(("\\\\", "//")) or not Path(cwd).is_absolute():
        return None
    if not running and _leads_to_network(cwd, time.monotonic() // 2):
        return None
    return Path(cwd)
