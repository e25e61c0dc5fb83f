"""Turns a thread's evidence into the steps and compactions of a report, a little at a time."""

from functools import partial
from itertools import takewhile

from brimful.analysis.context.evidence import Evidence
from brimful.analysis.cost.bill import cache_miss
from brimful.analysis.cost.prices import Prices, usd_at
from brimful.analysis.meter.habits import Habits
from brimful.model.item import Item
from brimful.model.part import Action, Kind
from brimful.model.report import CompactionView, Step

_SOON = 30  # requests after a compaction


def _is_soon(request: int, item: Item) -> bool:
    return item.first <= request + _SOON


class Trajectory:
    def __init__(self, evidence: Evidence, prices: Prices) -> None:
        self._evidence, self._prices = evidence, prices
        self._steps: list[Step] = []
        self._compactions: list[CompactionView] = []
        self._counted = 0

    def steps(self) -> tuple[Step, ...]:
        thread, steps, prices = self._evidence.thread, self._steps, self._prices
        del steps[-1:]  # the last response may have gained lines
        read_usd = steps[-1].read_usd if steps else 0.0
        habit = (steps[-1].edits, steps[-1].lost) if steps else (0, Habits().lost)
        for number in range(len(steps), len(thread.requests)):
            request, point = thread.requests[number], self._evidence.points[number]
            rates = prices.rates(request)
            read_usd += (rates[1] or 0) if rates else 0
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
            summaries = (i.index for i in soon if i.kind is Kind.SUMMARY and i.offset > cut.offset)
            views.append(
                CompactionView(
                    number=number + 1,
                    time=compaction.time,
                    trigger="auto" if compaction.auto else "manual",
                    request=cut.request,
                    before=compaction.before or compaction.pre_tokens,
                    after=compaction.after,
                    kept=largest_first(cut.kept),
                    dropped=largest_first(cut.dropped),
                    summary=next(summaries, None),
                    read_again=tuple(item.index for item in reads if item.raw_name in had),
                )
            )
        return tuple(views)
