"""Keeps the thread that the window shows up to date, on the worker's thread."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from brimful.errors import BrimfulError, StoreError
from brimful.fold import SLICE
from brimful.model.cost import Cost, Tokens
from brimful.model.report import Report
from brimful.services.monitor.loop import Monitor
from brimful.services.monitor.problems import explain
from brimful.services.monitor.scheduler import Priority
from brimful.services.session.credit import index_rivals
from brimful.services.session.inspection import Depth, Inspection, inspect
from brimful.services.session.meter import LONG
from brimful.services.workspace import Place
from brimful.store import totals

HUGE = 80_000_000  # bytes of a session whose earlier cycles get items only if the user asks
_LARGEST_PRESENT = 20_000_000  # bytes: longer cycles are no quick way to the present


def _present_of(report: Report, title: str | None) -> Report:
    """Takes out every figure that the last two cycles alone would get wrong."""
    return Report(
        status=replace(report.status, title=title, habits=None, skipped_lines=0),
        composition=report.composition,
        items=report.items,
        held=report.held,
        prompts=(),
        steps=(),
        compactions=(),
        subagents=(),
        extensions=(),
        cost=Cost(None, 0, Tokens(), (), (), report.cost.prices_dated),
        cost_by_agent=(),
        cost_by_bucket={},
        cost_over_time=(),
        unbilled_compactions=0,
        words=report.words,
        inheritance=None,
        partial=True,
        pending=True,
        present_only=True,
    )


class _Thread:
    """The thread on screen, and what was last sent of it.

    A long session is sent first as its present alone, and then whole. A huge one gets only an
    outline of its earlier cycles, until `wants_whole` is set.
    """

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
        self._present: Iterator[None] | None = None
        self.wants_whole = False

    def update(self) -> Iterator[None]:
        """Any change starts this afresh, so what has been read is kept on the object."""
        try:
            workspace = self._monitor.workspace
            place, known = workspace.locate(self.session_id), self._inspection
            if known is None or known.gauge.place.source.path != place.source.path:
                self.wants_whole |= bool(self._agent) or place.source.size <= HUGE
                if not self._agent and place.source.size > LONG:
                    self._present = self._present or self._show_present(place)
                    for _ in self._present:  # `yield from` would close it along with this update
                        yield None
                yield from index_rivals(workspace, place)
                depth = Depth.WHOLE if self.wants_whole else Depth.RECENT_TURNS
                known = inspect(workspace, place, self._agent, depth)
            yield from self._show(known, place)
            if known.partial and self.wants_whole:
                yield None  # for the interface to say that it is reading
                known = inspect(workspace, place, self._agent)
                yield from self._show(known, place)
        except Exception as error:
            self._sent = None
            if not isinstance(error, BrimfulError):
                self._inspection = None
            self._fail(explain(error))

    def _show_present(self, place: Place) -> Iterator[None]:
        workspace, title = self._monitor.workspace, None
        with suppress(StoreError):  # the end of the file may not tell it
            title = totals.title_of(workspace.ledger, place.session_id)
        inspection = inspect(workspace, place, depth=Depth.LAST_TWO_CYCLES)
        for _ in range(_LARGEST_PRESENT // SLICE):
            if inspection.advance(SLICE):
                self._send(_present_of(inspection.report(handoff=False), title))
                yield None
                return
            yield None

    def _show(self, inspection: Inspection, place: Place) -> Iterator[None]:
        self._inspection = inspection
        while not inspection.advance(SLICE):
            yield None
        inspection.gauge.place = place
        inspection.gauge.look(self._monitor.live.client(place.session_id))
        report = replace(inspection.report(), pending=inspection.partial and self.wants_whole)
        if report != self._sent:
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

    def read_whole(self) -> None:
        """Give items to every cycle of the thread that is followed, however long it is."""
        if self._thread and not self._thread.wants_whole:
            self._thread.wants_whole = True
            self._changed(None)

    def _changed(self, session_ids: set[str] | None) -> None:
        if self._thread and (session_ids is None or self._thread.session_id in session_ids):
            self._monitor.scheduler.start(self, self._thread.update(), Priority.ASKED)


def dismiss(monitor: Monitor, session_id: str, clue_id: str, dismissed: bool = True) -> None:
    monitor.workspace.ledger.dismiss(session_id, clue_id, dismissed)
    monitor.changes.announce({session_id})
