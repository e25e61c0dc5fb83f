"""A session's handoff, as a command or as a note, and saving it where the user asks."""

from collections.abc import Generator
from contextlib import nullcontext, suppress
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from brimful import clients, paths
from brimful.analysis.handoff.command import command, offered, ticked, too_long
from brimful.analysis.handoff.gather import Gatherer
from brimful.analysis.handoff.text import choose, reminder, verdict
from brimful.analysis.handoff.trail import Trail
from brimful.analysis.report.handoff import Handoff, compact_command, note
from brimful.errors import BrimfulError
from brimful.fold import SLICE, Fold
from brimful.model.events import Sink
from brimful.model.handoff import Entry, Lost, Topic
from brimful.services.session import meter, pins
from brimful.services.session.trail import TrailReading, gatherer_of, remembering
from brimful.services.workspace import Place, Workspace
from brimful.store import handoffs

if TYPE_CHECKING:
    from brimful.model.report import Report

__all__ = [
    "Carrier",
    "ask",
    "command",
    "compact_command",
    "last_lost",
    "note",
    "of_place",
    "offered",
    "pinned",
    "read",
    "read_report",
    "reminder",
    "save",
    "ticked",
    "too_long",
    "verdict",
]
ASKED = "asked"


def pinned(workspace: Workspace, place: Place, folder: str | None = None) -> list[Entry]:
    return [Entry(Topic.PIN, pin.text) for pin in pins.of_session(workspace, place, folder)]


class Carrier:
    """Adds the handoff, and what each compaction lost, to the reports of one thread."""

    def __init__(self, workspace: Workspace, place: Place, subagent: bool) -> None:
        self._workspace, self._place, self._subagent = workspace, place, subagent
        self._gatherer: Gatherer | None = None
        self._stored: TrailReading | None = None
        self._entries: list[Entry] = []
        self._chosen: tuple[Entry, ...] = ()

    def add_to(self, report: "Report", trail: Sink, fold: Fold[Any], wanted: bool) -> "Report":
        """The handoff itself is left empty unless it is `wanted`."""
        if not isinstance(trail, Trail):
            return report
        source = fold.source
        if source.size > meter.LONG and not self._subagent:  # to spare the hooks a long read
            self._stored = self._stored or TrailReading(self._workspace, self._place)
            self._stored.save_from(fold, trail)
        if self._gatherer is None or self._gatherer.trail is not trail:
            self._gatherer = gatherer_of(trail, source, self._subagent)
        gatherer, project = self._gatherer, report.status.project
        try:
            with (
                nullcontext()
                if self._subagent
                else remembering(self._workspace, self._place, gatherer.memo)
            ):
                lost = [gatherer.lost(cut, project) for cut in trail.cuts]
                entries = gatherer.entries(project) if wanted else []
        except OSError as error:
            raise BrimfulError(f"Cannot read {source.path}: {error.strerror}") from None
        if wanted and not self._subagent:
            entries = pinned(self._workspace, self._place, project) + entries
        if entries != self._entries:
            self._entries, self._chosen = entries, tuple(choose(entries))
        views = zip_longest(report.compactions, lost[: len(report.compactions)])
        compactions = tuple(replace(view, lost=own) for view, own in views)
        return replace(report, handoff=self._chosen, compactions=compactions)


def last_lost(workspace: Workspace, place: Place) -> Generator[None, None, tuple[Lost, ...] | None]:
    """What a report lists for the last compaction, without making one. It reads in slices."""
    reading = TrailReading(workspace, place)
    try:
        while not reading.advance(SLICE):
            yield None
        reading.save()
        cuts = reading.sink.cuts
        with reading.gatherer() as gatherer:
            return gatherer.lost(cuts[-1], reading.reader.facts.cwd) if cuts else None
    except OSError:
        return None


def of_place(workspace: Workspace, place: Place) -> Handoff:
    """A report's handoff without the report, from the checkpoints of the meter and the trail."""
    status, source = meter.read_status(workspace, place, workspace.clients()), place.source
    entries = [] if source.agent else pinned(workspace, place, status.project)
    reading = TrailReading(workspace, place)
    try:
        reading.advance()
        reading.save()
        with reading.gatherer() as gatherer:
            entries += gatherer.entries(status.project)
    except OSError as error:
        raise BrimfulError(f"Cannot read {source.path}: {error.strerror}") from None
    return Handoff(status, clients.named(source.client).words, tuple(choose(entries)))


def read(workspace: Workspace, session: str | None, agent: str) -> "Report | Handoff":
    if agent:  # only a report can find a subagent whose rows are in its parent's file
        from brimful.services.session import inspection

        return inspection.report(workspace, session, agent, inspection.Depth.RECENT)
    return of_place(workspace, meter.find(workspace, session))


def read_report(workspace: Workspace, session_id: str) -> Generator[None, None, "Report"]:
    """A report with the session's whole handoff, read in slices."""
    from brimful.services.session.inspection import Depth, inspect

    inspection = inspect(workspace, workspace.locate(session_id), depth=Depth.RECENT)
    while not inspection.advance(SLICE):
        yield None
    return inspection.report()


def ask(report: "Report | Handoff") -> None:
    """The user has asked for this session's note, so a /clear that follows soon carries one."""
    if not report.status.agent:
        with suppress(OSError):  # they have the note itself all the same
            paths.write_atomically(handoffs.file(ASKED, report.status.session_id), b"")


def save(path: Path, text: str) -> None:
    try:
        paths.write_atomically(path, text.encode())
    except OSError as error:
        raise BrimfulError(f"Cannot write {path}: {error.strerror}") from None
