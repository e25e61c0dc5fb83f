"""Findings about a thread. A kind of clue is one function under `@rule`, named after the kind.

An action holds no figures, so that sessions with the same action count as having the same trouble.
"""

from collections.abc import Collection

from msgspec.structs import replace

from brimful.analysis.clues import baseline, cache, compactions, events, results, size
from brimful.analysis.clues.case import RULES, Case
from brimful.model.report import Clue, Report
from brimful.settings import ClueThresholds

__all__ = ["RULES", "baseline", "cache", "compactions", "events", "find_clues", "results", "size"]
_SEVERITIES = ("high", "medium", "low")


def _stake(clue: Clue) -> tuple[int, float]:
    return _SEVERITIES.index(clue.severity), -(clue.tokens or 0)


def find_clues(
    report: Report,
    limits: ClueThresholds,
    dismissed: Collection[str] = (),
) -> tuple[Clue, ...]:
    """Kinds in the order of their worst clue, and within a kind by what is at stake."""
    case, groups = Case(report, limits), []
    for kind, find in RULES.items():
        named = [(f"{kind}:{clue.id}", clue) for clue in sorted(find(case), key=_stake)]
        if named:
            groups.append(
                [replace(c, id=id, kind=kind, dismissed=id in dismissed) for id, c in named]
            )
    groups.sort(key=lambda clues: (clues[0].kind != "window_pressure", _stake(clues[0])))
    return tuple(clue for clues in groups for clue in clues)
