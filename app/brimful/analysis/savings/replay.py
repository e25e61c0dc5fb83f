"""Runs a thread's recorded requests again under a changed set-up.

The work stays the same: each request adds what it really added. What changes is how much old
context it carries, and how much of that the cache still holds. A request that nothing has changed
costs what it did, so with no change at all the result is the recorded cost.
"""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from brimful.analysis.cost.prices import SEARCH_USD
from brimful.analysis.savings.compacting import Compacting
from brimful.analysis.savings.timeline import Step, Timeline
from brimful.model.limit import Compaction

FIVE_MINUTES, HOUR = 300, 3_600
SLACK = 1.08  # a client goes by its own estimate, so it compacts a little before or after its limit
_PLAIN = 20  # tokens. A request that is all cached still has a few of plain input.


class Cut(NamedTuple):
    """Tokens that every request leaves out. Negative ones are added."""

    tokens: float = 0
    schemas: float = 0  # how many of them are tool schemas, which a cold cache often still holds


class Setup(Struct, frozen=True, kw_only=True):
    """How a replay differs from what was recorded."""

    limits: Mapping[str, int] = {}  # by model
    cuts: Mapping[int, Cut] = {}  # by the step from which each holds
    trims: Mapping[int, float] = {}  # tokens of tool output that a step no longer brings in
    hour: bool | None = None  # the cache's lifetime


class Outcome(NamedTuple):
    usd: float
    compactions: int  # automatic ones


def reached(compaction: Compaction) -> int:
    return compaction.before or compaction.last or compaction.pre_tokens or 0


def _fits(timeline: Timeline, model: str, limit: int) -> bool:
    """Whether the thread may have run with this very limit."""
    if timeline.peaks[model] > limit * (SLACK if timeline.compactions else 1):
        return False
    return not timeline.compactions or all(
        reached(step.compaction) * SLACK >= limit
        for step in timeline.steps
        if step.compaction and step.compaction.auto and step.model == model
    )


def _is_warm(step: Step, hour: bool) -> bool:
    """Whether the cache still holds the conversation when a step comes."""
    if hour != step.hour and FIVE_MINUTES < step.gap <= HOUR:
        return hour
    return step.gap <= (HOUR if hour else FIVE_MINUTES) if step.compaction else step.hit


def _price(step: Step, context: float, read: float, hour: bool) -> float:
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


def _cold_read(step: Step, start: int, context: float, cut: Cut) -> float:
    """What the cache gives a request that it mostly missed: the same share of the conversation."""
    read, recorded = step.request.cache_read, step.request.context
    if read <= start or recorded <= start:
        return read - cut.schemas if read else 0
    base = start - cut.tokens
    return base + (read - start) * max(0, context - base) / (recorded - start)


def replay(timeline: Timeline, setup: Setup, compacting: Compacting) -> Outcome:
    """A cut leaves the compactions where they were, so that what it saves is never luck."""
    limits = {
        model: limit
        for model, limit in setup.limits.items()
        if model in timeline.peaks and not _fits(timeline, model, limit)
    }
    count = sum(compaction.auto for compaction in timeline.compactions)
    cuts, trims = setup.cuts, setup.trims
    if not (limits or cuts or trims or setup.hour is not None):
        return Outcome(timeline.usd, count)

    start, after = timeline.start, compacting.after(timeline)
    usd, cut = timeline.beside_usd, Cut()
    shift = 0.0  # conversation that the recorded request held and the replayed one does not
    trimmed = 0.0  # tool output, likewise
    gone = held = 0.0  # all that the previous request left out, and what it held
    for index, step in enumerate(timeline.steps):
        request, limit = step.request, limits.get(step.model)
        hour = step.hour if setup.hour is None else setup.hour
        if cuts:
            cut = cuts.get(index, cut)
        if trims:
            trimmed += trims.get(index, 0)
        read = None

        if compaction := step.compaction:
            recorded = reached(compaction)
            cached = held if _is_warm(step, hour) else 0
            # An old client's summary call is not in the recorded cost, but was paid all the same.
            was_cached = held + gone if _is_warm(step, step.hour) else 0
            usd -= compacting.summary_usd(step, recorded, was_cached)
            limit = limit or (setup.limits.get(step.model) if shift else None)
            if compaction.auto and limit and (recorded - shift) * SLACK < limit:
                count -= 1  # it does not happen, and nor is anything read again
                shift = request.context + compacting.reread - (recorded - shift)
                usd -= compacting.rereading_usd(step, request.context)
                usd -= compacting.reread * step.rates(recorded)[3 if hour else 2]
                read = cached
                context = request.context + compacting.reread - shift - cut.tokens - trimmed
            else:
                usd += compacting.summary_usd(step, recorded - gone, cached)
                shift = trimmed = gone = 0
                context = request.context - cut.tokens
        else:
            if shift > 0 and request.context - shift < start:  # the user rewound
                shift = max(0, request.context - after)
            context = request.context - shift - cut.tokens - trimmed
            if limit and limit < request.context - shift > after * SLACK:
                count += 1
                usd += compacting.summary_usd(step, context, held if _is_warm(step, hour) else 0)
                shift, trimmed, context = request.context - after, 0, after - cut.tokens
                usd += compacting.rereading_usd(step, context)
                read = compacting.warm * start - cut.schemas

        if read is None and context == request.context and not gone and hour == step.hour:
            usd += step.usd
        else:
            if read is not None:
                pass
            elif compaction or not _is_warm(step, hour):
                expired = step.hit and not compaction
                read = 0 if expired else _cold_read(step, start, context, cut)
            elif step.hit:
                read = request.cache_read - (gone if index else cut.tokens)
            else:
                read = held
            usd += _price(step, context, read, hour)
        gone, held = request.context - context, context
        if compaction and shift:
            gone = shift + cut.tokens + trimmed
    return Outcome(usd, count)
