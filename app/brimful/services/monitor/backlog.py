"""The history that the worker has yet to read into the ledger."""

from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from pathlib import Path

from brimful.errors import StoreBusy, StoreError
from brimful.model.source import Source
from brimful.services.history import upkeep
from brimful.services.workspace import Workspace
from brimful.store import indexer

_NOTICEABLE = 20_000_000  # bytes: less is read before anyone could see a progress bar


class Backlog:
    def __init__(self, workspace: Workspace, report: Callable[[Exception], object]) -> None:
        self._workspace, self._report = workspace, report
        self._listings: dict[Path, list[Source]] = {}
        self._files: dict[Path, dict[str, Source]] = {}
        self.done: float | None = 0.0  # None once history is whole
        self.revision = 0

    def add(self, source: Source, root: Path) -> None:
        self._files.setdefault(root, {})[source.path] = source

    def add_roots(self, listings: dict[Path, list[Source]]) -> None:
        self._listings |= listings

    def work(self, live: Container[str]) -> Iterator[None]:
        """Read all that has been added, except `live` files, which their meters save."""
        self._workspace.note_guests()
        ledger, jobs = self._workspace.ledger, []
        listings, files, self._listings, self._files = self._listings, self._files, {}, {}
        for root, sources in listings.items():
            jobs += indexer.plan(ledger, root, sources)
            yield None
        gone = [path for sources in files.values() for path, s in sources.items() if not s.modified]
        if gone:
            ledger.drop_files(gone)
        for root, changed in files.items():
            jobs += indexer.plan(
                ledger, root, [s for s in changed.values() if s.modified], whole=False
            )
        jobs = [
            job
            for job in {job.source.path: job for job in jobs}.values()
            if job.source.path not in live
        ]
        long = sum(job.source.size for job in jobs if not job.grown) > _NOTICEABLE
        for done in self._index(jobs):
            if long:
                self.done = round(done, 2)
            yield None
        if listings or long:
            self.done = None
        self.revision += bool(jobs or gone)
        if jobs or gone or listings:
            yield None
            with suppress(StoreBusy):  # it is done after the next reading too
                upkeep.tidy(self._workspace)

    def _index(self, jobs: list[indexer.Job]) -> Iterator[float]:
        """If a file raises an exception, the jobs are halved until it alone is left out."""
        try:
            yield from indexer.index(self._workspace.ledger, jobs)
        except StoreError:
            raise
        except Exception as error:
            if half := len(jobs) // 2:
                yield from self._index(jobs[:half])
                yield from self._index(jobs[half:])
            else:
                self._report(error)
