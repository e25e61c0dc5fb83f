"""Reads what each session loaded and used, and keeps that in the evidence cache."""

import zlib
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import NamedTuple

import msgspec

from brimful import __version__, clients
from brimful.analysis.savings.loadout import LoadoutSink
from brimful.errors import BrimfulError
from brimful.fold import SLICE, Fold
from brimful.model.loadout import Loadout
from brimful.model.source import Replaced, Source, is_thread
from brimful.redact import shown
from brimful.store import pool, replays
from brimful.store.cache import LOADOUT_FOLDS, LOADOUTS, Cache
from brimful.store.ledger import Ledger
from brimful.store.replays import File

_LAYOUT = 5  # raise it when the sink notes something else
_BATCH = 50
_LONG = 1_000_000  # bytes. A longer session gets checkpoints, so that only its new rows are read.
_decode = msgspec.msgpack.Decoder(Loadout).decode


class _Job(NamedTuple):
    files: list[File]
    folds: bytes | None  # the checkpoints of an earlier reading


class _Reading(NamedTuple):
    loadout: bytes
    folds: bytes | None


def _size(files: list[File]) -> int:
    return sum(file.size for file in files)


def _read(job: _Job) -> Iterator[_Reading | None]:
    """None between slices, and then the reading, if all of the session's files can be read."""
    loadout, long, folds = Loadout(), _size(job.files) > _LONG, dict[str, bytes]()
    with suppress(ValueError):
        folds = msgspec.msgpack.decode(job.folds or b"", type=dict[str, bytes])
    with suppress(OSError, Replaced):
        for file in job.files:
            source = Source(
                file.path,
                file.session,
                file.agent,
                stamp="",
                size=file.size,
                modified=0,
                client=file.client,
            )
            # A workflow or a skill can start a subagent with no call that names it.
            client = clients.named(file.client)
            if file.agent and (kind := shown(client.files.agent_meta(source).agent_type)):
                loadout.used.add(("agent", kind))
            fold = Fold(source, partial(LoadoutSink, file.agent))
            fold.resume(folds.get(file.path), LoadoutSink, LoadoutSink.resumed)
            while not fold.advance(SLICE):
                fold.collected()
                yield None
            fold.sink.add_to(loadout)  # of two copies of a file, the longer comes last
            if long:
                fold.sink.make_storable()
                folds[file.path] = fold.checkpoint(fold.sink)
        encode = msgspec.msgpack.encode
        yield _Reading(encode(loadout), encode(folds) if long else None)


def _read_apart(job: _Job) -> list[_Reading]:
    return list(filter(None, _read(job)))


@contextmanager
def _readings(
    ledger: Ledger, cache: Cache, jobs: Collection[_Job], parallel: bool
) -> Iterator[Iterable[Iterable[_Reading | None]]]:
    if parallel and pool.is_worth_it([_size(job.files) for job in jobs if not job.folds]):
        with pool.processes(ledger, cache) as others:
            yield others.map(_read_apart, jobs, chunksize=1 + len(jobs) // 100)
    else:
        yield map(_read, jobs)


def _job(cache: Cache, id: str, files: list[File]) -> _Job:
    with suppress(BrimfulError):
        if _size(files) > _LONG:
            return _Job(files, cache.get(LOADOUT_FOLDS, id, str(_LAYOUT)))
    return _Job(files, None)


def _stamp(files: list[File]) -> str:
    format = clients.named(files[0].client).transcripts.FORMAT
    return f"{__version__} {_LAYOUT} {format} {zlib.crc32(msgspec.msgpack.encode(files))}"


def read(
    ledger: Ledger, ids: Collection[str], parallel: bool
) -> Generator[float, None, dict[str, Loadout]]:
    """Of the sessions whose transcripts still exist. It yields the share done."""
    files: dict[str, list[File]] = {}
    for file in replays.files(ledger, ids):
        if is_thread(file.agent):
            files.setdefault(file.session, []).append(file)
    found: dict[str, Loadout] = {}
    unread: dict[str, _Job] = {}
    with closing(Cache()) as cache:
        kept = {}
        with suppress(BrimfulError):
            kept = cache.get_all(LOADOUTS)
        for number, (id, own) in enumerate(files.items()):
            try:
                found[id] = _decode(kept.get((id, _stamp(own)), b""))
            except ValueError:
                unread[id] = _job(cache, id, own)
            if not number % _BATCH:
                yield 0
        batch: list[tuple[str, str, bytes]] = []
        folds: list[tuple[str, str, bytes]] = []
        with _readings(ledger, cache, unread.values(), parallel) as readings:
            for number, (id, reading) in enumerate(zip(unread, readings, strict=True), 1):
                for data in reading:
                    if data:
                        found[id] = _decode(data.loadout)
                        batch.append((id, _stamp(unread[id].files), data.loadout))
                        if data.folds:
                            folds.append((id, str(_LAYOUT), data.folds))
                    yield (number - (not data)) / len(unread)
                if len(batch) == _BATCH or number == len(unread):
                    with suppress(BrimfulError):
                        cache.put_all(LOADOUTS, batch)
                        cache.put_all(LOADOUT_FOLDS, folds)
                    batch, folds = [], []
    return found
