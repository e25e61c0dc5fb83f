"""Which sessions are live. A failure in one of them touches no other."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from brimful import clients
from brimful.errors import StoreError
from brimful.formats import basename
from brimful.model.now import LiveRow
from brimful.model.process import Process
from brimful.model.source import Source
from brimful.model.status import Status
from brimful.services.monitor.problems import explain
from brimful.services.monitor.scheduler import Scheduler
from brimful.services.monitor.session import LiveSession
from brimful.services.workspace import Place, Running, Workspace

_THRIFT = 200  # work that came to nothing is not repeated for this many times as long as it took
_RETRIED_BYTES = 5_000_000  # a second, on average, of a session that keeps failing


class Failure(Struct, frozen=True):
    """A session that raised an exception. It is read afresh after a while."""

    text: str
    row: LiveRow | None  # the last that was known
    place: Place
    retry_at: float


def _restat(source: Source) -> Source:
    return clients.named(source.client).files.restat(source)


class LiveSessions:
    def __init__(
        self, workspace: Workspace, scheduler: Scheduler, report: Callable[[Exception], object]
    ) -> None:
        """`report` hears of the failures that leave a session's pie and warnings working."""
        self._workspace, self._scheduler, self._report = workspace, scheduler, report
        self._clients: dict[str, Running] = {}
        self._search_at: dict[str, float] = {}
        self._ended: list[LiveSession] = []
        self._folders: set[str | None] = set()  # of the sessions that the ledger has been given
        self.sessions: dict[str, LiveSession] = {}
        self.failures: dict[str, Failure] = {}
        self.last: Status | None = None  # of the latest session, for when none is live

    def client(self, session_id: str) -> Running | None:
        return self._clients.get(session_id)

    @property
    def rows(self) -> list[LiveRow]:
        found = {id: failure.row for id, failure in self.failures.items()}
        found |= {id: s.row or s.glimpse or found.get(id) for id, s in self.sessions.items()}
        return [row for row in found.values() if row]

    @property
    def errors(self) -> dict[str, str]:
        """Why each session that cannot be followed cannot."""
        unread = {id: s.error for id, s in self.sessions.items() if s.error}
        return {id: failure.text for id, failure in self.failures.items()} | unread

    @property
    def behind(self) -> bool:
        return any(session.behind for session in self.sessions.values())

    @property
    def ended(self) -> list[tuple[Source, Path]]:
        """The transcripts of the sessions that have ended since the last `save`."""
        places = (session.place for session in self._ended)
        return [(_restat(place.source), place.root) for place in places if place.root]

    @property
    def unsettled(self) -> bool:
        """Whether there is anything to inspect or to save."""
        return bool(self._ended) or any(s.uninspected or s.unsaved for s in self.sessions.values())

    @contextmanager
    def _isolated(self, place: Place) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            id, rest = place.session_id, self._scheduler.timing.retry
            known = next((row for row in self.rows if row.session_id == id), None)
            self.sessions.pop(id, None)  # its state may be half changed
            if id in self.failures:  # it keeps failing, and reading it again is costly
                rest += place.source.size / _RETRIED_BYTES
            self.failures[id] = Failure(explain(error), known, place, time.monotonic() + rest)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """For work on one session that its pie does not depend on."""
        try:
            yield
        except StoreError:
            raise  # the other sessions would meet it too
        except Exception as error:
            self._report(error)

    def look(self) -> None:
        """Read the registry, and check each session's file, since events can get lost."""
        with self.reporting():
            self._clients = self._workspace.clients()
        self._search_at = {id: at for id, at in self._search_at.items() if id in self._clients}
        known = {id: each.place for id, each in (self.failures | self.sessions).items()}
        for place in known.values():
            assert place.root
            self.written(_restat(place.source), place.root, look=True)
        for id, client in self._clients.items():
            if id not in known and client.process is not Process.GONE:
                with self.reporting():
                    self._search(id, client.root)

    def _search(self, session_id: str, root: Path) -> None:
        """A client that has had no prompt has no transcript, and a large root is slow to search."""
        if (began := time.monotonic()) < self._search_at.get(session_id, 0):
            return
        if source := self._workspace.client_of(root).files.find_main(root, session_id):
            self.written(source, root)
        else:
            self._search_at[session_id] = began + _THRIFT * (time.monotonic() - began)

    def written(self, source: Source, root: Path, look: bool = False) -> None:
        """A transcript has changed, or may have. A moved one is followed to its new place."""
        id, place = source.session_id, Place(source, root)
        failure = self.failures.get(id)
        resting = failure and id not in self.sessions and time.monotonic() < failure.retry_at
        if not (source.agent or resting):
            with self._isolated(place):
                self._follow(place, root, look)
                if id not in self.sessions:
                    self.failures.pop(id, None)

    def _follow(self, place: Place, root: Path, look: bool) -> None:
        id, source, workspace = place.session_id, place.source, self._workspace
        session = self.sessions.get(id)
        if session and source.path != session.place.source.path:
            # A copy: the one written last is the session.
            if source.modified > _restat(session.place.source).modified:
                self._end(id)
                self.written(source, root)
        elif session and not source.modified:
            self._end(id)
            if (moved := workspace.place_of(id)) and moved.root:
                self.written(moved.source, moved.root)
        elif session or (source.modified and workspace.presence(place, self.client(id)).live):
            if session is None:
                session, look = self.sessions.setdefault(id, LiveSession(workspace, place)), True
            session.written(place)
            if look and not session.look(self.client(id)):
                self._end(id)

    def _end(self, session_id: str) -> None:
        self._ended.append(self.sessions.pop(session_id))

    def read(self) -> None:
        """Give each session that is behind a slice."""
        for id, session in list(self.sessions.items()):
            with self._isolated(session.place):
                session.read()
                if not session.behind:
                    self.failures.pop(id, None)

    def inspect(self) -> Iterator[None]:
        for session in [session for session in self.sessions.values() if session.uninspected]:
            with self.reporting():
                yield from session.inspect(time.time())
            yield None

    def save(self) -> Iterator[bool]:
        """Yields for each session whether the ledger was given anything. Raises StoreError."""
        ended, self._ended = self._ended, []
        for session in ended:
            with self.reporting():
                self.last = session.finish()
        for session in (*ended, *self.sessions.values()):
            with self.reporting():
                yield session.save()
        self._rename()

    def _rename(self) -> None:
        """A second project of the same name lengthens the first one's."""
        folders = {s.status.project for s in self.sessions.values() if s.status and not s.unsaved}
        if not folders <= self._folders:
            self._folders |= folders
            names = Counter(basename(folder or "") for folder in self._folders)
            for session in self.sessions.values():
                if session.status and names[basename(session.status.project or "")] > 1:
                    session.name_project()
