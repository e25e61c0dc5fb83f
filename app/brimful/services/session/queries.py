"""Answers question after question about sessions under the roots, and keeps the last few open."""

from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from brimful import clients, settings
from brimful.errors import BrimfulError
from brimful.model.process import Process
from brimful.model.report import Report
from brimful.model.status import Status
from brimful.services.finding import is_path, session_name
from brimful.services.history import history
from brimful.services.history.history import Filter, History, Session
from brimful.services.history.session_list import SessionList
from brimful.services.session import inspection, meter
from brimful.services.session.credit import index_rivals
from brimful.services.session.inspection import Depth, Inspection
from brimful.services.workspace import Place, Workspace

_KEPT_OPEN = 3

T = TypeVar("T")


class Refusal(BrimfulError):
    """A failure whose remedy is not the usual one."""

    def __init__(self, error: str, hint: str) -> None:
        super().__init__(error)
        self.hint = hint


class Queries:
    """Use it from one thread at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._open: dict[str, Inspection] = {}  # by path, the latest used last
        self._all = SessionList(workspace)
        self.named_caller: str | None = None  # the session that the present request says it is from

    def refresh(self) -> None:
        """Take in changed settings and new roots. A broken file leaves the last good ones."""
        with suppress(BrimfulError):
            if (chosen := settings.load()) != self.workspace.settings:
                self.workspace.use(chosen)
        self.workspace.find_roots()

    def _admit(self, path: str) -> None:
        if not self.workspace.holds(path):
            hint = "Give a session's id, `latest`, or a transcript's path under a root."
            raise Refusal("That transcript is outside the folders that Brimful reads", hint)

    def locate(self, session: str | None) -> Place:
        """None is the calling session, else the active or the latest one."""
        if session is None:
            with suppress(Refusal):
                return self.calling()
        elif is_path(name := session_name(session)):
            self._admit(name)  # before anything is opened
        place = (
            meter.find(self.workspace, None) if session is None else self.workspace.locate(session)
        )
        self._admit(place.source.path)
        return place

    def _calling_id(self) -> str | None:
        if self.named_caller:
            return self.named_caller
        import psutil

        running = [c.entry for c in self.workspace.clients().values() if c.process is Process.ALIVE]
        # A process that runs several sessions does not tell which of them started this one.
        held = Counter(entry.pid for entry in running)
        by_pid = {entry.pid: entry.session_id for entry in running if held[entry.pid] == 1}
        # The registry follows /clear and /resume. The variable stays as it was at our start.
        with suppress(psutil.Error):
            for parent in psutil.Process().parents() if by_pid else ():
                if parent.pid in by_pid:
                    return by_pid[parent.pid]
        for name in clients.NAMES:
            if told := clients.named(name).processes.calling_session():
                return told
        here = [entry for entry in running if entry.cwd and Path(entry.cwd) == Path.cwd()]
        return here[0].session_id if len(here) == 1 else None

    def calling(self) -> Place:
        """The session of the client that started this process."""
        hint = "Call list_sessions, and pass this session's id as `session`."
        if not (id := self._calling_id()):
            raise Refusal("Cannot tell which session is calling", hint)
        if not (place := self.workspace.place_of(id)):
            raise Refusal("The calling session has no transcript yet", "Try again in a moment.")
        self._admit(place.source.path)
        return place

    def status(self, place: Place) -> Status:
        calling = place.session_id == self._calling_id()
        return meter.read_status(self.workspace, place, self.workspace.clients(), calling)

    def report(self, place: Place) -> Report:
        path = place.source.path
        if opened := self._open.pop(path, None):
            opened.gauge.place = place
        else:
            list(index_rivals(self.workspace, place))
            opened = inspection.inspect(self.workspace, place, depth=Depth.WHOLE_NO_TURNS)
        client = self.workspace.clients().get(place.session_id)
        opened.gauge.look(client, calling=place.session_id == self._calling_id())
        opened.advance()
        self._open = dict([*self._open.items(), (path, opened)][-_KEPT_OPEN:])
        return opened.report()

    def sessions(self, filter: Filter) -> list[Session]:
        return finished(self._all.read()) if filter == Filter() else self.history(filter).sessions

    def history(self, filter: Filter) -> History:
        return read_history(self.workspace, filter, parallel=True)


def finished(work: Generator[object, None, T]) -> T:
    """Run sliced work in one go, for a caller with nowhere to show progress."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]


def read_history(workspace: Workspace, filter: Filter, parallel: bool = False) -> History:
    """Brought up to date."""
    return finished(history.read(workspace, filter, parallel))
