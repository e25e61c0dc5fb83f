"""The history that the worker has yet to read into the ledger."""

from collections.abc import Callable, Container, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from brimful.errors import StoreBusy, StoreError
from brimful.model.source import Source
from brimful.services.history import projects, upkeep
from brimful.services.monitor.listing import Listing
from brimful.services.workspace import Workspace
from brimful.store import indexer, reading, totals

_NOTICEABLE = 20_000_000  # bytes: less is read before anyone could see a progress bar
# Bytes read between commits. The pie waits for a commit, which takes longer in a large ledger.
_BATCH, _SMALL_BATCH, _VAST = 16_000_000, 4_000_000, 2_000_000_000
_SUMMED_EVERY = 300  # files


class Backlog:
    def __init__(self, workspace: Workspace, report: Callable[[Exception], object]) -> None:
        self._workspace, self._report = workspace, report
        self._listings: dict[Path, Listing] = {}
        self._files: dict[Path, dict[str, Source]] = {}
        self.done: float | None = 0.0  # None once history is whole
        self.revision = 0

    def add(self, source: Source, root: Path) -> None:
        self._files.setdefault(root, {})[source.path] = source

    def add_roots(self, listings: dict[Path, Listing]) -> None:
        self._listings |= listings

    def work(self, live: Container[str]) -> Iterator[None]:
        """Read all that has been added, except `live` files, which their meters save."""
        self._workspace.note_guests()
        listings, files, self._listings, self._files = self._listings, self._files, {}, {}
        gone = [path for sources in files.values() for path, s in sources.items() if not s.modified]
        due, new_bytes = {root: Listing() for root in (*listings, *files)}, 0
        for root, wanted in due.items():
            changed = files.get(root, {})  # these are more recent than the listing
            parts: Iterable[list[Source]] = [[s for s in changed.values() if s.modified]]
            if (listing := listings.get(root)) is not None:
                gone += yield from self._missing(root, listing, changed)
                rest = ([s for s in p if s.path not in changed] for p in listing.newest_first())
                parts = chain(parts, rest)
            for sources in parts:
                jobs = self._plan(root, [source for source in sources if source.path not in live])
                wanted.add(job.source for job in jobs)
                new_bytes += sum(job.source.size for job in jobs if not job.grown)
                yield None
        if gone:
            self._workspace.ledger.drop_files(gone)
        long = new_bytes > _NOTICEABLE
        for done in self._read(due):
            if long:
                self.done = round(done, 2)
            yield None
        if listings or long:
            self.done = None
        self.revision += bool(gone or any(due.values()))
        if new_bytes or gone or listings:  # a file that only grew leaves nothing to tidy
            yield None
            with suppress(StoreBusy):  # it is done after the next listing too
                upkeep.tidy(self._workspace)

    def _plan(self, root: Path, sources: list[Source]) -> list[indexer.Job]:
        return indexer.plan(self._workspace.ledger, root, sources, whole=False)

    def _missing(
        self, root: Path, listing: Listing, changed: Container[str]
    ) -> Generator[None, None, list[str]]:
        """The files that the ledger has under a root, and that were not found there."""
        found, missing = set[int](), []
        for sources in listing.newest_first():
            found.update(hash(source.path) for source in sources)  # the paths would be large
            yield None
        for paths in self._workspace.ledger.paths_under(str(root)):
            missing += [path for path in paths if hash(path) not in found and path not in changed]
            yield None
        return [path for path in missing if path not in self._files.get(root, ())]  # new since

    def _read(self, due: dict[Path, Listing]) -> Iterator[float]:
        """Yields the share that is done."""
        ledger, total = self._workspace.ledger, sum(each.size for each in due.values()) or 1
        done = unsummed = 0
        for root, listing in due.items():
            for sources in listing.newest_first(_BATCH if total < _VAST else _SMALL_BATCH):
                size = sum(source.size for source in sources)
                # Read as a growing file is, a huge one takes a little longer but far less memory.
                jobs = [
                    replace(job, grown=True) if job.source.size > reading.PART else job
                    for job in self._plan(root, sources)
                ]
                for share in self._index(jobs):
                    yield (done + share * size) / total
                done, unsummed = done + size, unsummed + len(sources)
                yield done / total
                if (
                    unsummed >= _SUMMED_EVERY
                ):  # all at once, these would hold up the pie for seconds
                    totals.sum_up(ledger, self._workspace.prices)
                    yield done / total
                    projects.note_new(ledger)
                    unsummed = 0
                    yield done / total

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
