"""Keeps the thread that the window shows up to date, on the worker's thread."""

from collections.abc import Callable, Iterator

from brimful.errors import BrimfulError
from brimful.fold import SLICE
from brimful.model.report import Report
from brimful.services.monitor.loop import Monitor
from brimful.services.monitor.problems import explain
from brimful.services.monitor.scheduler import Priority
from brimful.services.session.credit import index_rivals
from brimful.services.session.inspection import Depth, Inspection, inspect
from brimful.services.workspace import Place


class _Thread:
    """The thread on screen, and what was last sent of it."""

    def __init__(
        self,
        monitor: Monitor,
        session_id: str,
        agent: str,
        send: Callable[[Report], object],
        fail: Callable[[str], object],
    ) -> None:
        self._monitor, self.session_id, self._agent = monitor, session_id, agent
        self._send, self._fail = send, fail
        self._inspection: Inspection | None = None
        self._sent: Report | None = None

    def update(self) -> Iterator[None]:
        try:
            workspace = self._monitor.workspace
            place, known = workspace.locate(self.session_id), self._inspection
            if known is None or known.gauge.place.source.path != place.source.path:
                yield from index_rivals(workspace, place)
                known = inspect(workspace, place, self._agent, Depth.FIRST_SIGHT)
            yield from self._show(known, place)
            if known.partial:  # the present is on screen: now read all that came before
                yield None  # for the interface to draw it first
                known = inspect(workspace, place, self._agent)
                yield from self._show(known, place)
        except Exception as error:
            self._sent = None
            if not isinstance(error, BrimfulError):
                self._inspection = None
            self._fail(explain(error))

    def _show(self, inspection: Inspection, place: Place) -> Iterator[None]:
        self._inspection = inspection
        while not inspection.advance(SLICE):
            yield None
        inspection.gauge.place = place
        inspection.gauge.look(self._monitor.live.client(place.session_id))
        if (report := inspection.report()) != self._sent:
            self._sent = report
            self._send(report)


class OpenSession:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._thread: _Thread | None = None
        monitor.changes.listen(self._changed)

    def follow(
        self,
        session_id: str | None,
        agent: str,
        send: Callable[[Report], object],
        fail: Callable[[str], object],
    ) -> None:
        """Take the place of whatever was followed before, whose evidence is then freed."""
        self._monitor.scheduler.cancel(self)
        self._thread = _Thread(self._monitor, session_id, agent, send, fail) if session_id else None
        self._changed(None)

    def _changed(self, session_ids: set[str] | None) -> None:
        if self._thread and (session_ids is None or self._thread.session_id in session_ids):
            self._monitor.scheduler.start(self, self._thread.update(), Priority.ASKED)


def dismiss(monitor: Monitor, session_id: str, clue_id: str, dismissed: bool = True) -> None:
    monitor.workspace.ledger.dismiss(session_id, clue_id, dismissed)
    monitor.changes.announce({session_id})
