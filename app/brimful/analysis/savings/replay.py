"""Runs a thread's recorded requests again under a changed set-up.

The work stays the same: each request adds what it really added. What changes is how much old
context it carries, and how much of that the cache still holds. A request that nothing has changed
costs what it did, so with no change at all the result is the recorded cost.
"""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, msgpack

from brimful.analysis.cost.prices import SEARCH_USD
from brimful.analysis.savings.compacting import WATCHED, Compacting
from brimful.analysis.savings.timeline import Replayable, Replayed, Timeline, reached
from brimful.model.limit import Compaction

FIVE_MINUTES, HOUR = 300, 3_600
SLACK = 1.08  # a client goes by its own estimate, so it compacts a little before or after its limit
_REMEMBERED = 100  # outcomes of one thread
_PLAIN = 20  # tokens. A request that is all cached still has a few of plain input.


class Omission(NamedTuple):
    """Tokens that every request leaves out. Negative ones are added."""

    tokens: float = 0
    schemas: float = 0  # how many of them are tool schemas, which a cold cache often still holds


class Scenario(Struct, frozen=True, kw_only=True):
    """How a replay differs from what was recorded."""

    limits: Mapping[str, int] = {}  # by model
    cuts: Mapping[int, Omission] = {}  # by the step from which each holds
    trims: Mapping[int, float] = {}  # tokens of tool output that a step no longer brings in
    hour: bool | None = None  # the cache's lifetime


def _fits(timeline: Timeline, model: str, limit: int) -> bool:
    """Whether the thread may have run with this very limit."""
    if timeline.peaks[model] > limit * (SLACK if timeline.restarts else 1):
        return False
    return not timeline.restarts or all(
        reached(each.compaction) * SLACK >= limit
        for each in timeline.restarts
        if each.compaction.auto and each.model == model
    )


def _is_warm(step: Replayable, hour: bool) -> bool:
    """Whether the cache still holds the conversation when a step comes."""
    if hour != step.hour and FIVE_MINUTES < step.gap <= HOUR:
        return hour
    return step.gap <= (HOUR if hour else FIVE_MINUTES) if step.compaction else step.hit


def _price(step: Replayable, context: float, read: float, hour: bool) -> float:
    request = step.request
    plain_rate, read_rate, short_rate, hour_rate, output_rate = step.rates(context)
    rest = request.output * output_rate + request.searches * SEARCH_USD
    if not (request.cache_write_5m or request.cache_write_1h) and request.input > _PLAIN:
        # The provider has no cache, or charges for writing it as for plain input.
        read = max(0, min(read, context)) if request.cache_read else 0
        return read * read_rate + (context - read) * plain_rate + rest
    cached = context - request.input
    if cached < 0:
        return max(0, context) * plain_rate + rest
    read = 0 if read < 0 else cached if read > cached else read
    written = (cached - read) * (hour_rate if hour else short_rate)
    return request.input * plain_rate + read * read_rate + written + rest


def _cold_read(step: Replayable, start: int, context: float, cut: Omission) -> float:
    """What the cache gives a request that it mostly missed: the same share of the conversation."""
    read, recorded = step.request.cache_read, step.request.context
    if read <= start or recorded <= start:
        return read - cut.schemas if read else 0
    base = start - cut.tokens
    return base + (read - start) * max(0, context - base) / (recorded - start)


def _read(step: Replayable, start: int, context: float, state: "_State") -> float:
    """What the cache gives a request that carries on from the one before it."""
    if step.compaction or not _is_warm(step, state.hour):
        expired = step.hit and not step.compaction  # it was a hit only with a longer lifetime
        return 0 if expired else _cold_read(step, start, context, state.cut)
    if not step.hit:  # it was a miss only with a shorter one
        return state.held
    return step.request.cache_read - (state.gone if state.held else state.cut.tokens)


