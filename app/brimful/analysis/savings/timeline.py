"""A thread's recorded requests, in the form in which they are replayed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from statistics import median, mode

from msgspec import Struct
from msgspec.structs import replace

from brimful.analysis.cost.prices import Prices, tier_tops, usd_at
from brimful.model.catalog import model_key
from brimful.model.limit import Compaction
from brimful.model.request import COMPACTION, Request

Tiers = list[tuple[float, ...]]  # dollars per token in each bucket, for each size of context
_DAY = 86_400
_HIT = 0.9
_FIRST_PROMPT = 100  # tokens. A first request that writes no more found all else in the cache.
_TYPICAL_START, _LARGEST_START = 40_000, 120_000


class Replayable(Struct, gc=False):
    request: Request
    model: str  # its key
    usd: float
    tiers: Tiers
    hour: bool  # the cache's lifetime
    gap: float  # seconds since the request before it
    hit: bool  # the cache held nearly all that the request before it had sent
    compaction: Compaction | None = None  # the one just before it
    uncompacted: int = 0  # the context that it would have had without that compaction
    summary_usd: float | None = None  # of that compaction's summary call, where it is recorded

    def rates(self, context: float) -> tuple[float, ...]:
        return self.tiers[bisect_left(tier_tops(), context)]


class Replayed(Struct, array_like=True, gc=False):
    usd: float
    compactions: int  # automatic ones


class Restart(Struct, array_like=True, gc=False):
    """A compaction, with the request that follows it."""

    compaction: Compaction
    model: str
    context: int
    cache_read: int
    unsent: int | None  # the tokens that had come since the last request, where that is known


class Timeline(Struct, array_like=True, eq=False, dict=True):
    """Its fields are kept from one run to the next. Its steps are read only to be replayed."""

    session: str
    agent: str
    usd: float = 0.0
    beside_usd: float = 0.0  # of requests that hold no conversation, such as an advisor's
    start: int = 0  # the context before any conversation
    times: list[float] = []  # of each step
    contexts: list[int] = []
    days: list[int] = []  # on which it made requests
    peaks: dict[str, int] = {}  # the largest context with each model, in the order of first use
    names: dict[str, str] = {}  # an id of each model, by its key
    main_model: str = ""  # the one that most of its requests went to
    restarts: list[Restart] = []
    summaries: list[int] = []  # the output of each summary call
    hour: bool | None = None  # the cache's lifetime at the end. None if nothing was ever written.
    outcomes: dict[bytes, Replayed] = {}  # of the replays so far, by all that each depends on

    def read_steps_with(self, read: Callable[[], list[Replayable]]) -> None:
        self._read_steps = read

    @cached_property
    def steps(self) -> list[Replayable]:
        return self._read_steps()

    @property
    def first_model(self) -> str:
        return next(iter(self.peaks))

    @property
    def is_whole(self) -> bool:
        """False for one that begins in mid-conversation."""
        return self.start == self.contexts[0]

    def index_at(self, time: float) -> int:
        """The first step at that time or later."""
        return bisect_left(self.times, time - 0.001)


def reached(compaction: Compaction) -> int:
    """The context by the client's own count, which is partly an estimate."""
    return compaction.before or compaction.last or compaction.pre_tokens or 0


class Pricer:
    """Looks each model's rates up once. A rate that is not known counts as nothing."""

    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self.count = 0  # of the requests that it has priced
        self._tiers: dict[object, Tiers] = {}

    def price(self, request: Request) -> tuple[float, Tiers]:
        self.count += 1
        rates = self._prices.rates(request)
        usd = usd_at(rates, request)
        key = request.model, rates, usd is None
        if (tiers := self._tiers.get(key)) is None:
            sized = (replace(request, context=top) for top in tier_tops())
            found = [None if usd is None else self._prices.rates(each) for each in sized]
            tiers = self._tiers[key] = [tuple(r or 0.0 for r in f or (0.0,) * 5) for f in found]
        return usd or 0.0, tiers


