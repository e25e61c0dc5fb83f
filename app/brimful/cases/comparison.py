"""Sessions side by side, and a project's sessions taken together.

Both read transcripts, so each is a generator that yields the share done and returns its result.
"""

import zlib
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from typing import TypeVar

import msgspec
from msgspec import Struct

from brimful import __version__
from brimful.analysis import digest as digests
from brimful.analysis.composition import Share
from brimful.analysis.cost import Cost
from brimful.analysis.digest import Digest, Recurring, Spender, Start
from brimful.analysis.habits import Score
from brimful.cases.history import History, Session
from brimful.cases.inspection import Inspection
from brimful.cases.meter import Gauge
from brimful.cases.workspace import Workspace
from brimful.errors import BrimfulError
from brimful.index.cache import DIGESTS, Cache
from brimful.index.indexer import SLICE

T = TypeVar("T")
Work = Generator[float, None, T]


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
    cost: Cost  # with rows by model
    compactions: int
    auto_compactions: int
    requests_per_compaction: int | None
    starts: tuple[Start, ...]
    files: tuple[Spender, ...]
    tools: tuple[Spender, ...]
    clues: tuple[Recurring, ...]


def _digests(workspace: Workspace, sessions: Sequence[Session]) -> Work[list[Digest | None]]:
    settings = workspace.settings
    rules = zlib.crc32(msgspec.json.encode([settings.clues, settings.habits, settings.limits]))
    found: list[Digest | None] = []
    with closing(Cache()) as cache:
        for number, session in enumerate(sessions):
            found.append(None)
            if session.path is None:
                continue
            place = workspace.place_at(session.path)
            stamp = f"{place.source.stamp} {__version__} {rules} {workspace.prices.fingerprint}"
            with suppress(BrimfulError, ValueError):
                found[-1] = msgspec.json.decode(
                    cache.get(DIGESTS, session.session_id, stamp) or b"", type=Digest
                )
                continue
            with suppress(BrimfulError):
                inspection = Inspection(workspace, Gauge(workspace, place), keep_text=False)
                while not inspection.advance(SLICE):
                    yield number / len(sessions)
                found[-1] = digests.digest_of(inspection.report())
                cache.put(DIGESTS, session.session_id, stamp, msgspec.json.encode(found[-1]))
            yield (number + 1) / len(sessions)
    return found


def compare(history: History, sessions: Sequence[Session]) -> Work[list[Compared]]:
    found = yield from _digests(history.workspace, sessions)
    return [
        Compared(
            s,
            tuple(history.trajectory(s.session_id)),
            d.composition if d else (),
            d.habits if d else None,
        )
        for s, d in zip(sessions, found, strict=True)
    ]


def stats(history: History) -> Work[Stats]:
    sessions = sorted(history.sessions, key=lambda session: session.started or 0)
    found = yield from _digests(history.workspace, sessions)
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
