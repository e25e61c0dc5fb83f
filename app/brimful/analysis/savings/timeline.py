"""A thread's recorded requests, in the form in which they are replayed."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from brimful.analysis.cost.prices import Prices, tier_tops, usd_at
from brimful.model.catalog import model_key
from brimful.model.limit import Compaction
from brimful.model.request import COMPACTION, Request

Tiers = list[tuple[float, ...]]  # dollars per token in each bucket, for each size of context
_HIT = 0.9
_FIRST_PROMPT = 100  # tokens. A first request that writes no more found all else in the cache.
_TYPICAL_START, _LARGEST_START = 40_000, 120_000


class Step(Struct, gc=False):
    request: Request
    model: str  # its key
    usd: float
    tiers: Tiers
    hour: bool  # the cache's lifetime
    gap: float  # seconds since the request before it
    hit: bool  # the cache held nearly all that the request before it had sent
    compaction: Compaction | None = None  # the one just before it

    def rates(self, context: float) -> tuple[float, ...]:
        return self.tiers[bisect_left(tier_tops(), context)]


@dataclass(eq=False, slots=True)
class Timeline:
    session: str
    agent: str
    steps: list[Step] = field(default_factory=list)
    beside_usd: float = 0.0  # of requests that hold no conversation, such as an advisor's
    start: int = 0  # the context before any conversation
    peaks: dict[str, int] = field(default_factory=dict)  # the largest context with each model
    compactions: list[Compaction] = field(default_factory=list)  # those that a step follows
    usd: float = 0.0

    def main_model(self) -> str:
        """The one that most of its requests went to."""
        if len(self.peaks) == 1:
            return self.steps[0].model
        return Counter(step.model for step in self.steps).most_common(1)[0][0]

    def index_at(self, time: float) -> int:
        """The first step at that time or later."""
        return bisect_left(self.steps, time - 0.001, key=lambda step: step.request.time or 0)


class Pricer:
    """Looks each model's rates up once. A rate that is not known counts as nothing."""

    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._tiers: dict[object, Tiers] = {}

    def price(self, request: Request) -> tuple[float, Tiers]:
        rates = self._prices.rates(request)
        usd = usd_at(rates, request)
        key = request.model, rates, usd is None
        if (tiers := self._tiers.get(key)) is None:
            sized = (replace(request, context=top) for top in tier_tops())
            found = [None if usd is None else self._prices.rates(each) for each in sized]
            tiers = self._tiers[key] = [tuple(r or 0.0 for r in f or (0.0,) * 5) for f in found]
        return usd or 0.0, tiers


def timelines_of(
    requests: Iterable[Request], compactions: Sequence[Compaction], pricer: Pricer
) -> list[Timeline]:
    """One session's threads. The requests are in order of time."""
    threads: dict[str, Timeline] = {}
    for request in requests:
        if (thread := threads.get(request.agent)) is None:
            thread = threads[request.agent] = Timeline(request.session, request.agent)
        usd, tiers = pricer.price(request)
        thread.usd += usd
        if request.extra or request.agent == COMPACTION or not request.context:
            thread.beside_usd += usd
            continue
        hour, gap, held = False, 0.0, request.context / _HIT - _FIRST_PROMPT
        if thread.steps:
            last = thread.steps[-1]
            hour, held = last.hour, min(request.context, last.request.context)
            if request.time and last.request.time:
                gap = request.time - last.request.time
        if request.cache_write_1h or request.cache_write_5m:
            hour = request.cache_write_1h >= request.cache_write_5m
        model, hit = model_key(request.model), request.cache_read >= _HIT * held
        thread.steps.append(Step(request, model, usd, tiers, hour, gap, hit))
        if request.context > thread.peaks.get(model, 0):
            thread.peaks[model] = request.context
    if main := threads.get(""):
        for compaction in sorted(filter(attrgetter("time"), compactions), key=attrgetter("time")):
            index = main.index_at(compaction.time or 0)
            if 0 < index < len(main.steps) and not main.steps[index].compaction:
                main.steps[index].compaction = compaction
                main.compactions.append(compaction)
    return list(threads.values())


def set_starts(timelines: Sequence[Timeline], firsts: dict[str, int]) -> None:
    """`firsts` has each session's first context, which may lie before the range of dates.

    A session that was resumed or forked begins in mid-conversation, and gets the usual start.
    """
    plausible = [first for first in firsts.values() if first <= _LARGEST_START]
    usual = round(median(plausible)) if plausible else _TYPICAL_START
    for timeline in timelines:
        if timeline.steps:
            own = timeline.steps[0].request.context
            first = own if timeline.agent else firsts.get(timeline.session, own)
            afters = [c.after for c in timeline.compactions if c.after]
            resumed = first > min([_LARGEST_START, 2.5 * usual, *(1.1 * a for a in afters)])
            timeline.start = min(usual, first, *afters) if resumed else first
