"""Turns a thread's evidence into the steps and compactions of a report, a little at a time."""

from functools import partial
from itertools import takewhile

from brimful.analysis.context.evidence import Cut, Evidence
from brimful.analysis.cost.bill import Bill, cache_miss
from brimful.analysis.cost.prices import Prices, usd_at
from brimful.analysis.meter.habits import Habits
from brimful.model.item import Item
from brimful.model.part import Action, Kind
from brimful.model.report import CompactionView, Step

_SOON = 30  # requests after a compaction
_BY_NAME = (Kind.SKILL, Kind.AGENT, Kind.MCP_INSTRUCTIONS)


def _is_soon(request: int, item: Item) -> bool:
    return item.first <= request + _SOON


def _attached_again(dropped: list[Item], soon: list[Item], cut: Cut) -> set[int]:
    """The dropped items that the client put back before the next request: files, skills, lists."""
    back = [i for i in soon if i.offset >= cut.offset and i.held_by(cut.request) and not i.tool]
    files = {item.raw_name for item in back if item.is_file and not item.listed}
    named = {(item.kind, item.raw_name, item.listed) for item in back if item.kind in _BY_NAME}
    texts = {item.digest for item in back if item.kind is Kind.INJECTED}
    return {
        item.index
        for item in dropped
        if (item.is_file and item.raw_name in files)
        or (item.kind, item.raw_name, item.listed) in named
        or item.digest in texts
    }


class Trajectory:
    def __init__(self, evidence: Evidence, prices: Prices) -> None:
        self._evidence, self._prices = evidence, prices
        self._steps: list[Step] = []
        self._compactions: list[CompactionView] = []
        self._counted = self._elsewhere = 0

    def steps(self, bill: Bill) -> tuple[Step, ...]:
        thread, steps, prices = self._evidence.thread, self._steps, self._prices
        if self._elsewhere != (elsewhere := bill.count_elsewhere()):
            self._elsewhere = elsewhere
            steps.clear()
        del steps[-1:]  # the last response may have gained lines
        read_usd = steps[-1].read_usd if steps else 0.0
        habit = (steps[-1].edits, steps[-1].lost) if steps else (0, Habits().lost)
        for number in range(len(steps), len(thread.requests)):
            request, point = thread.requests[number], self._evidence.points[number]
            rates = prices.rates(request)
            inherited = elsewhere > 0 and bill.is_elsewhere(request.key)
            read_usd += (rates[1] or 0) if rates and not inherited else 0
            habit = thread.habits.series.get(number + 1, habit)
            steps.append(
                Step(
                    number=number,
                    id=request.id,
                    time=request.time,
                    model=request.model,
                    cycle=point.cycle,
                    context=request.context,
                    output=request.reply,
                    growth=request.growth,
                    tokens=point.tokens,
                    cause=point.cause,
                    usd=usd_at(rates, request),
                    read_usd=read_usd,
                    miss=cache_miss(thread.requests, number, point.reshaped, prices),
                    inherited=inherited,
                    edits=habit[0],
                    lost=habit[1],
                )
            )
        return tuple(steps)

    def compactions(self) -> tuple[CompactionView, ...]:
        evidence, views = self._evidence, self._compactions
        items = evidence.items

        def largest_first(indexes: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(sorted(indexes, key=lambda index: -items[index].tokens))

        del views[-1:]
        while views and views[-1].request + _SOON >= self._counted:  # it may have gained reads
            views.pop()
        self._counted = evidence.thread.count
        for number in range(len(views), len(evidence.cuts)):
            cut, compaction = evidence.cuts[number], evidence.thread.compactions[number]
            start = max((*cut.kept, *cut.dropped), default=0)
            later = (items[index] for index in range(start, len(items)))
            soon = list(takewhile(partial(_is_soon, cut.request), later))
            had = {items[index].raw_name for index in cut.dropped if items[index].is_file}
            reads = (
                i
                for i in soon
                if i.action is Action.READ and i.kind is Kind.TOOL_RESULT and i.first > cut.request
            )
            summaries = (i.index for i in soon if i.kind is Kind.SUMMARY and i.offset >= cut.offset)
            again = _attached_again([items[n] for n in cut.dropped], soon, cut)
            dropped = tuple(index for index in cut.dropped if index not in again)
            before, after = compaction.before or compaction.pre_tokens, compaction.after
            fall = max(0, before - after) if before and after else 0
            views.append(
                CompactionView(
                    number=number + 1,
                    time=compaction.time,
                    trigger="auto" if compaction.auto else "manual",
                    request=cut.request,
                    before=before,
                    after=after,
                    model_change=compaction.model_change,
                    kept=largest_first(cut.kept),
                    dropped=largest_first(dropped),
                    attached_again=largest_first(tuple(sorted(again))),
                    dropped_tokens=fall or sum(items[n].tokens for n in dropped) or None,
                    summary=next(summaries, None),
                    read_again=tuple(item.index for item in reads if item.raw_name in had),
                )
            )
        return tuple(views)
