"""Reads many transcripts into the ledger: in slices, or on every core."""

from collections.abc import Iterator, Sequence

import msgspec

from brimful import heap
from brimful.analysis.meter.metered import MeteredThread
from brimful.analysis.meter.thread import Thread
from brimful.fold import SLICE
from brimful.store import pool
from brimful.store.indexer import Job
from brimful.store.ledger import Ledger
from brimful.store.reading import Reading
from brimful.store.rows import Update

_BATCH = 16_000_000  # bytes read between commits
_BATCHES_PER_COMMIT = 14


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
    updates = []
    for job in jobs:
        reading = Reading(job.source, job.root, Thread)
        reading.advance()
        updates.append(reading.update())
    return msgspec.msgpack.encode(updates)  # quicker to pass between processes than a pickle


def _in_slices(ledger: Ledger, jobs: Sequence[Job]) -> Iterator[int]:
    for batch in _batches(jobs):
        updates = []
        for job in batch:
            checkpoint = ledger.checkpoint(job.source.path) if job.grown else None
            reading = Reading(
                job.source, job.root, MeteredThread if job.grown else Thread, checkpoint
            )
            while not reading.advance(SLICE):
                if job.grown:
                    reading.save_part(ledger)
                yield 0
            updates.append(reading.update())
            yield job.source.size
        ledger.save(updates)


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


def run(ledger: Ledger, jobs: Sequence[Job], parallel: bool) -> Iterator[float]:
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
