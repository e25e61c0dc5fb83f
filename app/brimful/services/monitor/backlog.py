"""The history that the worker has yet to read into the ledger."""

from collections.abc import Container, Iterator
from pathlib import Path

from brimful.model.source import Source
from brimful.services.history import history
from brimful.services.workspace import Workspace
from brimful.store import indexer

_NOTICEABLE = 20_000_000  # bytes: less is read before anyone could see a progress bar


class Backlog:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._listings: dict[Path, list[Source]] = {}
        self._files: dict[Path, dict[str, Source]] = {}
        self.done: float | None = 0.0  # None once history is whole
        self.revision = 0

    def add(self, source: Source, root: Path) -> None:
        self._files.setdefault(root, {})[source.path] = source

    def add_root(self, root: Path, sources: list[Source]) -> None:
        self._listings[root] = sources

    def work(self, live: Container[str]) -> Iterator[None]:
        """Read all that has been added, except `live` files, which their meters save."""
        ledger, jobs = self._workspace.ledger, []
        listings, files, self._listings, self._files = self._listings, self._files, {}, {}
        for root, sources in listings.items():
            jobs += indexer.plan(ledger, root, sources)
        gone = [path for sources in files.values() for path, s in sources.items() if not s.modified]
        if gone:
            ledger.drop_files(gone)
        for root, changed in files.items():
            jobs += indexer.plan(
                ledger, root, [s for s in changed.values() if s.modified], whole=False
            )
        if gone or listings:
            history.prune_cache(self._workspace)
        jobs = [
            job
            for job in {job.source.path: job for job in jobs}.values()
            if job.source.path not in live
        ]
        long = sum(job.source.size for job in jobs if not job.grown) > _NOTICEABLE
        for done in indexer.index(ledger, jobs):
            if long:
                self.done = round(done, 2)
            yield None
        if listings or long:
            self.done = None
        self.revision += bool(jobs or gone)
