"""The items of one thread: which are in context, and how many tokens each holds."""

from msgspec import Struct
from msgspec.structs import replace

from brimful.analysis.attribution import Attribution, Fresh
from brimful.analysis.composition import Composition
from brimful.analysis.estimator import estimate
from brimful.analysis.figure import Basis
from brimful.analysis.item import Item, Kind, State, category_of
from brimful.analysis.models import find_model
from brimful.analysis.request import Request
from brimful.analysis.tasks import Tasks
from brimful.analysis.thread import START, Thread
from brimful.claude import content, tools
from brimful.claude.content import Part
from brimful.claude.records import Record, seconds, typed
from brimful.redact import HEAD, shown

_OUTPUT = (Kind.REPLY, Kind.THINKING, Kind.TOOL_CALL)
_OF_RESPONSE = (*_OUTPUT, Kind.TOOL_RESULT, Kind.IMAGE)
_ON_PATH = "It is on the conversation's current path, and no compaction has followed."
_STANDING = "The client recorded it as part of every request."
_PRESERVED = "The compaction lists it among the rows that it kept."


class Point(Struct, frozen=True, gc=False):
    """The window as one request held it."""

    cycle: int
    tokens: tuple[int, ...]  # by category, in the order of CATEGORIES
    cause: int | None  # the largest item that it added
    reshaped: bool  # the system prompt or the tools changed
    unrecorded: int
    cleared: int


class Cut(Struct, frozen=True):
    """What a compaction did to the items."""

    request: int  # the number of the first request after it
    offset: int
    kept: tuple[int, ...]
    dropped: tuple[int, ...]


