"""Clues about what has happened to the window, or is about to."""

from collections.abc import Iterator

from brimful.analysis.clues.case import Case, rule, times
from brimful.formats import dollars, tokens
from brimful.model.report import Clue
from brimful.model.status import Level

_IF_RESUMED = "If it is resumed, it starts this full. A handoff note would start it afresh."
_NOTABLE_SHARE = 0.1  # of the session's cost


@rule
def window_pressure(case: Case) -> Iterator[Clue]:
    status = case.status
    if status.level.rank >= Level.NOTICE.rank:
        ahead = f": {status.runway_text}" if status.runway_text else ""
        yield case.clue(
            f"{status.cycle}:{status.level}",
            sorted(case.held, key=lambda item: -item.tokens)[:20],
            title=f"The context {'is' if status.live else 'ended'} {status.fill_text}",
            detail=f"{status.context} of {status.limit}{ahead}.",
            action=status.advice or _IF_RESUMED,
            paste=case.compact if status.live else None,
            severity="medium" if status.level is Level.NOTICE else "high",
            tokens=status.context.tokens,
            usd=None,
            basis=status.context.basis,
            time=status.updated,
        )


@rule
def cache_miss(case: Case) -> Iterator[Clue]:
    steps, limits = case.report.steps, case.limits
    misses = [s.miss for s in steps if s.miss and s.miss.tokens >= limits.cache_miss_tokens]
    for idle in True, False:
        found = [miss for miss in misses if miss.idle is idle]
        usd = sum(miss.usd or 0 for miss in found) or None
        costly = (usd or 0) >= limits.cache_miss_usd
        if not found or (usd and not costly and usd < _NOTABLE_SHARE * (case.report.cost.usd or 0)):
            continue
        worst, rewritten = max(found, key=lambda m: m.tokens), sum(m.tokens for m in found)
        title = f"The cache {'expired' if idle else 'was invalidated'} {times(len(found))}"
        causes = (steps[miss.request].cause for miss in found)
        yield case.clue(
            "idle" if idle else "changed",
            [],
            title=f"{title}, costing {dollars(usd)}" if usd else title,
            detail=f"{tokens(rewritten)} cached tokens were written again, {tokens(worst.tokens)} "
            f"of them at request {worst.request + 1}: {worst.cause}.",
            action="Compact before a break, so that less is written again after it."
            if idle
            else "Switch the model, effort or MCP servers only while the context is small.",
            paste=case.compact if idle else None,
            tokens=rewritten,
            usd=usd,
            time=found[-1].time,
            severity="medium" if costly else "low",
            evidence=tuple(cause for cause in causes if cause is not None),
        )
