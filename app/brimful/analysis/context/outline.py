"""A long session's earlier cycles, reduced to what its present needs. It holds no conversation."""

from msgspec import Struct, field

from brimful.analysis.context.observer import Observer
from brimful.analysis.handoff.trail import Trail
from brimful.analysis.meter.thread import Thread
from brimful.model.events import Boundary, Row
from brimful.model.part import Action
from brimful.model.request import Request
from brimful.redact import shown

_LASTING = (Action.DELEGATE, Action.SKILL)


class Bookmark(Struct, array_like=True, gc=False):
    """A row to read again, and where its thread stood after it."""

    ref: int
    id: str | None
    count: int
    at: int
    model: str | None


class Notes(Struct, array_like=True, gc=False):
    """What an outline adds to its thread."""

    bookmarks: list[Bookmark] = []
    cuts: list[tuple[int, int]] = []  # each compaction's next request, and its ref
    calls: dict[str, int] = {}  # how often each tool was called in rows with no bookmark
    servers: dict[str, str] = {}  # the server of each MCP tool among them
    awaited: set[str | None] = set()  # bookmarked calls whose results have not come yet
    trail: Trail = field(default_factory=Trail)


class Outline(Observer):
    """Bookmarks prompts, skills and subagents, and only counts other calls."""

    def __init__(self, thread: Thread, notes: Notes | None = None) -> None:
        super().__init__(thread)
        self.notes = notes or Notes()

    def _mark(self, ref: int, id: str | None) -> None:
        thread = self.thread
        self.notes.bookmarks.append(Bookmark(ref, id, thread.count, thread.at, thread.model))

    def prompt(self, row: Row) -> None:
        self.thread.prompt(row)
        self.notes.trail.prompt(row)
        self._mark(row.ref, row.id)

    def reply(self, row: Row, request: Request | None) -> None:
        self.thread.reply(row, request)
        self.notes.trail.reply(row, request)
        notes, tools = self.notes, row.tools()
        for _, action, _ in tools:
            if action in _LASTING:
                notes.awaited.update(call.id for call in row.calls())
                self._mark(row.ref, row.id)
                return
        for tool, _, server in tools:
            if name := shown(tool):
                notes.calls[name] = notes.calls.get(name, 0) + 1
                if server:
                    notes.servers[name] = shown(server) or ""

    def result(self, row: Row) -> None:
        self.thread.result(row)
        self.notes.trail.result(row)
        if awaited := self.notes.awaited:
            answered = [each.call_id for each in row.outcomes() if each.call_id in awaited]
            if answered:
                awaited.difference_update(answered)
                self._mark(row.ref, row.id)

    def injected(self, row: Row) -> None:
        self.thread.injected(row)
        self.notes.trail.injected(row)

    def compacted(self, row: Row, boundary: Boundary) -> None:
        self.thread.compacted(row, boundary)
        self.notes.trail.compacted(row, boundary)
        self.notes.cuts.append((self.thread.count, row.ref))

    def subagent(self, agent: str, call_id: str | None, ref: int) -> None:
        self._mark(ref, None)
