"""The items of one thread: which are in context, and how many tokens each holds."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from brimful.analysis.context.attribution import Attribution, Fresh
from brimful.analysis.context.calls import Calls
from brimful.analysis.context.composition import Composition, fit
from brimful.analysis.context.estimator import estimate
from brimful.analysis.context.observer import Observer
from brimful.analysis.context.outline import Notes, Outline
from brimful.analysis.handoff.trail import Trail
from brimful.analysis.meter.metered import MeteredThread, metered
from brimful.analysis.meter.thread import START
from brimful.model.catalog import Model, sizing_of
from brimful.model.events import Boundary, Facts, NeedsPast, Row, Sink
from brimful.model.figure import Basis
from brimful.model.item import CATEGORIES, Category, Item, ItemState, category_of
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
_IN_CONTEXT, _ESTIMATED = ItemState.IN_CONTEXT, Basis.ESTIMATED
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


class Evidence(Observer):
    """The deepest sink. It keeps an item for each part of each row."""

    thread: MeteredThread

    def __init__(self, agent: str = "") -> None:
        super().__init__(MeteredThread(agent))
        self.items: list[Item] = []
        self.points: list[Point] = []
        self.cuts: list[Cut] = []
        self.held: dict[int, None] = {}  # the items in context, in order
        self.composition = Composition()
        self.calls = Calls()
        self.prompt_refs: set[int] = set()  # the rows that the user typed
        self.attribution = Attribution()
        self.outlined = Notes()  # of the cycles that have no items
        self._outlined_ids: Collection[str | None] = ()
        self.trail: Sink = Trail()  # a plain Sink where no handoff is wanted
        self._model: Model | None = None
        self._output: list[Fresh] = []
        self._added: list[Fresh] = []
        self._refs: dict[str | None, int] = {}
        self._standing: dict[str, int] = {}
        self._schemas_recorded = False  # the client records every tool schema that it sends
        self._reshaped = False

    def follow(self, outline: Outline, recalled: Iterable[Row]) -> None:
        """Begin where an outline ended, just before a compaction. Its bookmarks become items."""
        thread, notes = metered(outline.thread), outline.notes
        self.thread, self.outlined = thread, notes
        self._outlined_ids = frozenset(thread.marks)
        self.trail = notes.trail
        self.cuts = [Cut(request, ref, (), ()) for request, ref in notes.cuts]
        starts = [cut.request for cut in self.cuts]
        self.points = [
            Point(bisect_right(starts, n), (each.context, *_NOTHING), None, False, each.context, 0)
            for n, each in enumerate(thread.requests)
        ]
        end, marks = thread.at, {(mark.ref, mark.id): mark for mark in notes.bookmarks}
        for row in recalled:
            if mark := marks.get((row.ref, row.id)):
                thread.at, self._model = mark.at, sizing_of(mark.model)
                for part in row.parts():
                    index = self._append(part, seconds(row.time), row.ref, mark.count, _ON_PATH, [])
                    self._drop([index], ItemState.COMPACTED, _REPLACED, mark.count)
        thread.at, self._model = end, sizing_of(thread.model)

    def describe(self, facts: Facts) -> None:
        self.thread.describe(facts)
        self._model = sizing_of(facts.model)

    def linked(self, id: str, parent: str | None, ref: int) -> None:
        self.thread.linked(id, parent, ref)
        self._refs[id] = ref

    def prompt(self, row: Row) -> None:
        rewinds = self.thread.rewinds
        self.thread.prompt(row)
        self.prompt_refs.add(row.ref)
        self.trail.prompt(row)
        if self.thread.rewinds > rewinds:
            self._rewind(self._refs.get(row.parent, row.ref) if row.parent else -1)
        self._take(row)

    def reply(self, row: Row, request: Request | None) -> None:
        thread = self.thread
        count, before = len(thread.requests), thread.last
        thread.reply(row, request)
        self.trail.reply(row, request)
        if len(thread.requests) > count:
            self._settle(thread.requests[-1])
        elif before and request and request.context and request.context != before.context:
            self._recount(request.context, before.context)
        self._take(row, answers=bool(request and request.context))

    def result(self, row: Row) -> None:
        self.thread.result(row)
        self.trail.result(row)
        self._take(row)

    def injected(self, row: Row) -> None:
        self.thread.injected(row)
        self.trail.injected(row)
        self._take(row)

    def _take(self, row: Row, answers: bool = False) -> None:
        """Make items of a row. One that `answers` the last request shares its output count."""
        self._refs[row.id] = row.ref
        time, first = seconds(row.time), len(self.thread.requests)
        for part in row.parts():
            if part.removed:
                self.calls.withdraw(part)
                continue
            if part.loads and self._schemas_recorded:  # the schema itself is about to come
                part = Part(Kind.INJECTED, part.text, part.name)
            fresh = self._output if answers and part.kind in _OUTPUT else self._added
            self._append(part, time, row.ref, first, _ON_PATH, fresh)

    def _append(
        self, part: Part, time: float | None, ref: int, first: int, reason: str, fresh: list[Fresh]
    ) -> int:
        kind, index, model = part.kind, len(self.items), self._model
        if model and model.drops_thinking and kind is Kind.PROMPT:
            self._drop_thinking()
        about = self.calls.identify(part, index)
        size, category = estimate(part, model), category_of(kind, about.server)
        tokens = round(size)
        if part.sent:
            self.held[index] = None
            self.composition.change(category, tokens)
            fresh.append(Fresh(index, kind, size, tokens))
        self.items.append(
            Item(
                index=index,
                kind=kind,
                category=category,
                tokens=tokens,
                basis=_ESTIMATED,
                state=_IN_CONTEXT if part.sent else ItemState.NOT_SENT,
                reason=reason if part.sent else _UNSENT,
                first=first,
                end=None if part.sent else first,
                step=self.thread.at,
                time=time,
                offset=ref,
                tool=about.tool,
                tool_use_id=part.tool_use_id,
                raw_name=about.name,
                raw_head=head(part.text if part.readable is None else part.readable),
                notice=part.notice,
                digest=hash(part.image or part.text),
                is_file=about.is_file,
                listed=part.listed,
                error=part.error,
                failed=part.error and not (part.refused or about.only_looks),
                action=about.action,
                server=about.server,
                ranged=about.ranged,
                spilled=about.spilled,
                raw_words=part.words and head(part.words),
            )
        )
        return index

    def fitted(self, context: int) -> tuple[int, ...]:
        """Tokens by category that sum to the thread's context, with the thinking that it adds."""
        added = self.thread.surcharge if self.thread.last else 0
        tokens = list(self.composition.fitted(context - added))
        tokens[CATEGORIES.index(Category.THINKING)] += added
        return tuple(tokens)

    def exchange(self, tool_use_id: str | None, agent: str) -> tuple[Item | None, Item | None]:
        """The call that started a subagent, and the item in which it handed back its result."""
        calls, id = self.calls, tool_use_id or "none"
        call = self.items[calls.by_id[id][0]] if id in calls.by_id else None
        result = calls.handed_back.get(agent, calls.handed_back.get(id))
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

    def _recount(self, context: int, was: int) -> None:
        """The last request's input was corrected, as when another model took over."""
        now, at = self.composition, self.thread.at
        now.settle(now.total + context - was)
        tokens = fit(self.points[at].tokens, context)
        self.points[at] = replace(
            self.points[at], tokens=tokens, unrecorded=now.unrecorded, cleared=now.cleared
        )

    def _drop(
        self, indexes: list[int], state: ItemState, reason: str, end: int | None = None
    ) -> None:
        end = self.thread.count if end is None else end
        for index in indexes:
            item = self.items[index]
            self.items[index] = replace(item, state=state, reason=reason, end=end)
            self.composition.change(item.category, -item.tokens)
            del self.held[index]

    def _conversation(self) -> list[Item]:
        standing = set(self._standing.values())
        return [self.items[index] for index in self.held if index not in standing]

    def _drop_thinking(self) -> None:
        self.size_output()
        thinking = [index for index in self.held if self.items[index].kind is Kind.THINKING]
        self._drop(
            thinking, ItemState.NOT_SENT, "This model drops its thinking at the next prompt."
        )

    def cleared(self, call_ids: Sequence[str]) -> None:
        ids = set(call_ids)
        results = (i for i in self._conversation() if i.kind in (Kind.TOOL_RESULT, Kind.IMAGE))
        cleared = [item.index for item in results if item.tool_use_id in ids]
        self._drop(cleared, ItemState.COMPACTED, "A micro-compaction emptied it.")

    def _keeps_outlined(self, boundary: Boundary) -> bool:
        """Whether a row with no items would stay in the context.

        The compaction that ends an outline may keep such rows, since another follows it.
        """
        if len(self.cuts) == len(self.outlined.cuts):
            return False
        kept = (*boundary.kept, *(boundary.kept_span or ()))
        return any(
            id in self._outlined_ids or (id and id not in self._refs and self.thread.forgot(id))
            for id in kept
        )

    def compacted(self, row: Row, boundary: Boundary) -> None:
        if self._keeps_outlined(boundary):
            raise NeedsPast
        self.thread.compacted(row, boundary)
        self.trail.compacted(row, boundary)
        self.size_output()
        refs, conversation = self._refs, self._conversation()
        refs[row.id] = offset = row.ref
        offsets: set[int | None] | range = {refs.get(id) for id in boundary.kept}
        if (span := boundary.kept_span) and span[0] in refs:
            offsets = range(refs[span[0]], refs.get(span[1], offset) + 1)
        kept = [item.index for item in conversation if item.offset in offsets]
        dropped = [item.index for item in conversation if item.offset not in offsets]
        reason = f"Compaction {len(self.cuts) + 1} replaced it with a summary."
        self._drop(dropped, ItemState.COMPACTED, reason)
        for index in kept:
            self.items[index] = replace(self.items[index], reason=_PRESERVED)
        self.cuts.append(Cut(self.thread.count, offset, tuple(kept), tuple(dropped)))
        self._output = []
        self.composition.restart()
        self.attribution.restart()  # so that a cycle comes out the same without those before it

    def _rewind(self, row: int) -> None:
        """Go back to a row: the request before it, and that step's items up to it."""
        at = self.thread.at
        cycle = self.points[at].cycle if at >= 0 else START - at
        # The first cycle after an outline lacks the rows that its compaction kept.
        if self._outlined_ids and cycle <= len(self.outlined.cuts) + 1:
            raise NeedsPast
        self.size_output()
        standing = set(self._standing.values())
        kept = set(self.cuts[START - at - 1].kept) if at < START else set()
        for item in self.items:
            if item.step == at and item.state is not ItemState.NOT_SENT:
                if item.offset <= row or (item.kind in _OF_RESPONSE and item.tool):
                    kept.add(item.index)
            elif at >= 0 and item.held_by(at):
                kept.add(item.index)
        gone = [index for index in self.held if index not in kept and index not in standing]
        self._drop(gone, ItemState.REWOUND, "The conversation went back to a point before it.")
        for item in [self.items[index] for index in kept - self.held.keys()]:
            if item.reason is not _STANDING and item.state is not ItemState.NOT_SENT:
                self.items[item.index] = replace(
                    item, state=ItemState.IN_CONTEXT, reason=_ON_PATH, end=None
                )
                self.composition.change(item.category, item.tokens)
                self.held[item.index] = None
        self.held = dict.fromkeys(sorted(self.held))
        self._output = [fresh for fresh in self._output if fresh.index in self.held]
        if at >= 0:
            self.composition.unrecorded = self.points[at].unrecorded
            self.composition.cleared = self.points[at].cleared

    def standing(self, row: Row, whole: bool) -> None:
        self._schemas_recorded |= whole
        parts, first = {part.name: part for part in row.parts()}, self.thread.count
        had_tools = len(self._standing) > 1
        for name, index in list(self._standing.items()):
            changed = hash(parts[name].text) != self.items[index].digest if name in parts else whole
            if changed:
                self._drop([self._standing.pop(name)], ItemState.NOT_SENT, _UNLOADED, first)
                self._reshaped = True
        # A snapshot names the tools only after the first request has held them.
        late = not whole and not had_tools and self.thread.last is not None
        time, offset = seconds(row.time), row.ref
        first, fresh = (0, []) if late else (first, self._added)
        for name, part in parts.items():
            if name not in self._standing:
                self._standing[name] = self._append(part, time, offset, first, _STANDING, fresh)
                self._reshaped = not late
        if late:
            self.composition.explain(sum(each.tokens for each in fresh))
