"""The limit: what happened bounds a range, and the first belief inside that range holds.

Where no belief is inside it, the limit is the range's low end.
"""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from brimful.analysis.meter import ranges
from brimful.analysis.meter.thread import Thread
from brimful.model.figure import Basis, Figure
from brimful.model.limit import Belief, Beliefs, Limit, LimitFacts, Origin, Precedents, Range

_FAR_PAST = 1.1  # less can be a compaction that failed, and was tried again
_NO_PRECEDENTS = Precedents()


def facts_of(thread: Thread) -> LimitFacts:
    latest = thread.recent(1)
    began_at = thread.compactions[-1].after if thread.compactions else thread.first
    return LimitFacts(
        thread=thread.facts.session_id,
        cycle_began_at=began_at or 0,
        model=thread.model,
        long=thread.long,
        version=thread.version,
        remark=thread.remark,
        accepted=thread.accepted,
        switched_at=thread.switched_at,
        response_id=latest[0].id if latest else None,
    )


def expected(beliefs: Beliefs) -> int | None:
    """The limit before any evidence."""
    first = beliefs.stated[0] if beliefs.stated else beliefs.default
    return first.figure.tokens if first else None


def resolve(thread: Thread, beliefs: Beliefs, precedents: Precedents = _NO_PRECEDENTS) -> Limit:
    lessons = [
        ranges.bracket(compaction, "this session's last compaction")
        for compaction in reversed(thread.compactions)
        if ranges.marks_limit(compaction, thread.model, thread.long)
        and (compaction.time or 0) >= beliefs.reported
    ]
    # A resumed session has a new process. What the old one did counts as another session's.
    own = [lesson for lesson in lessons if lesson.time >= beliefs.started]
    others = [*precedents.ranges, ranges.narrowed(lessons[len(own) :])]

    if beliefs.refusal and not (own and own[0].time > beliefs.refusal.since):
        return _limit(beliefs.refusal, beliefs, auto_compact=False)

    passed = _passed(thread, beliefs.started)
    known = ranges.narrowed([Range(low=passed), *own])
    belief = _choose(beliefs, known, passed, precedents.overrun)
    # Other sessions can lower the limit, until this one refutes them, and narrow a closed range.
    for other in sorted(others, key=lambda other: other.high):
        applies = ranges.is_closed(other) and other.time >= beliefs.settled
        matters = ranges.is_closed(known) or other.low < (belief.figure.tokens or math.inf)
        if applies and matters and ranges.overlap(known, other):
            narrower = ranges.narrowed([known, other])
            known = replace(narrower, time=known.time)
            belief = _choose(beliefs, known, passed)

    default = beliefs.default and beliefs.default.figure.tokens
    overran = default and not beliefs.stated and passed > _FAR_PAST * default
    return replace(_limit(belief, beliefs), overrun=passed if overran else 0)


def _passed(thread: Thread, started: float) -> int:
    """The largest context that the client now running has sent on from, in this cycle."""
    if (thread.passed_at or started) >= started:
        return thread.passed
    last = thread.last
    return last.context - last.growth if last and last.growth and (last.time or 0) >= started else 0


def _choose(beliefs: Beliefs, known: Range, passed: int, overrun: int = 0) -> Belief:
    """What was stated, else the default, else what the evidence shows by itself."""
    for belief in beliefs.stated:
        set_later = belief.since > known.time  # then only this cycle can show that it is too low
        if ranges.admits(replace(known, low=passed) if set_later else known, belief.figure.tokens):
            return belief
    if ranges.is_closed(known):
        if beliefs.default and ranges.admits(known, beliefs.default.figure.tokens):
            default = beliefs.default.figure
            source = f"{default.source}, confirmed by {known.source}"
            return replace(beliefs.default, figure=Figure(default.tokens, Basis.INFERRED, source))
        low = ranges.low_end(known)
        source = f"{known.source}, which puts it between {low:,} and {max(low, known.high):,}"
        return _learnt(low, source)
    if beliefs.default and overrun > passed and not beliefs.stated:
        known, who = Range(low=overrun), "an earlier session in this project"
    else:
        who = "the session"
    if beliefs.default and ranges.admits(known, beliefs.default.figure.tokens):
        return beliefs.default
    if not (beliefs.default or beliefs.stated):
        source = f"{beliefs.model_window.source}, and nothing else gives its limit"
        return Belief(Figure(None, Basis.ASSUMED, source), Origin.DEFAULT)
    source = f"{who} ran to {known.low:,} tokens without compacting"
    return _learnt(_next_up(beliefs.ladder, known), source)


def _next_up(ladder: Sequence[int], known: Range) -> int | None:
    return next((tokens for tokens in ladder if ranges.admits(known, tokens)), None)


def _learnt(tokens: int | None, source: str) -> Belief:
    return Belief(Figure(tokens, Basis.INFERRED, source), Origin.LEARNT)


def _limit(belief: Belief, beliefs: Beliefs, auto_compact: bool = True) -> Limit:
    figure = belief.figure
    if beliefs.caveat:
        figure = replace(figure, source=f"{figure.source}; {beliefs.caveat}")
    return Limit(
        limit=figure,
        origin=belief.origin,
        model_window=beliefs.model_window,
        auto_compact=auto_compact,
    )
