"""The clue that the window is nearly full."""

from collections.abc import Iterator

from brimful.analysis.clues.case import Case, rule
from brimful.model.report import Clue
from brimful.model.status import Level

_IN_A_SUBAGENT = "Give each subagent a smaller task."
_IF_RESUMED = "If it is resumed, it starts this full. A handoff note would start it afresh."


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
            action=_IN_A_SUBAGENT if status.agent else status.advice or _IF_RESUMED,
            paste=case.compact_now,
            severity="medium" if status.level is Level.NOTICE else "high",
            tokens=status.context.tokens,
            usd=None,
            basis=status.context.basis,
            time=status.updated,
        )
