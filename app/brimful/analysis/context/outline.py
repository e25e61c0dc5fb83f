"""A long session's earlier cycles, reduced to what its present needs: no text but its title."""

from msgspec import Struct

from brimful.analysis.meter.thread import Thread
from brimful.clients.claude import content, tools
from brimful.clients.claude.records import Message, Record
from brimful.redact import shown

_LASTING = tools.TASKS | tools.AGENTS | {"Skill"}


class Bookmark(Struct, array_like=True, gc=False):
    """A record to read again, and where its thread stood after it."""

    offset: int
    uuid: str | None
    count: int
    at: int
    model: str | None


class Skim(Struct, array_like=True, gc=False):
    """It marks prompts, tasks, skills, subagents and request shapes, and counts the other calls."""

    thread: Thread
    bookmarks: list[Bookmark] = []
    cuts: list[tuple[int, int]] = []  # each compaction's next request, and its offset
    calls: dict[str, int] = {}
    marked_calls: set[str] = set()

    def add(self, record: Record, offset: int) -> None:
        thread = self.thread
        if not thread.add(record):
            lasts = bool(record.shape or content.nested(record))
        elif record.message:
            lasts = self._has_lasting_call(record.message) or thread.typed_at is record.timestamp
        else:
            lasts = False
            if len(thread.compactions) > len(self.cuts):
                self.cuts.append((thread.count, offset))
        if lasts:
            mark = Bookmark(offset, record.uuid, thread.count, thread.at, thread.model)
            self.bookmarks.append(mark)

    def _has_lasting_call(self, message: Message) -> bool:
        blocks = message.content if isinstance(message.content, list) else ()
        for block in blocks:
            if block.name in _LASTING or block.tool_use_id in self.marked_calls:
                self.marked_calls.update(each.id for each in blocks if each.id)
                return True
        for block in blocks:
            if block.name and (name := shown(block.name)):
                self.calls[name] = self.calls.get(name, 0) + 1
        return False
