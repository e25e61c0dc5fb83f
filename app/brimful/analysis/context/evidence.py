"""The items of one thread: which are in context, and how many tokens each holds."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from brimful.analysis.context.attribution import Attribution, Fresh
from brimful.analysis.context.calls import Calls
from brimful.analysis.context.composition import Composition
from brimful.analysis.context.estimator import estimate
from brimful.analysis.context.outline import Bookmark, Skim
from brimful.analysis.meter.thread import START, Thread
from brimful.clients.claude import content
from brimful.clients.claude.records import Record
from brimful.clients.claude.tail import StartOver
from brimful.clients.decoding import typed
from brimful.model.catalog import Model, find_model
from brimful.model.figure import Basis
from brimful.model.item import CATEGORIES, Item, State, category_of
from brimful.model.part import Kind, Part
from brimful.model.request import Request
from brimful.model.time import seconds
from brimful.redact import head

_OUTPUT = (Kind.REPLY, Kind.THINKING, Kind.TOOL_CALL)
_OF_RESPONSE = (*_OUTPUT, Kind.TOOL_RESULT, Kind.IMAGE)
_ON_PATH = "It is on the conversation's current path, and no compaction has followed."
_STANDING = "The client recorded it as part of every request."
_UNSENT = "The client recorded it, but does not send it to the model."
_REPLACED = "A compaction replaced it with a summary."
_UNLOADED = "The client replaced or unloaded it."
_NOTHING = (0,) * (len(CATEGORIES) - 1)
_tokens_of = attrgetter("tokens")
# Looking an enum's member up is slow, and these are needed for every item.
_IN_CONTEXT, _ESTIMATED = State.IN_CONTEXT, Basis.ESTIMATED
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
        self.links = Calls()
        self.attribution = Attribution()
        self._model: Model | None = None
        self._output: list[Fresh] = []
        self._added: list[Fresh] = []
        self._rows: dict[str | None, int] = {}
        self._standing: dict[str, int] = {}
        self._shapes: dict[str | None, tuple[Record, int]] = {}
        self._shape_of: dict[str | None, str | None] = {}
        self._shape: str | None = None
        self._reshaped = False
        self._skimmed = 0, 0  # requests and compactions

    def follow(self, skim: Skim, marked: Iterable[tuple[Record, Bookmark]]) -> None:
        """Begin where a skim ended, just before a compaction. Only marked rows become items."""
        thread = self.thread = skim.thread
        thread.detailed, self.links.skimmed_calls = True, skim.calls
        self.cuts = [Cut(request, offset, (), ()) for request, offset in skim.cuts]
        starts = [cut.request for cut in self.cuts]
        self.points = [
            Point(bisect_right(starts, n), (each.context, *_NOTHING), None, False, each.context, 0)
            for n, each in enumerate(thread.requests)
        ]
        end, self._skimmed = thread.at, (len(thread.requests), len(self.cuts))
        for record, mark in marked:
            if record.shape:
                self._define_shape(record, mark.offset)
                continue
            thread.at, self._model = mark.at, find_model(mark.model)
            for part in content.parts(record):
                time = seconds(record.timestamp)
                index = self._append(part, time, mark.offset, mark.count, _ON_PATH, [])
                self._drop([index], State.COMPACTED, _REPLACED, mark.count)
        thread.at, self._model = end, find_model(thread.model)

    def add(self, record: Record, offset: int) -> None:
        thread = self.thread
        count, rewinds, model = len(thread.requests), thread.rewinds, thread.model
        if not thread.add(record):
            if record.shape:
                self._define_shape(record, offset)
            elif record.shape_hash:
                self._shape_of[record.id] = record.shape_hash
            elif record.data:  # a prompt's parent can be a progress row
                self._rows[record.uuid] = offset
            return
        if thread.model is not model:
            self._model = find_model(thread.model)
        self._rows[record.uuid] = offset
        if len(thread.requests) > count:
            if self._shapes:
                self._apply_shape(record.request_ref, count)
            self._settle(thread.requests[-1])
        elif thread.rewinds > rewinds:
            self._rewind(self._rows.get(record.parent_uuid, offset) if record.parent_uuid else -1)
        elif not record.message:
            self._note(record, offset)
        time, last = seconds(record.timestamp), thread.last
        answers = last and record.message and record.message.id == last.id
        for part in content.parts(record):
            if part.removed:
                self.links.withdraw(part)
                continue
            if part.loads and self._shapes:  # the shape that follows holds the schema
                part = Part(Kind.INJECTED, part.text, part.name)
            fresh = self._output if answers and part.kind in _OUTPUT else self._added
            self._append(part, time, offset, len(thread.requests), _ON_PATH, fresh)

    def _note(self, record: Record, offset: int) -> None:
        if len(self.thread.compactions) > len(self.cuts):
            self._compact(record, offset)
        elif record.microcompact_metadata:
            self._clear_results(set(content.cleared_results(record)))
        elif record.attachment and not self._shapes:
            attached = typed(record.attachment, content.AttachmentHead)
            if attached and attached.type == "prompt_snapshot":
                self._stand(record, offset, self.thread.count, whole=False)

    def _append(
        self,
        part: Part,
        time: float | None,
        offset: int,
        first: int,
        reason: str,
        fresh: list[Fresh],
    ) -> int:
        kind, index, model = part.kind, len(self.items), self._model
        if model and model.drops_thinking and kind is Kind.PROMPT:
            self._drop_thinking()
        tool, name, is_file = self.links.identify(part, index)
        size, category = estimate(part, model), category_of(kind, name)
        tokens = round(size)
        if part.sent:
            state, end = _IN_CONTEXT, None
            self.held[index] = None
            self.composition.change(category, tokens)
            fresh.append(Fresh(index, kind, size, tokens))
        else:
            state, end, reason = State.NOT_SENT, first, _UNSENT
        self.items.append(
            Item(
                index, kind, category, tokens, _ESTIMATED, state, reason, first, end,
                self.thread.at, time, offset, tool, part.tool_use_id, name, head(part.text),
                hash(part.image or part.text), is_file, part.listed, part.error,
            )
        )  # fmt: skip
        return index

    def exchange(self, tool_use_id: str | None, agent: str) -> tuple[Item | None, Item | None]:
        """The call that started a subagent, and the item in which it handed back its result."""
        links, id = self.links, tool_use_id or "none"
        call = self.items[links.calls[id][0]] if id in links.calls else None
        result = links.handed_back.get(agent, links.handed_back.get(id))
        return call, None if result is None else self.items[result]

    def _resize(self, fresh: list[Fresh]) -> None:
        items = self.items
        for each in fresh:
            item = items[each.index]
            if item.tokens != each.tokens or item.basis is not each.basis:
                items[each.index] = replace(item, tokens=each.tokens, basis=each.basis)
                if item.end is None:
                    self.composition.change(item.category, each.tokens - item.tokens)

    def size_output(self) -> None:
        """Give the last response's blocks their share of its output count, where that is final."""
        if self._output:
            request = self.thread.requests[self.items[self._output[0].index].step]
            if request.final:
                self.attribution.output(request, self._output)
                self._resize(self._output)

    def _settle(self, request: Request) -> None:
        """A request's count says exactly how much the items before it hold."""
        previous = self.thread.requests[request.previous] if request.previous >= 0 else None
        self.size_output()
        exact = previous is not None and previous.final
        held, added, everything = self.held, self._added, self._output + self._added
        fresh = [each for each in (added if exact else everything) if each.index in held]
        known = self.composition.total - sum([self.items[each.index].tokens for each in fresh])
        if previous:
            rewritten = request.cache_write and request.cache_read < previous.cache_read
            prompted = Kind.PROMPT in [each.kind for each in added]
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
        cause = max(everything, key=_tokens_of).index if everything else None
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
            text = item.raw_head if self.keep_text or item.kind is Kind.PROMPT else ""
            self.items[index] = replace(item, state=state, reason=reason, end=end, raw_head=text)
            self.composition.change(item.category, -item.tokens)
            del self.held[index]

    def _conversation(self) -> list[Item]:
        standing = set(self._standing.values())
        return [self.items[index] for index in self.held if index not in standing]

    def _drop_thinking(self) -> None:
        self.size_output()
        thinking = [index for index in self.held if self.items[index].kind is Kind.THINKING]
        self._drop(thinking, State.NOT_SENT, "This model drops its thinking at the next prompt.")

    def _clear_results(self, ids: set[str]) -> None:
        results = (i for i in self._conversation() if i.kind in (Kind.TOOL_RESULT, Kind.IMAGE))
        cleared = [item.index for item in results if item.tool_use_id in ids]
        self._drop(cleared, State.COMPACTED, "A micro-compaction emptied it.")

    def _compact(self, record: Record, offset: int) -> None:
        self.size_output()
        meta, rows = record.compact_metadata, self._rows
        conversation = self._conversation()
        offsets: set[int | None] | range = set()
        if meta and meta.preserved_messages:
            offsets = {rows.get(uuid) for uuid in meta.preserved_messages.uuids or ()}
        elif meta and (segment := meta.preserved_segment) and segment.head_uuid in rows:
            offsets = range(rows[segment.head_uuid], rows.get(segment.tail_uuid, offset) + 1)
        kept = [item.index for item in conversation if item.offset in offsets]
        dropped = [item.index for item in conversation if item.offset not in offsets]
        reason = f"Compaction {len(self.cuts) + 1} replaced it with a summary."
        self._drop(dropped, State.COMPACTED, reason)
        for index in kept:
            self.items[index] = replace(self.items[index], reason=_PRESERVED)
        self.cuts.append(Cut(self.thread.count, offset, tuple(kept), tuple(dropped)))
        self._output = []
        self.composition.restart()
        self.attribution.restart()  # so that a cycle comes out the same without those before it

    def _rewind(self, row: int) -> None:
        """Go back to a row: the request before it, and that step's items up to it."""
        if (requests := self._skimmed[0]) and START - self._skimmed[1] <= self.thread.at < requests:
            raise StartOver  # what comes back has no items
        self.size_output()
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

    def _define_shape(self, record: Record, offset: int) -> None:
        self._shapes[record.shape_hash] = record, offset
        self._shape_of[None] = record.shape_hash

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
                self._drop([self._standing.pop(name)], State.NOT_SENT, _UNLOADED, first)
                self._reshaped = True
        # A snapshot names the tools only after the first request has held them.
        late = not whole and not had_tools and self.thread.last is not None
        time, first, fresh = (
            seconds(record.timestamp),
            0 if late else first,
            [] if late else self._added,
        )
        for name, part in parts.items():
            if name not in self._standing:
                self._standing[name] = self._append(part, time, offset, first, _STANDING, fresh)
                self._reshaped = not late
        if late:
            self.composition.explain(sum(each.tokens for each in fresh))
