"""Finds changed transcripts: by file events where there are any, and by listing the roots."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Protocol

from brimful import paths
from brimful.model.source import Source
from brimful.mounts import is_remote
from brimful.services.monitor.listing import Listing
from brimful.services.monitor.scheduler import Priority, Scheduler
from brimful.services.monitor.watcher import Watcher
from brimful.services.workspace import Workspace
from brimful.store import feed

_FILES_PER_SLICE = 100


class Findings(Protocol):
    """Hears what `Discovery` finds."""

    def written(self, source: Source, root: Path) -> None:
        """A transcript has changed or gone."""

    def listed(self, listings: dict[Path, Listing]) -> Iterator[None]:
        """Take in every root's transcripts, a slice at a time."""

    def tick_soon(self) -> None:
        """The registry, the settings or the status line's feed may have changed."""


class Discovery:
    def __init__(self, workspace: Workspace, scheduler: Scheduler, findings: Findings) -> None:
        self._workspace, self._scheduler, self._findings = workspace, scheduler, findings
        self._watcher = Watcher((), self._heard)
        self._watched: dict[Path, int] = {}
        self._polled: list[Path] = []

    @property
    def blind(self) -> bool:
        """Whether a change could go unreported."""
        missing = not self._workspace.watched_folders()[0].exists()
        return bool(self._polled) or self._watcher.failed or missing

    def watch(self) -> None:
        """Follow the folders that exist now. One that was replaced needs a new watch."""
        self._workspace.find_roots()
        folders = *self._workspace.watched_folders(), feed.folder(), paths.settings_file()
        wanted = {}
        for folder in folders:
            with suppress(OSError):
                wanted[folder] = folder.stat().st_ino
        if wanted != self._watched:
            self._watched, self._polled = wanted, [folder for folder in wanted if is_remote(folder)]
            self._watcher.stop()
            self._watcher = Watcher(wanted.keys() - self._polled, self._heard)
            self.rescan_in(0)
        if self._polled or self._watcher.failed:
            self.rescan_in(self._scheduler.timing.polled_rescan)

    def stop(self) -> None:
        self._watcher.stop()

    def _heard(self, changed: set[str]) -> None:
        self._scheduler.post(partial(self.changed, changed))

    def changed(self, changed: Iterable[str]) -> None:
        """Files have changed. With none, any may have."""
        if not changed:
            self._findings.tick_soon()
            self.rescan_in(0)
        for path in map(Path, changed):
            if (place := self._workspace.source_at(path)) and place.root:
                self._findings.written(place.source, place.root)
            elif path.is_dir():  # a file written just after its folder often raises no event
                self.rescan_in(0.2)
            elif path in self._watched or path.parent in self._watched:
                self._findings.tick_soon()  # the registry, the settings or the feed
                if not (path.suffix or path.exists()):  # or else a project's folder has gone
                    self.rescan_in(self._scheduler.timing.tick)
            elif not path.exists():
                self.rescan_in(self._scheduler.timing.tick)

    def rescan_in(self, seconds: float) -> None:
        self._scheduler.later(self._rescan, seconds)

    def _rescan(self) -> None:
        self.rescan_in(self._scheduler.timing.rescan)
        if self._scheduler.is_running(self):
            self.rescan_in(self._scheduler.timing.settle)
        else:
            self._scheduler.start(self, self._scan(), Priority.SCAN)

    def _scan(self) -> Iterator[None]:
        listings = {root: Listing() for root in self._workspace.roots}
        for root, found in listings.items():
            listing = self._workspace.client_of(root).files.list_sources(root)
            while more := list(islice(listing, _FILES_PER_SLICE)):
                found.add(more)
                yield None
        yield from self._findings.listed(listings)
