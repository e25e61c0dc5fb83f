"""Keeps each session's timelines between runs, so that only what has changed is replayed."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import msgspec
from msgspec import Struct

from brimful import __version__, paths
from brimful.analysis.savings.timeline import Pricer, Replayable, Timeline, timelines_of
from brimful.model.limit import Compaction
from brimful.model.loadout import Loadout
from brimful.services.history.history import Session
from brimful.services.workspace import Workspace
from brimful.store import found_savings, replays, totals
from brimful.store.ledger import Ledger

_LAYOUT = 3  # raise it when a timeline holds something else, or a replay comes out differently
_QUICK = 1_000  # requests. To replay fewer once more takes less time than to write the file.
Span = tuple[float | None, float | None]
_Compacted = tuple[list[Compaction], dict[str, int]]  # with what was unsent at each


class _Session(Struct, array_like=True):
    stamp: bytes
    timelines: list[Timeline]


class _File(Struct):
    stamp: str
    sessions: dict[str, _Session]


def _read(ledger: Ledger, pricer: Pricer, span: Span, id: str, own: _Compacted) -> list[Timeline]:
    return timelines_of(replays.requests(ledger, id, *span), *own, pricer)


def _steps(read: Callable[[], list[Timeline]], agent: str) -> list[Replayable]:
    return next((each.steps for each in read() if each.agent == agent), [])


class Threads:
    def __init__(self, workspace: Workspace) -> None:
        self._ledger, self._pricer = workspace.ledger, Pricer(workspace.prices)
        formats = replays.formats(self._ledger)
        self._file = _File(f"{__version__} {_LAYOUT} {formats} {workspace.prices.fingerprint}", {})
        with suppress(OSError, ValueError):
            kept = msgspec.msgpack.decode(found_savings.threads_file().read_bytes(), type=_File)
            if kept.stamp == self._file.stamp:
                self._file = kept
        self._is_new = not self._file.sessions

    def of(
        self, sessions: Sequence[Session], span: Span, loadouts: Mapping[str, Loadout]
    ) -> Generator[float, None, list[Timeline]]:
        """`sessions` hold their totals within the span, which show whether they have changed."""
        compactions = replays.compactions(self._ledger, [each.session_id for each in sessions])
        kept, found = self._file.sessions, []
        for session in sessions:
            id = session.session_id
            compacted = compactions.get(id, []), loadouts[id].unsent if id in loadouts else {}
            sums = session.requests, session.tokens, session.usd, session.updated
            stamp = msgspec.msgpack.encode((sums, compacted))
            read = partial(_read, self._ledger, self._pricer, span, id, compacted)
            if id in kept and kept[id].stamp == stamp:
                for each in kept[id].timelines:
                    each.read_steps_with(partial(_steps, read, each.agent))
            else:
                kept[id] = _Session(stamp, read())
                yield 1
            found += kept[id].timelines
        return found

    def keep(self) -> None:
        """With what their replays have given, and without sessions that the ledger has lost."""
        if not self._is_new and self._pricer.count < _QUICK:
            return
        known = {session for _, session in totals.roots_of_sessions(self._ledger)}
        self._file.sessions = {id: own for id, own in self._file.sessions.items() if id in known}
        with suppress(OSError, UnicodeError):
            paths.write_atomically(found_savings.threads_file(), msgspec.msgpack.encode(self._file))