class _State(Struct, gc=False):
    """How far a replay has drawn away from what was recorded."""

    timeline: Timeline
    compacting: Compacting
    usd: float
    compactions: int
    hour: bool = False
    cut: Omission = Omission()
    shift: float = 0  # conversation that the recorded request held and the replayed one does not
    trimmed: float = 0  # tool output, likewise
    held: float = 0  # the previous request's context
    gone: float = 0  # and all that it left out

    def compact(self, step: Replayable) -> tuple[float, float]:
        """Add a compaction before a step. Gives the step's context, and its cache read."""
        compacting, after = self.compacting, self.compacting.after(self.timeline)
        context = after - self.cut.tokens
        self.compactions += 1
        full = step.request.context - self.shift - self.cut.tokens - self.trimmed
        held, warm = self.held, _is_warm(step, self.hour)
        if not held:  # a fork, or a range of dates, can begin above the limit
            held, warm = step.request.cache_read, True
        self.usd += compacting.summary_usd(step, held, warm, full - held)
        self.usd += compacting.rereading_usd(step, context)
        self.shift, self.trimmed = step.request.context - after, 0
        return context, compacting.warm * self.timeline.start - self.cut.schemas

    def meet(
        self, index: int, compaction: Compaction, limit: int | None
    ) -> tuple[float, float | None]:
        """Keep a recorded compaction, or leave it out where the limit has not been reached."""
        step = (steps := self.timeline.steps[index : index + WATCHED + 1])[0]
        compacting, request, warm = (
            self.compacting.within(steps),
            step.request,
            _is_warm(step, self.hour),
        )
        # An old client's summary call is not in the recorded cost, but was paid all the same.
        paid = compacting.summary_usd(step, self.held + self.gone, _is_warm(step, step.hour))
        # Where the replay has kept to the record, the real limit may have been this very one.
        count = (reached(compaction) - self.shift) * (1 if self.shift else SLACK)
        if not (compaction.auto and limit and count < limit):
            self.usd += compacting.summary_usd(step, self.held, warm) - paid
            self.shift = self.trimmed = self.gone = 0
            return request.context - self.cut.tokens, None
        self.usd -= paid if step.summary_usd is None else step.summary_usd
        # Nor is anything read again, although the next few recorded requests hold that.
        before = step.uncompacted - self.shift
        self.compactions -= 1
        self.usd -= compacting.rereading_usd(step, request.context)
        self.usd -= compacting.reread * step.rates(before)[3 if self.hour else 2]
        self.shift = request.context + compacting.reread - before
        return before - self.cut.tokens - self.trimmed, self.held if warm else 0


def recorded_outcome(timeline: Timeline) -> Replayed:
    return Replayed(timeline.usd, sum(each.compaction.auto for each in timeline.restarts))


def _run(
    timeline: Timeline, setup: Scenario, limits: Mapping[str, int], compacting: Compacting
) -> Replayed:
    """`limits` are those of the set-up with which the thread cannot have run."""
    cuts, trims, count = setup.cuts, setup.trims, recorded_outcome(timeline).compactions
    start, after = timeline.start, compacting.after(timeline)
    state = _State(timeline, compacting, usd=timeline.beside_usd, compactions=count)
    sent = 0  # the input and output of the recorded request before
    for index, step in enumerate(timeline.steps):
        recorded, read = step.request.context, None
        limit = (setup.limits if state.shift else limits).get(step.model)
        state.hour = step.hour if setup.hour is None else setup.hour
        if cuts:
            state.cut = cuts.get(index, state.cut)
        if trims:
            state.trimmed += trims.get(index, 0)

        if step.compaction:
            context, read = state.meet(index, step.compaction, limit)
        else:
            if state.shift > 0 and recorded - state.shift < start:  # the user rewound
                state.shift = max(0, recorded - after)
            whole = recorded - state.shift
            counted = whole + compacting.overcount * max(0, recorded - sent) if sent else whole
            if limit and counted > limit and whole > after * SLACK:
                context, read = state.compact(step)
            else:
                context = recorded - state.shift - state.cut.tokens - state.trimmed

        if read is None and context == recorded and not state.gone and state.hour == step.hour:
            state.usd += step.usd
        else:
            read = _read(step, start, context, state) if read is None else read
            state.usd += _price(step, context, read, state.hour)
        state.gone = state.shift + state.cut.tokens + state.trimmed
        state.held, sent = recorded - state.gone, recorded + step.request.output
    # A summary call that was never recorded can be worth more than all of a tiny thread.
    return Replayed(max(0.0, state.usd), state.compactions)


def replay(timeline: Timeline, setup: Scenario, compacting: Compacting) -> Replayed:
    """A cut leaves the compactions where they were, so that what it saves is never luck."""
    limits = setup.limits and {
        model: limit
        for model, limit in setup.limits.items()
        if model in timeline.peaks and not _fits(timeline, model, limit)
    }
    if not (limits or setup.cuts or setup.trims or setup.hour is not None):
        return recorded_outcome(timeline)
    # Limits and the price of compacting do not matter to a thread that never compacts.
    compacts = (setup.limits, compacting) if limits or timeline.restarts else None
    key = msgpack.encode((timeline.start, setup.cuts, setup.trims, setup.hour, compacts))
    known = timeline.outcomes
    if key not in known:
        if len(known) >= _REMEMBERED:
            del known[next(iter(known))]
        known[key] = _run(timeline, setup, limits, compacting)
    return known[key]
