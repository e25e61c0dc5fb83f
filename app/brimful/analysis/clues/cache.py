"""Clues about cache misses: one for each cause, since each has its own remedy."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter

from brimful.analysis.clues.case import Case, rule, times
from brimful.formats import dollars, tokens
from brimful.model.cost import CacheMiss
from brimful.model.item import Item
from brimful.model.part import Action, Kind
from brimful.model.report import Clue
from brimful.model.request import MissReason

_NOTABLE_SHARE = 0.1  # of the session's cost
_HOUR = 3600
_first = attrgetter("first")
_WAITING = "waiting"  # it expired in the middle of a turn, and not while the user was away
_LOADING = "loading"  # the tools changed because the model loaded a deferred one
_NO_REMEDY = "Nothing shows that you caused it. A smaller context makes each miss cheaper."
# What happened to the cache, with a place for how often, and what to do about it.
_CAUSES = {
    MissReason.IDLE: (
        "The cache expired {} between turns",
        "Compact before a break, so that less is written again after it.",
    ),
    _WAITING: (
        "The cache expired {} while a turn was waiting",
        "A long call, or a question to you, outlasted the cache. Answer questions sooner, allow "
        "routine calls in advance, and split long jobs.",
    ),
    MissReason.MODEL: (
        "A change of model emptied the cache {}",
        "Switch models only while the context is small, or give that step to a subagent.",
    ),
    MissReason.SPEED: (
        "Switching fast mode emptied the cache {}",
        "Choose fast mode at the start of a session, and keep to it.",
    ),
    MissReason.TOOLS: (
        "A change of tools emptied the cache {}",
        "Connect MCP servers and enable plugins before you start, and not in mid-session.",
    ),
    _LOADING: (
        "Loading a deferred tool emptied the cache {}",
        "Name the tools that a task needs in your first prompt, so that they load while the "
        "context is small.",
    ),
    MissReason.SYSTEM: (
        "A change of the system prompt emptied the cache {}",
        "The transcript does not say what changed it. If you restart the client or change its "
        "set-up, compact first.",
    ),
    MissReason.SETUP: (
        "A change of tools or system prompt emptied the cache {}",
        "Change MCP servers, plugins and settings only while the context is small.",
    ),
    MissReason.MESSAGES: (
        "A change to earlier messages emptied the cache {}",
        "The client sent the conversation differently, as it can after a resume. A smaller "
        "context makes each miss cheaper.",
    ),
    MissReason.UNRECORDED: ("The cache was missed {}", _NO_REMEDY),
}


def _cause(miss: CacheMiss, items: Sequence[Item]) -> str:
    """The reason, made more exact by what was new in the request that missed."""
    start = bisect_left(items, miss.request, key=_first)
    new = items[start : bisect_right(items, miss.request, start, key=_first)]
    results = [item for item in new if item.kind is Kind.TOOL_RESULT]
    if miss.idle and results and not any(item.kind is Kind.PROMPT for item in new):
        return _WAITING
    changed = miss.reason in (MissReason.TOOLS, MissReason.SETUP)
    if changed and any(item.action is Action.LOAD for item in results):
        return _LOADING
    return miss.reason if miss.reason in _CAUSES else MissReason.UNRECORDED


def _by_cause(case: Case, misses: list[CacheMiss]) -> dict[str, list[CacheMiss]]:
    groups: dict[str, list[CacheMiss]] = {}
    for miss in misses:
        groups.setdefault(_cause(miss, case.report.items), []).append(miss)
    return groups


def _an_hour_would_do(misses: list[CacheMiss]) -> bool:
    """Whether most of what expired did so in pauses that a longer cache would have covered."""
    short = sum(miss.tokens for miss in misses if miss.idle and miss.gap <= _HOUR)
    return 2 * short > sum(miss.tokens for miss in misses)


def _clue(case: Case, cause: str, misses: list[CacheMiss]) -> Clue:
    title, action = _CAUSES[cause]
    title, paste = title.format(times(len(misses))), None
    if case.words.hour_cache and not case.status.agent and _an_hour_would_do(misses):
        action = (
            f"These pauses were under an hour. The setting {case.words.hour_cache} would cover "
            "them, but makes every write dearer: `brimful savings` tells whether it pays."
        )
    elif cause == MissReason.IDLE and case.status.agent:
        action = "Start a new subagent rather than resume a large one after a break."
    elif cause == MissReason.IDLE:
        paste = case.compact_now
    usd = sum(miss.usd or 0 for miss in misses) or None
    worst, rewritten = max(misses, key=lambda m: m.tokens), sum(m.tokens for m in misses)
    most = f", {tokens(worst.tokens)} of them" if len(misses) > 1 else ""
    added = (case.report.steps[miss.request].cause for miss in misses)
    return case.clue(
        cause,
        [],
        title=f"{title}, costing {dollars(usd)}" if usd else title,
        detail=f"{tokens(rewritten)} cached tokens were written again{most} at request "
        f"{worst.request + 1}: {worst.cause}.",
        action=action,
        paste=paste,
        tokens=rewritten,
        usd=usd,
        time=misses[-1].time,
        severity="medium" if (usd or 0) >= case.limits.cache_miss_usd else "low",
        evidence=tuple(index for index in added if index is not None),
    )


@rule
def cache_miss(case: Case) -> Iterator[Clue]:
    limits = case.limits
    misses = [miss for miss in case.report.misses() if miss.tokens >= limits.cache_miss_tokens]
    notable = min(limits.cache_miss_usd, _NOTABLE_SHARE * (case.report.cost.usd or 0))
    if misses and sum(miss.usd or 0 for miss in misses) >= notable:
        for cause, found in _by_cause(case, misses).items():
            yield _clue(case, cause, found)
