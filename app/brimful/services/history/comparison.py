"""Sessions side by side, and a project's sessions taken together.

Both read transcripts, so each is a generator that yields the share done and returns its result.
"""

import zlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from brimful import __version__
from brimful.analysis.report import summary as digests
from brimful.analysis.report.summary import Digest
from brimful.errors import BrimfulError
from brimful.fold import SLICE
from brimful.model.cost import Cost
from brimful.model.habits import Score
from brimful.model.report import Share
from brimful.model.summary import Recurring, Spender, Start
from brimful.services.history.history import History, Session
from brimful.services.session.gauge import Gauge
from brimful.services.session.inspection import Depth, Inspection
from brimful.services.workspace import Place, Workspace
from brimful.settings import Settings
from brimful.store import pool
from brimful.store.cache import DIGESTS, Cache

T = TypeVar("T")
Work = Generator[float, None, T]
_JOBS = 100  # for other processes, each of which opens a workspace
_SAVED_AT_ONCE = 50


class Compared(Struct, frozen=True):
    """Composition and habits are empty once the transcript has gone."""

    session: Session
    trajectory: tuple[tuple[float | None, int], ...]  # time and context of each request
    composition: tuple[Share, ...]
    habits: Score | None


class Stats(Struct, frozen=True):
    """Files, tools and clues cover the `sessions_read`, whose transcripts still exist."""

    sessions: int
    sessions_read: int
    projects: tuple[str, ...]  # each by a name that fits no other, the latest used first
    cost: Cost  # with rows by model
    compactions: int
    auto_compactions: int
    requests_per_compaction: int | None
    starts: tuple[Start, ...]
    files: tuple[Spender, ...]
    tools: tuple[Spender, ...]
    clues: tuple[Recurring, ...]


def _read(workspace: Workspace, place: Place) -> Iterator[Digest | None]:
    """None between slices, and then the digest of a transcript that can be read."""
    with suppress(BrimfulError):
        gauge = Gauge(workspace, place)
        inspection = Inspection(workspace, gauge, depth=Depth.WHOLE_NO_TURNS, trail=False)
        while not inspection.advance(SLICE):
            yield None
        yield digests.digest_of(inspection.report())


def _read_apart(roots: list[Path], settings: Settings, places: list[Place]) -> list[list[Digest]]:
    with Workspace(roots, settings) as workspace:
        return [list(filter(None, _read(workspace, place))) for place in places]


@contextmanager
def _readings(
    workspace: Workspace, cache: Cache, places: list[Place], parallel: bool
) -> Iterator[Iterable[Iterable[Digest | None]]]:
    """What `_read` gives for each place, from other processes where that is worth it."""
    if parallel and pool.is_worth_it([place.source.size for place in places]):
        size = 1 + len(places) // _JOBS
        jobs = [places[start : start + size] for start in range(0, len(places), size)]
        read = partial(_read_apart, workspace.roots, workspace.settings)
        with pool.processes(workspace.ledger, cache) as others:
            yield chain.from_iterable(others.map(read, jobs))
    else:
        yield (_read(workspace, place) for place in places)


def _digests(
    workspace: Workspace, sessions: Sequence[Session], parallel: bool
) -> Work[list[Digest | None]]:
    settings = workspace.settings
    rules = zlib.crc32(msgspec.json.encode([settings.clues, settings.habits, settings.limits]))

    def stamp(place: Place) -> str:
        return f"{place.source.stamp} {__version__} {rules} {workspace.prices.fingerprint}"

    found: dict[str, Digest] = {}
    unread: dict[str, Place] = {}
    with closing(Cache()) as cache:
        for id, path in {s.session_id: s.path for s in sessions if s.path}.items():
            place = workspace.place_at(path)
            try:
                stored = cache.get(DIGESTS, id, stamp(place))
                found[id] = msgspec.json.decode(stored or b"", type=Digest)
            except (BrimfulError, ValueError):
                unread[id] = place
            yield 0
        batch: list[tuple[str, str, bytes]] = []
        with _readings(workspace, cache, list(unread.values()), parallel) as readings:
            for number, (id, reading) in enumerate(zip(unread, readings, strict=True)):
                for digest in reading:
                    if digest:
                        found[id] = digest
                        batch.append((id, stamp(unread[id]), msgspec.json.encode(digest)))
                    yield (number + bool(digest)) / len(unread)
                if len(batch) == _SAVED_AT_ONCE or number + 1 == len(unread):
                    # A session may have been forgotten since it was read.
                    with suppress(BrimfulError):
                        gone = workspace.ledger.forgotten(row[0] for row in batch)
                        cache.put_all(DIGESTS, [row for row in batch if row[0] not in gone])
                    batch = []
    return [found.get(session.session_id) for session in sessions]


def compare(
    history: History, sessions: Sequence[Session], parallel: bool = False
) -> Work[list[Compared]]:
    found = yield from _digests(history.workspace, sessions, parallel)
    return [
        Compared(
            s,
            tuple(history.trajectory(s.session_id)),
            d.composition if d else (),
            d.habits if d else None,
        )
        for s, d in zip(sessions, found, strict=True)
    ]


def stats(history: History, parallel: bool = False) -> Work[Stats]:
    sessions = sorted(history.sessions, key=lambda session: session.started or 0)
    found = yield from _digests(history.workspace, sessions, parallel)
    read = [digest for digest in found if digest]
    cost, compactions = history.cost("model"), sum(s.compactions for s in sessions)
    begun = [
        (s.session_id, s.started, s.first_context, d)
        for s, d in zip(sessions, found, strict=True)
        if s.first_context
    ]
    return Stats(
        sessions=len(sessions),
        sessions_read=len(read),
        projects=tuple(dict.fromkeys(session.project_name for session in history.sessions)),
        cost=cost,
        compactions=compactions,
        auto_compactions=sum(s.auto_compactions for s in sessions),
        requests_per_compaction=round(cost.requests / compactions) if compactions else None,
        # Different projects start with different things, so only one project's starts form a line.
        starts=digests.starts(begun) if len({s.project for s in sessions}) == 1 else (),
        files=digests.rank(each for digest in read for each in digest.files),
        tools=digests.rank(each for digest in read for each in digest.tools),
        clues=digests.recurring(read),
    )
