"""Keeps the thread that the window shows up to date, on the worker's thread."""

from collections.abc import Callable, Generator, Iterator

from brimful.analysis.report import handoff
from brimful.errors import BrimfulError
from brimful.logs import unexpected
from brimful.model.report import Report
from brimful.services.monitor.loop import Monitor
from brimful.services.session.inspection import Inspection, inspect
from brimful.services.workspace import Place
from brimful.store.indexer import SLICE

_TASK = ("follow",)


def follow(
    monitor: Monitor,
    session_id: str | None,
    agent: str,
    send: Callable[[Report], object],
    fail: Callable[[str], object],
) -> None:
    """Take the place of whatever was followed before, whose evidence is then freed."""
    monitor.cancel_task(_TASK)
    monitor.on_change = None
    if session_id is None:
        return
    workspace = monitor.workspace
    inspection: Inspection | None = None
    sent: Report | None = None

    def show(inspection: Inspection, place: Place) -> Iterator[None]:
        nonlocal sent
        while not inspection.advance(SLICE):
            yield None
        inspection.gauge.place = place
        inspection.gauge.look(monitor.live.client(place.session_id))
        if (report := inspection.report()) != sent:
            send(sent := report)

    def update() -> Iterator[None]:
        nonlocal inspection, sent
        try:
            place = workspace.locate(session_id)
            if inspection is None or inspection.gauge.place.source.path != place.source.path:
                inspection = inspect(workspace, place, agent, recent=True, hurried=True)
            yield from show(inspection, place)
            if inspection.partial:  # the present is on screen: now read all that came before
                yield None  # for the interface to draw it first
                inspection = inspect(workspace, place, agent)
                yield from show(inspection, place)
        except BrimfulError as error:
            sent = None
            fail(str(error))
        except Exception as error:
            inspection = sent = None
            fail(unexpected(error))

    def changed(session_ids: set[str] | None) -> None:
        if session_ids is None or session_id in session_ids:
            monitor.start_task(_TASK, update())

    monitor.on_change = changed
    changed(None)


def dismiss(monitor: Monitor, session_id: str, clue_id: str, dismissed: bool = True) -> None:
    monitor.workspace.ledger.dismiss(session_id, clue_id, dismissed)
    if monitor.on_change:
        monitor.on_change({session_id})


def compact_command(monitor: Monitor, session_id: str) -> Generator[None, None, str]:
    inspection = inspect(monitor.workspace, monitor.workspace.locate(session_id), recent=True)
    while not inspection.advance(SLICE):
        yield None
    return handoff.compact_command(inspection.report())