class Evidence:
    """Folds records into a thread, and keeps an item for each part of them."""

    def __init__(self, agent: str = "", keep_text: bool = True) -> None:
        self.thread = Thread(agent)
        self.keep_text = keep_text  # otherwise previews go when their item leaves the context
        self.items: list[Item] = []
        self.points: list[Point] = []
        self.cuts: list[Cut] = []
        self.held: dict[int, None] = {}  # the items in context, in order
        self.composition = Composition()
        self.tasks = Tasks()
        self.deferred: set[str] = set()
        self.withdrawn: set[tuple[Kind, str]] = set()
        self.started: dict[int, str] = {}  # the skill or agent type that each call started
        self.attribution = Attribution()
        self._output: list[Fresh] = []
        self._added: list[Fresh] = []
        self._rows: dict[str, int] = {}
        self._calls: dict[str, int] = {}
        self._handed_back: dict[str | None, int] = {}  # by the call's id, or a background task's
        self._standing: dict[str, int] = {}
        self._shapes: dict[str | None, tuple[Record, int]] = {}
        self._shape_of: dict[str | None, str | None] = {}
        self._shape: str | None = None
        self._reshaped = False

    def add(self, record: Record, offset: int) -> None:
        thread = self.thread
        count, cycle, rewinds = thread.count, len(thread.compactions), thread.rewinds
        if not thread.add(record):
            if record.shape:
                self._shapes[record.shape_hash] = record, offset
                self._shape_of[None] = record.shape_hash
            elif record.shape_hash:
                self._shape_of[record.id] = record.shape_hash
            elif record.uuid and record.uuid not in self._rows:
                self._rows[record.uuid] = offset
            return
        self._rows[record.uuid or ""] = offset
        if thread.count > count:
            self._apply_shape(record.request_ref, count)
            self._settle(thread.requests[-1])
        elif len(thread.compactions) > cycle:
            self._compact(record, offset)
        elif thread.rewinds > rewinds:
            self._rewind(self._rows.get(record.parent_uuid or "", offset))
        elif record.microcompact_metadata:
            self._clear_results(set(content.cleared_results(record)))
        elif record.attachment and not self._shapes:
            head = typed(record.attachment, content.AttachmentHead)
            if head and head.type == "prompt_snapshot":
                self._stand(record, offset, thread.count, whole=False)
        for part in content.parts(record):
            if part.removed:
                self.withdrawn.add((part.kind, part.name))
                self.deferred.discard(part.name)
            else:
                self._append(part, record, offset, thread.count, _ON_PATH)

    def _append(self, part: Part, record: Record, offset: int, first: int, reason: str) -> int:
        kind, name, index = part.kind, part.name, len(self.items)
        tool, is_file = None, kind is Kind.MEMORY
        if kind is Kind.TOOL_CALL:
            tool, arguments = shown(name), part.input or {}
            name, is_file = tools.subject(arguments)[:HEAD], bool(tools.file_path(arguments))
            self._calls[part.tool_use_id or ""] = index
            self.tasks.called(part)
            if started := tools.extension(part.name, arguments):
                self.started[index] = started
        elif kind is Kind.TOOL_RESULT or kind is Kind.IMAGE:
            if part.tool_use_id in self._calls:
                call = self.items[self._calls[part.tool_use_id]]
                tool, name, is_file = call.tool, call.raw_name, call.is_file
                self.tasks.answered(part)
                if tool in tools.AGENTS:
                    self._handed_back.setdefault(part.tool_use_id, index)
        elif kind is Kind.TOOL_SCHEMA:
            tool, part.loads = shown(name), part.loads and not self._shapes
            if reason is _ON_PATH and self._shapes:  # the shape that follows holds the schema
                kind, tool = Kind.INJECTED, None
        elif name == content.DEFERRED_TOOLS:
            self.deferred.update(part.text.split())
        elif kind is Kind.PROMPT:
            self._drop_thinking()
        elif kind is Kind.INJECTED:
            is_file = "/" in name or "\\" in name
            if task := content.finished_task(part.text):
                self._handed_back[task], name = index, "background task's result"
        if part.listed:
            self.withdrawn.discard((kind, name))

        size = estimate(part, find_model(self.thread.model))
        state, end = (State.IN_CONTEXT, None) if part.sent else (State.NOT_SENT, first)
        item = Item(
            index, kind, category_of(kind, name), round(size), Basis.ESTIMATED, state,
            reason if part.sent else "The client recorded it, but does not send it to the model.",
            first, end, self.thread.at, seconds(record.timestamp), offset, tool,
            part.tool_use_id, name, part.text[:HEAD], hash(part.image or part.text),
            is_file, part.listed, part.error,
        )  # fmt: skip
        self.items.append(item)
        if part.sent:
            self.held[index] = None
            self.composition.change(item.category, item.tokens)
            last = self.thread.last
            own = kind in _OUTPUT and last and record.message and record.message.id == last.id
            (self._output if own else self._added).append(Fresh(index, kind, size, item.tokens))
        return index

    def exchange(self, tool_use_id: str | None, agent: str) -> tuple[Item | None, Item | None]:
        """The call that started a subagent, and the item in which it handed back its result."""
        call = self._calls.get(tool_use_id or "?")
        result = self._handed_back.get(agent, self._handed_back.get(tool_use_id or "?"))
        return None if call is None else self.items[call], None if result is None else self.items[
            result
        ]

    def _resize(self, fresh: list[Fresh]) -> None:
        items = self.items
        for each in fresh:
            item = items[each.index]
            if item.tokens != each.tokens or item.basis is not each.basis:
                items[each.index] = replace(item, tokens=each.tokens, basis=each.basis)
                if item.end is None:
                    self.composition.change(item.category, each.tokens - item.tokens)

    def size_output(self, request: Request | None = None) -> None:
        """Give the last response's blocks their share of its output count, where that is final."""
        request = request or self.thread.last
        if request and request.final and self._output:
            self.attribution.output(request, self._output)
            self._resize(self._output)

    def _settle(self, request: Request) -> None:
        """A request's count says exactly how much the items before it hold."""
        previous = self.thread.requests[request.previous] if request.previous >= 0 else None
        self.size_output(previous)
        exact = previous is not None and previous.final
        everything = self._output + self._added
        fresh = [f for f in (self._added if exact else everything) if f.index in self.held]
        known = self.composition.total - sum([self.items[f.index].tokens for f in fresh])
        if previous:
            prompted = any(f.kind is Kind.PROMPT for f in fresh)
            rewritten = request.cache_write and request.cache_read < previous.cache_read
            suspect = bool(prompted or rewritten or previous.model != request.model)
            self.attribution.step(request.context - known, fresh, exact, suspect)
        elif any(self.items[i].kind is Kind.TOOL_SCHEMA for i in self._standing.values()):
            total = request.context - known + self.composition.restart()
            self.attribution.step(total, fresh, exact=False, suspect=True)
        else:
            self.composition.restart()
            self.attribution.guess(fresh)
        self._resize(fresh)
        self.composition.settle(request.context)
        cause = max(everything, key=lambda f: f.tokens).index if everything else None
        self.points.append(
            Point(
                len(self.thread.compactions),
                self.composition.fitted(request.context),
                cause,
                self._reshaped,
                self.composition.unrecorded,
                self.composition.cleared,
            )
        )
        self._output, self._added, self._reshaped = [], [], False

    def _drop(self, indexes: list[int], state: State, reason: str, end: int | None = None) -> None:
        end = self.thread.count if end is None else end
        for index in indexes:
            item = self.items[index]
            head = item.raw_head if self.keep_text or item.kind is Kind.PROMPT else ""
            self.items[index] = replace(item, state=state, reason=reason, end=end, raw_head=head)
            self.composition.change(item.category, -item.tokens)
            del self.held[index]

    def _conversation(self) -> list[Item]:
        standing = set(self._standing.values())
        return [self.items[index] for index in self.held if index not in standing]

    def _drop_thinking(self) -> None:
        if (model := find_model(self.thread.model)) and model.drops_thinking:
            self.size_output()
            thinking = [i for i in self.held if self.items[i].kind is Kind.THINKING]
            self._drop(
                thinking, State.NOT_SENT, "This model drops its thinking at the next prompt."
            )

    def _clear_results(self, ids: set[str]) -> None:
        results = (i for i in self._conversation() if i.kind in (Kind.TOOL_RESULT, Kind.IMAGE))
        cleared = [item.index for item in results if item.tool_use_id in ids]
        self._drop(cleared, State.COMPACTED, "A micro-compaction emptied it.")

    def _compact(self, record: Record, offset: int) -> None:
        step = self.items[self._output[0].index].step if self._output else START
        if step >= 0:
            self.size_output(self.thread.requests[step])
        meta, rows = record.compact_metadata, self._rows
        conversation = self._conversation()
        offsets: set[int | None] | range = set()
        if meta and meta.preserved_messages:
            offsets = {rows.get(uuid) for uuid in meta.preserved_messages.uuids or ()}
        elif meta and (segment := meta.preserved_segment) and segment.head_uuid in rows:
            offsets = range(rows[segment.head_uuid], rows.get(segment.tail_uuid or "", offset) + 1)
        kept = [item.index for item in conversation if item.offset in offsets]
        dropped = [item.index for item in conversation if item.offset not in offsets]
        reason = f"Compaction {len(self.cuts) + 1} replaced it with a summary."
        self._drop(dropped, State.COMPACTED, reason)
        for index in kept:
            self.items[index] = replace(self.items[index], reason=_PRESERVED)
        self.cuts.append(Cut(self.thread.count, offset, tuple(kept), tuple(dropped)))
        self._output = []
        self.composition.restart()

    def _rewind(self, row: int) -> None:
        """Go back to a row: the request before it, and that step's items up to it."""
        at, standing = self.thread.at, set(self._standing.values())
        kept = set(self.cuts[START - at - 1].kept) if at < START else set()
        for item in self.items:
            if item.step == at and item.state is not State.NOT_SENT:
                if item.offset <= row or (item.kind in _OF_RESPONSE and item.tool):
                    kept.add(item.index)
            elif at >= 0 and item.held_by(at):
                kept.add(item.index)
        gone = [index for index in self.held if index not in kept and index not in standing]
        self._drop(gone, State.REWOUND, "The conversation went back to a point before it.")
        for item in [self.items[index] for index in kept - self.held.keys()]:
            if item.reason is not _STANDING and item.state is not State.NOT_SENT:
                self.items[item.index] = replace(
                    item, state=State.IN_CONTEXT, reason=_ON_PATH, end=None
                )
                self.composition.change(item.category, item.tokens)
                self.held[item.index] = None
        self.held = dict.fromkeys(sorted(self.held))
        self._output = [fresh for fresh in self._output if fresh.index in self.held]
        if at >= 0:
            self.composition.unrecorded = self.points[at].unrecorded
            self.composition.cleared = self.points[at].cleared

    def _apply_shape(self, request_ref: str | None, number: int) -> None:
        # A side call, such as for a title, has a shape of its own: go by the request's, if it says.
        shape = self._shape_of.pop(request_ref, None) if request_ref else self._shape_of.get(None)
        shape = shape or self._shape or self._shape_of.get(None)
        if shape != self._shape and shape in self._shapes:
            self._shape = shape
            self._stand(*self._shapes[shape], number, whole=True)

    def _stand(self, record: Record, offset: int, first: int, whole: bool) -> None:
        """Bring the system prompt and the tool schemas up to date."""
        parts = {part.name: part for part in content.standing(record)}
        had_tools = len(self._standing) > 1
        for name, index in list(self._standing.items()):
            changed = hash(parts[name].text) != self.items[index].digest if name in parts else whole
            if changed:
                self._drop(
                    [self._standing.pop(name)],
                    State.NOT_SENT,
                    "The client replaced or unloaded it.",
                    first,
                )
                self._reshaped = True
        late = not whole and not had_tools and self.thread.last is not None
        for name, part in parts.items():
            if name not in self._standing:
                self._standing[name] = self._append(
                    part, record, offset, 0 if late else first, _STANDING
                )
                self._reshaped = not late
                if late:  # a snapshot names the tools only after the first request has held them
                    self.composition.explain(self._added.pop().tokens)
