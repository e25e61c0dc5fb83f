"""Clues about the size of the window: so large that requests are dear, or too small to work in."""

import math
from collections.abc import Iterator

from brimful.analysis.clues.case import Case, command, rule, times, total
from brimful.formats import count, dollars, duration, tokens
from brimful.model.cost import Tariff
from brimful.model.figure import Basis
from brimful.model.limit import Origin
from brimful.model.report import Clue

_USUAL_SUMMARY = 5_000  # tokens, for a session that has not compacted yet
_USUAL_READ_AGAIN = 10_000
_LARGEST_START = 80_000
_LONGEST_PAYBACK = 50  # requests
_RAISABLE = 0.7  # a limit below this share of the model's window has been lowered
_VERY_LOW = 150_000


def _start(case: Case) -> int | None:
    """What a cycle starts with: as after this thread's compactions, or else as at its start."""
    report = case.report
    if after := [each.after for each in report.compactions if each.after]:
        ordered = sorted(after)  # for the median: `statistics` is slow to import
        return round((ordered[len(after) // 2] + ordered[(len(after) - 1) // 2]) / 2)
    # A larger first request held conversation too, as where a file begins in the middle of one.
    return min(report.steps[0].context, _LARGEST_START) + _USUAL_SUMMARY if report.steps else None


def _compaction_usd(case: Case, context: int, start: int, tariff: Tariff) -> float:
    """The call that writes the summary, a new cache, and the files that are read again."""
    summary, again = _USUAL_SUMMARY, _USUAL_READ_AGAIN
    if case.report.compactions and (last := case.report.compactions[-1]).summary is not None:
        summary = case.report.items[last.summary].tokens
        again = total(case.report.items[index] for index in last.read_again)
    written = start * (tariff.new - tariff.held) + again * tariff.new
    return context * tariff.held + summary * tariff.output + written


@rule
def context_cost(case: Case) -> Iterator[Clue]:
    status, tariff, start = case.status, case.status.tariff, _start(case)
    context = status.context.tokens or 0
    if not (tariff and start and status.request_usd) or context < case.limits.costly_context_tokens:
        return
    saved = (context - start) * tariff.held
    if saved <= 0:
        return
    once = _compaction_usd(case, context, start, tariff)
    if (payback := math.ceil(once / saved)) > _LONGEST_PAYBACK:
        return
    if status.agent:
        action = "Give each subagent a smaller task."
    elif status.live:
        action = "If more work than that is left, compact at the next break. It loses some detail."
    else:
        action = "Compact long sessions sooner. `brimful savings` finds the best point for you."
    each, held = dollars(status.request_usd), dollars(context * tariff.held)
    yield case.clue(
        case.cycle,
        sorted(case.held, key=lambda item: -item.tokens)[:20],
        title=f"Each request {'now costs' if status.live else 'came to cost'} about {each}",
        detail=f"{held} of that is for sending {tokens(context)} tokens again. Compacting to about "
        f"{tokens(start)} costs about {dollars(once)} and saves {dollars(saved)} a request, so it "
        f"pays for itself after {count(payback, 'request')}.",
        action=action,
        paste=case.compact_now,
        tokens=context - start,
        usd=None,
        basis=Basis.ESTIMATED,
        time=status.updated,
        severity="medium" if context >= 2 * case.limits.costly_context_tokens else "low",
    )


def _how_to_raise(case: Case) -> tuple[str, str | None]:
    """The action, and what to paste."""
    words, origin = case.words, case.status.limit_origin
    actions = {
        Origin.FLAG: f"Start {words.product} with a larger value for that flag, or without it.",
        Origin.VARIABLE: f"Raise or unset that variable, and start {words.product} again.",
        Origin.SETTINGS: f"Raise or remove that setting, and start {words.product} again.",
    }
    if origin in actions:
        return actions[origin], None
    how = f" with {words.compact_window}" if words.compact_window else ""
    action = f"Raise the compact window{how}. Brimful cannot see what lowered it."
    if origin is Origin.BRIMFUL:
        action = f"If that is where it compacts, raise the compact window{how}. If not, correct it."
    elif origin in (Origin.REPORTED, Origin.DEFAULT):
        action = f"Raise the compact window{how}."
    return action, command(words.compact_window)


@rule
def low_limit(case: Case) -> Iterator[Clue]:
    status, start = case.status, _start(case)
    limit, window = status.limit.tokens, status.model_window.tokens
    if not (limit and start and status.auto_compact):
        return
    # Only compactions near today's limit are its doing.
    autos = [
        each
        for each in case.report.compactions
        if each.trigger == "auto"
        and not each.model_change
        and limit / 2 < (each.before or limit) < 2 * limit
    ]
    room, again = max(0, limit - start), len(autos) > 1
    raisable = window is not None and limit < _RAISABLE * window
    cramped = (again or limit < _VERY_LOW) if raisable else again and room < limit / 2
    if not cramped or room >= case.limits.low_room_tokens:
        return
    detail = (
        f"The limit comes from {status.limit.source}. A cycle starts at about {tokens(start)}, "
        f"which leaves {tokens(room)} for work."
    )
    if autos:
        first, last = autos[0].time, autos[-1].time
        within = f" in {duration(last - first)}" if again and first and last else ""
        detail += f" It was auto-compacted {times(len(autos))}{within}."
    if raisable:
        title = f"The limit is only {status.limit}, on a model that holds {tokens(window)}"
        action, paste = _how_to_raise(case)
    else:
        title = f"Each cycle has only {tokens(room)} tokens of room"
        action, paste = "Trim what every cycle starts with, or use a larger model window.", None
    begun = case.report.compactions[-1].request if case.report.compactions else 0
    opening = sorted((i for i in case.held if i.first <= begun), key=lambda item: -item.tokens)
    yield case.clue(
        "room",
        opening[:20],
        title=title,
        detail=detail,
        action=action,
        paste=paste,
        tokens=start,
        usd=None,
        basis=Basis.INFERRED,
        time=autos[-1].time if autos else None,
        severity="high" if len(autos) > 2 else "medium" if autos else "low",
    )
