"""Brings the ledger up to date with the transcripts. An idle pass parses and writes nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from brimful import heap
from brimful.clients.files import can_open
from brimful.model.source import Source
from brimful.store import pool
from brimful.store.ledger import Ledger
from brimful.store.reading import UNREADABLE, Reading, Update

SLICE = 400_000  # bytes read before other work gets a turn
_BATCH = 16_000_000  # bytes read between commits
_BATCHES_PER_COMMIT = 14


class Job(Struct, frozen=True):
    source: Source
    root: str
    grown: bool  # it was read before, so it is active and worth a checkpoint


def _has_changed(source: Source, stamp: str | None) -> bool:
    return can_open(source.path) if stamp == UNREADABLE else stamp != source.stamp


def plan(ledger: Ledger, root: Path, sources: Sequence[Source], whole: bool = True) -> list[Job]:
    """The files that changed, newest first. If `sources` is the `whole` root, others have gone."""
    known = ledger.stamps(str(root)) if whole else ledger.stamps_of([s.path for s in sources])
    if whole and (gone := known.keys() - {source.path for source in sources}):
        ledger.drop_files(gone)
    changed = [source for source in sources if _has_changed(source, known.get(source.path))]
    forgotten = ledger.forgotten(source.session_id for source in changed) if changed else set()
    changed.sort(key=lambda source: -source.modified)
    return [Job(s, str(root), s.path in known) for s in changed if s.session_id not in forgotten]


def _batches(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        if (size := size + job.source.size) >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read_batch(jobs: list[Job]) -> bytes:
    heap.pause()  # in a process of its own, and the fold makes no cycles
    entries = []
    for job in jobs:
        reading = Reading(job.source, job.root, detailed=False)
        reading.advance()
        entries.append(reading.entry())
    return msgspec.msgpack.encode(entries)  # quicker to pass between processes than a pickle


def _in_slices(ledger: Ledger, jobs: Sequence[Job]) -> Iterator[int]:
    for batch in _batches(jobs):
        entries = []
        for job in batch:
            checkpoint = ledger.checkpoint(job.source.path) if job.grown else None
            reading = Reading(job.source, job.root, checkpoint, detailed=job.grown)
            while not reading.advance(SLICE):
                yield 0
            entries.append(reading.entry())
            yield job.source.size
        ledger.save(entries)


def _next_commit(done: list[bool]) -> int:
    """How many batches to save at once. Nothing overlaps with the last commit, so they shrink."""
    planned = min(_BATCHES_PER_COMMIT, len(done) * 3 // 5)
    size = max(planned, sum(done[: 3 * _BATCHES_PER_COMMIT]))  # to catch up with the readers
    return size if len(done) - size > 2 else len(done)


def _in_processes(ledger: Ledger, jobs: Sequence[Job]) -> Iterator[int]:
    decode = msgspec.msgpack.Decoder(list[Update]).decode
    with pool.processes(ledger) as others:
        waiting = [(batch, others.submit(_read_batch, batch)) for batch in _batches(jobs)]
        # Each commit rewrites pages all over the index of ids, so there are few.
        ledger.query("PRAGMA cache_size = -32000")
        while waiting:
            size = _next_commit([result.done() for _, result in waiting])
            group, waiting = waiting[:size], waiting[size:]
            ledger.save([e for _, result in group for e in decode(result.result())])
            yield sum(job.source.size for batch, _ in group for job in batch)


def index(ledger: Ledger, jobs: Sequence[Job], parallel: bool = False) -> Iterator[float]:
    """Do the jobs a slice at a time, and yield the share that is done."""
    fresh = [job for job in jobs if not job.grown]
    if parallel and pool.is_worth_it([job.source.size for job in fresh]):
        grown = [job for job in jobs if job.grown]
        steps = [_in_processes(ledger, fresh), _in_slices(ledger, grown)]
    else:
        steps = [_in_slices(ledger, jobs)]
    done, total = 0, sum(job.source.size for job in jobs) or 1
    for step in steps:
        for size in step:
            done += size
            yield done / total