def _step(request: Request, last: Replayable | None, usd: float, tiers: Tiers) -> Replayable:
    hour, gap, held = False, 0.0, request.context / _HIT - _FIRST_PROMPT
    if last:
        hour, held = last.hour, min(request.context, last.request.context)
        if request.time and last.request.time:
            gap = request.time - last.request.time
    if request.cache_write_1h or request.cache_write_5m:
        hour = request.cache_write_1h >= request.cache_write_5m
    hit = request.cache_read >= _HIT * held
    return Replayable(request, model_key(request.model), usd, tiers, hour=hour, gap=gap, hit=hit)


def _timeline(requests: Sequence[Request], pricer: Pricer) -> Timeline:
    thread, steps = Timeline(requests[0].session, requests[0].agent), list[Replayable]()
    for request in requests:
        usd, tiers = pricer.price(request)
        thread.usd += usd
        if request.agent == COMPACTION:
            thread.summaries.append(request.output)
        if request.extra or request.agent == COMPACTION or not request.context:
            thread.beside_usd += usd
            continue
        steps.append(step := _step(request, steps[-1] if steps else None, usd, tiers))
        thread.times.append(request.time or 0)
        thread.contexts.append(request.context)
        if request.context > thread.peaks.get(step.model, 0):
            thread.peaks[step.model] = request.context
            thread.names.setdefault(step.model, request.model)
    if steps:
        thread.days = sorted({int(time // _DAY) for time in thread.times})
        thread.main_model = mode(step.model for step in steps)
        if any(step.request.cache_write for step in steps):
            thread.hour = steps[-1].hour
    thread.read_steps_with(lambda: steps)
    return thread


def _restart(step: Replayable, compaction: Compaction, unsent: int | None) -> Restart:
    step.compaction, step.uncompacted = compaction, reached(compaction)
    if compaction.last and unsent is not None:
        step.uncompacted = compaction.last + unsent
    return Restart(compaction, step.model, step.request.context, step.request.cache_read, unsent)


def timelines_of(
    requests: Iterable[Request],
    compactions: Sequence[Compaction],
    unsent: Mapping[str, int],
    pricer: Pricer,
) -> list[Timeline]:
    """One session's threads. The requests are in order of time, and `unsent` is its loadout's."""
    by_agent: dict[str, list[Request]] = defaultdict(list)
    for request in requests:
        by_agent[request.agent].append(request)
    threads = {agent: _timeline(own, pricer) for agent, own in by_agent.items()}
    if main := threads.get(""):
        summaries = by_agent.get(COMPACTION, [])
        for compaction in sorted(filter(attrgetter("time"), compactions), key=attrgetter("time")):
            index = main.index_at(compaction.time or 0)
            if 0 < index < len(main.steps) and not (step := main.steps[index]).compaction:
                main.restarts.append(_restart(step, compaction, unsent.get(compaction.id)))
                began, ended = main.times[index - 1 : index + 1]
                if own := [each for each in summaries if began <= (each.time or 0) <= ended]:
                    step.summary_usd = pricer.price(own[-1])[0]
    return list(threads.values())


def set_starts(timelines: Sequence[Timeline], firsts: dict[str, int]) -> None:
    """`firsts` has each session's first context, which may lie before the range of dates.

    A session that was resumed or forked begins in mid-conversation, and gets the usual start.
    """
    plausible = [first for first in firsts.values() if first <= _LARGEST_START]
    usual = round(median(plausible)) if plausible else _TYPICAL_START
    for timeline in timelines:
        if timeline.contexts:
            own = timeline.contexts[0]
            first = own if timeline.agent else firsts.get(timeline.session, own)
            afters = [each.context for each in timeline.restarts]
            resumed = first > min([_LARGEST_START, 2.5 * usual, *(1.1 * a for a in afters)])
            timeline.start = min(usual, first, *afters) if resumed else first
