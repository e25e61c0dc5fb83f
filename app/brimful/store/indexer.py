"""Brings the ledger up to date with the transcripts. An idle pass parses and writes nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from brimful import clients
from brimful.clients.files import can_open
from brimful.model.source import Source
from brimful.store.ledger import Ledger
from brimful.store.rows import UNREADABLE


class Job(Struct, frozen=True):
    source: Source
    root: str
    grown: bool  # it was read before, so it is active and worth a checkpoint


def _job(source: Source, root: str, known: tuple[str, int] | None) -> Job | None:
    """None where the ledger has all that today's translator makes of a file."""
    if known is None:
        return Job(source, root, grown=False)
    stamp, format = known
    if stamp == UNREADABLE:
        return Job(source, root, grown=True) if can_open(source.path) else None
    if stamp != source.stamp:
        return Job(source, root, grown=True)
    outdated = format < clients.named(source.client).transcripts.FORMAT
    return Job(source, root, grown=False) if outdated else None


def plan(ledger: Ledger, root: Path, sources: Sequence[Source], whole: bool = True) -> list[Job]:
    """The files that changed, newest first. If `sources` is the `whole` root, others have gone."""
    known = ledger.stamps(str(root)) if whole else ledger.stamps_of([s.path for s in sources])
    if whole and (gone := known.keys() - {source.path for source in sources}):
        ledger.drop_files(gone)
    name = str(root)
    formats = {c: clients.named(c).transcripts.FORMAT for c in {s.client for s in sources}}
    others = [s for s in sources if known.get(s.path) != (s.stamp, formats[s.client])]
    jobs = [job for source in others if (job := _job(source, name, known.get(source.path)))]
    forgotten = ledger.forgotten(job.source.session_id for job in jobs) if jobs else set()
    jobs.sort(key=lambda job: -job.source.modified)
    return [job for job in jobs if job.source.session_id not in forgotten]


def index(ledger: Ledger, jobs: Sequence[Job], parallel: bool = False) -> Iterator[float]:
    """Do the jobs a slice at a time, and yield the share that is done."""
    if jobs:  # most calls have none, and so never import all that reading takes
        from brimful.store import batches

        yield from batches.run(ledger, jobs, parallel)
