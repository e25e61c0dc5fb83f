"""The compact window: what a model's sessions cost at each limit, and which limit to choose."""

from collections.abc import Collection, Iterable, Sequence
from math import fsum
from statistics import median

from msgspec.structs import replace

from brimful.analysis.meter.ranges import marks_limit
from brimful.analysis.savings.replay import SLACK
from brimful.analysis.savings.stack import Slices, Stack, Trial
from brimful.analysis.savings.timeline import Timeline, reached
from brimful.model.limit import Compaction
from brimful.model.saving import CurvePoint

LEAST_ROOM = 100_000  # for a cycle's work. With less, a session thrashes.
_LEAST_LIMIT = 120_000  # however little a session starts with
_NEAR = 1.05  # a limit that costs this close to the cheapest is as good, and compacts less often


def with_limit(
    stack: Stack, timelines: Iterable[Timeline], model: str, limit: int
) -> Slices[Trial]:
    setups = {each: stack.setups[each] for each in timelines}
    return stack.trial(
        {each: replace(old, limits={**old.limits, model: limit}) for each, old in setups.items()}
    )


def room_at(stack: Stack, timelines: Sequence[Timeline], limit: int) -> int:
    """What a cycle has left for new work."""
    long = [each for each in timelines if max(each.peaks.values()) > limit / 2] or timelines
    return limit - round(median(map(stack.compacting.after, long)))


def points(
    stack: Stack, timelines: Sequence[Timeline], model: str, limits: Collection[int]
) -> Slices[dict[CurvePoint, Trial]]:
    days = {day for each in timelines for day in each.days}
    # Most threads stay below every limit, and cost the same at each.
    lowest, found = min(limits), {}
    long = [each for each in timelines if each.restarts or each.peaks[model] > lowest]
    short_usd = fsum(stack.outcomes[each].usd for each in {*timelines} - {*long})
    for limit in sorted(limits):
        trial = yield from with_limit(stack, long, model, limit)
        count = sum(outcome.compactions for outcome in trial.outcomes.values())
        point = CurvePoint(
            limit=limit,
            usd=short_usd + sum(outcome.usd for outcome in trial.outcomes.values()),
            compactions=count,
            compactions_per_day=count / len(days),
            thrashes=room_at(stack, timelines, limit) < LEAST_ROOM or limit < _LEAST_LIMIT,
        )
        found[point] = trial
    return found


def recommend(curve: dict[CurvePoint, Trial], today: CurvePoint) -> CurvePoint:
    """The highest limit that costs nearly as little as any. Today's, if no change is worth it."""
    roomy = [point for point in curve if not point.thrashes]
    if not roomy:
        return today
    cheapest = min(point.usd for point in roomy)
    good = [point for point in roomy if point.usd <= cheapest * _NEAR]
    # Limits that no session reaches all cost the same, and nothing speaks for the highest of them.
    best = min(good, key=lambda point: (point.compactions, point.limit))
    again_and_again = any(outcome.compactions > 1 for outcome in curve[today].outcomes.values())
    if today.thrashes and again_and_again:
        return best
    return best if today.usd > cheapest * _NEAR and today.usd > best.usd * 1.02 else today


def latest_sign(timelines: Iterable[Timeline], model: str) -> Compaction | None:
    """A model's last automatic compaction, unless a later request went on well past it."""
    timelines = [each for each in timelines if model in each.peaks and not each.agent]
    automatic = [
        restart.compaction
        for each in timelines
        for restart in each.restarts
        if marks_limit(restart.compaction, model, restart.compaction.long)
    ]
    if not (last := max(automatic, key=lambda each: each.time or 0, default=None)):
        return None
    most = reached(last) * SLACK
    for each in timelines:
        later = slice(each.index_at(last.time or 0), None)
        if max(each.contexts[later], default=0) > most and (
            len(each.peaks) == 1
            or any(s.model == model and s.request.context > most for s in each.steps[later])
        ):
            return None
    return last
