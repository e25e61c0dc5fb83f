"""Everything that is known about one thread, as an immutable snapshot."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from brimful.model import habits
from brimful.model.cost import CacheMiss, Cost, CostRow, Inheritance
from brimful.model.extension import Extension
from brimful.model.figure import Basis
from brimful.model.handoff import Entry, Lost
from brimful.model.item import CATEGORIES, Category, Item
from brimful.model.part import Kind
from brimful.model.status import Level, Status, level_of
from brimful.model.turn import Turn
from brimful.model.words import Words
from brimful.settings import HabitThresholds, Levels

Grouping = Literal["item", "tool", "file", "server"]
Severity = Literal["high", "medium", "low"]


class Share(Struct, frozen=True):
    category: Category
    tokens: int
    basis: Basis


class Step(Struct, frozen=True, kw_only=True, gc=False):
    """One request on the trajectory."""

    number: int  # from 0
    id: str
    time: float | None
    model: str
    cycle: int
    context: int  # its input
    output: int
    growth: int | None  # None for the first of a cycle
    tokens: tuple[int, ...]  # by category, in the order of CATEGORIES; sums to `context`
    cause: int | None  # the index of the largest item that it added
    usd: float | None
    read_usd: float  # what one token has cost if read from the cache by every request up to here
    miss: CacheMiss | None
    inherited: bool = False  # a fork's copy of a request whose cost counts under another session
    edits: int
    lost: tuple[float, ...]  # the points that each habit signal takes off


class CompactionView(Struct, frozen=True):
    number: int  # from 1
    time: float | None
    trigger: Literal["auto", "manual"]
    request: int  # the number of the first request after it
    before: int | None
    after: int | None  # None until that request
    kept: tuple[int, ...]  # indexes of items, largest first
    dropped: tuple[int, ...]
    summary: int | None
    read_again: tuple[int, ...] = ()  # reads soon after it, of files that it dropped
    attached_again: tuple[int, ...] = ()  # items that the client put back at once, so not dropped
    dropped_tokens: int | None = None  # how far the context fell, or else the dropped items' size
    lost: tuple[Lost, ...] | None = None  # None where its summary cannot be read
    model_change: bool = False  # the client compacted for another model, full or not


class Subagent(Struct, frozen=True):
    id: str
    parent: str  # empty where the main thread started it
    type: str | None
    description: str | None
    finished: bool | None
    status: Status
    cost: CostRow | None
    handed_back: int | None  # tokens that its result added to its parent, where that is this thread
    result: int | None  # the index of that item
    last_words: str | None  # the start of its last reply
    call: int | None = None  # the index of the item that started it, where that is in this thread


class Clue(Struct, frozen=True):
    id: str  # stays the same while the finding does
    kind: str
    severity: Severity
    basis: Basis
    title: str
    detail: str
    action: str
    paste: str | None = None  # ready for the client's prompt
    tokens: int | None = None
    usd: float | None = None
    evidence: tuple[int, ...] = ()  # indexes of items
    time: float | None = None  # of the latest event behind it
    dismissed: bool = False


class Hog(Struct, frozen=True):
    """An item or a group of items, and the room that it takes."""

    label: str
    category: Category
    tokens: int
    basis: Basis
    carrying_usd: float | None
    items: tuple[int, ...]


class Report(Struct, frozen=True):
    status: Status
    composition: tuple[Share, ...]  # the non-empty categories; sums to the context
    items: tuple[Item, ...]  # `items[n].index == n`
    held: tuple[int, ...]  # the indexes of those in context
    prompts: tuple[int, ...]  # and of the prompts
    steps: tuple[Step, ...]
    compactions: tuple[CompactionView, ...]
    subagents: tuple[Subagent, ...]  # at any depth below this thread
    extensions: tuple[Extension, ...]
    cost: Cost  # with rows by model
    cost_by_agent: tuple[CostRow, ...]
    cost_by_bucket: dict[str, float]
    cost_over_time: tuple[tuple[float, float], ...]
    unbilled_compactions: int  # older clients do not record what writing a summary cost
    words: Words
    inheritance: Inheritance | None  # where it holds requests that another session made
    clues: tuple[Clue, ...] = ()  # most at stake first
    turns: tuple[Turn, ...] = ()
    handoff: tuple[Entry, ...] = ()  # as much as a note holds
    partial: bool = False  # earlier cycles lack their items; a whole report numbers them anew
    pending: bool = False  # a fuller report is being read
    present_only: bool = False  # it tells what is in context, and nothing of the past or the cost

    def in_context(self, request: int | None = None) -> list[Item]:
        """The items in the window now, or as an earlier request held them."""
        if request is None:
            return [self.items[index] for index in self.held]
        return [item for item in self.items if item.held_by(request)]

    def explains_last(self, requests: int) -> bool:
        """Whether so many of the latest requests have their items, as all do in a whole report."""
        unread = next((c.request for c in self.compactions[-2:]), 0) if self.partial else 0
        return not unread or len(self.steps) - requests > unread

    def composition_at(self, request: int) -> tuple[Share, ...]:
        return shares(self.steps[request].tokens, self.in_context(request))

    def misses(self) -> list[CacheMiss]:
        """The cache misses that this session paid for."""
        return [step.miss for step in self.steps if step.miss and not step.inherited]

    def carrying_usd(self, item: Item) -> float | None:
        """What an item has cost by being read again on every request after its first."""
        if self.cost.usd is None:
            return None
        last = (len(self.steps) if item.end is None else item.end) - 1
        if last <= item.first:
            return 0.0
        return item.tokens * (self.steps[last].read_usd - self.steps[item.first].read_usd)

    def habits_at(self, request: int, thresholds: HabitThresholds) -> habits.Score:
        step, limit = self.steps[request], self.status.limit.tokens
        return habits.score(
            step.edits, step.lost, step.context / limit if limit else None, thresholds
        )

    def largest(
        self, by: Grouping = "item", count: int = 20, items: Iterable[Item] | None = None
    ) -> list[Hog]:
        """What takes most room among `items`, by default those in context."""
        groups: dict[object, list[Item]] = {}
        for item in self.in_context() if items is None else items:
            if item.tokens and (key := _group(item, by)) is not None:
                groups.setdefault(key, []).append(item)
        ranked = sorted(groups.items(), key=lambda group: -sum([item.tokens for item in group[1]]))
        return [self._hog(key, members, by) for key, members in ranked[:count]]

    def _hog(self, key: object, members: list[Item], by: Grouping) -> Hog:
        top = max(members, key=lambda item: item.tokens)
        costs = [self.carrying_usd(item) or 0 for item in members]
        sizes: Counter[Category] = Counter()
        for item in members:
            sizes[item.category] += item.tokens
        return Hog(
            label=top.label if by == "item" else top.name if by == "file" else str(key),
            category=sizes.most_common(1)[0][0],
            tokens=sum(item.tokens for item in members),
            basis=basis_of(members),
            carrying_usd=None if self.cost.usd is None else sum(costs),
            items=tuple(item.index for item in members),
        )


def _group(item: Item, by: Grouping) -> object:
    if by == "server":
        return item.name if item.kind is Kind.MCP_INSTRUCTIONS else item.server
    if by == "file":
        return item.raw_name if item.is_file else None
    return item.tool if by == "tool" else item.index


def basis_of(items: Iterable[Item]) -> Basis:
    return Basis.OBSERVED if all(i.basis is Basis.OBSERVED for i in items) else Basis.ESTIMATED


def shares(tokens: tuple[int, ...], items: list[Item]) -> tuple[Share, ...]:
    """A category is inferred where its items had to be scaled to fit the API's count."""
    members: dict[Category, list[Item]] = {category: [] for category in CATEGORIES}
    for item in items:
        members[item.category].append(item)
    found = []
    for count, (category, own) in zip(tokens, members.items(), strict=True):
        off = abs(sum([item.tokens for item in own]) - count)
        basis = Basis.INFERRED if off > count / 20 else Basis.ESTIMATED if off else basis_of(own)
        found.append(Share(category, count, basis))
    return tuple(share for share in found if share.tokens)


def jumps(report: Report, smallest: int) -> list[Step]:
    """The requests that grew by at least `smallest` tokens, largest first."""
    found = [step for step in report.steps if (step.growth or 0) >= smallest]
    return sorted(found, key=lambda step: -(step.growth or 0))


def crossings(report: Report, levels: Levels) -> Iterator[tuple[Step, Level]]:
    """The first request of each cycle at each level above `ok`, by fill of the present limit."""
    if limit := report.status.limit.tokens:
        reached: dict[int, Level] = {}
        for step in report.steps:
            if 100 * step.context >= levels.notice * limit:
                level = level_of(step.context / limit, None, levels)
                before = reached.get(step.cycle, Level.OK)
                if level is not before and level.rank > before.rank:
                    reached[step.cycle] = level
                    yield step, level
