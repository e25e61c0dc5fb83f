"""Reads what each session loaded and used, and keeps that in the evidence cache."""

import zlib
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress

import msgspec

from brimful import __version__, clients
from brimful.analysis.savings.loadout import LoadoutSink
from brimful.errors import BrimfulError
from brimful.fold import SLICE
from brimful.model.loadout import Loadout
from brimful.model.source import Replaced, Source, is_thread
from brimful.redact import shown
from brimful.store import pool, replays
from brimful.store.cache import LOADOUTS, Cache
from brimful.store.ledger import Ledger
from brimful.store.replays import File

_LAYOUT = 5  # raise it when the sink notes something else
_BATCH = 50
_decode = msgspec.msgpack.Decoder(Loadout).decode


def _read(files: list[File]) -> Iterator[bytes | None]:
    """None between slices, and then the loadout, if all of the session's files can be read."""
    loadout = Loadout()
    with suppress(OSError, Replaced):
        for file in files:
            source = Source(file.path, file.session, file.agent, "", file.size, 0, file.client)
            reader = (client := clients.named(file.client)).transcripts.open(source)
            # A workflow or a skill can start a subagent with no call that names it.
            if file.agent and (kind := shown(client.files.agent_meta(source).agent_type)):
                loadout.used.add(("agent", kind))
            sink = LoadoutSink(loadout, file.agent)
            while not reader.advance(sink, SLICE):
                reader.billed.requests.clear()
                yield None
            sink.finished()  # of two copies of a file, the longer comes last
        yield msgspec.msgpack.encode(loadout)


def _read_apart(files: list[File]) -> list[bytes]:
    return list(filter(None, _read(files)))


@contextmanager
def _readings(
    ledger: Ledger, cache: Cache, sessions: Collection[list[File]], parallel: bool
) -> Iterator[Iterable[Iterable[bytes | None]]]:
    if parallel and pool.is_worth_it([sum(f.size for f in files) for files in sessions]):
        with pool.processes(ledger, cache) as others:
            yield others.map(_read_apart, sessions, chunksize=1 + len(sessions) // 100)
    else:
        yield map(_read, sessions)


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
    unread: dict[str, list[File]] = {}
    with closing(Cache()) as cache:
        kept = {}
        with suppress(BrimfulError):
            kept = cache.get_all(LOADOUTS)
        for number, (id, own) in enumerate(files.items()):
            try:
                found[id] = _decode(kept.get((id, _stamp(own)), b""))
            except ValueError:
                unread[id] = own
            if not number % _BATCH:
                yield 0
        batch: list[tuple[str, str, bytes]] = []
        with _readings(ledger, cache, unread.values(), parallel) as readings:
            for number, (id, reading) in enumerate(zip(unread, readings, strict=True), 1):
                for data in reading:
                    if data:
                        found[id] = _decode(data)
                        batch.append((id, _stamp(unread[id]), data))
                    yield (number - (not data)) / len(unread)
                if len(batch) == _BATCH or number == len(unread):
                    with suppress(BrimfulError):
                        cache.put_all(LOADOUTS, batch)
                    batch = []
    return found
