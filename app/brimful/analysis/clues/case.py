"""What a rule looks at, and how it makes a clue."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from brimful.analysis.report import handoff
from brimful.model.item import Item
from brimful.model.part import Kind
from brimful.model.report import Clue, Report, basis_of
from brimful.settings import ClueThresholds

_HIGH, _MEDIUM = 0.15, 0.04  # of the limit
_USUAL_LIMIT = 200_000  # to judge a stake by, where the real one is not known


class Case:
    def __init__(self, report: Report, limits: ClueThresholds) -> None:
        self.report, self.limits, self.status = report, limits, report.status
        self.words = report.words
        # Nobody can type into a subagent, or into a session that has ended.
        self.can_act = self.status.live and not self.status.agent
        self.held = report.in_context()
        # Unlike its number, this names the cycle however much of the session has been read.
        self.cycle = report.compactions[-1].time if report.compactions else 0
        self.results = self.of(Kind.TOOL_RESULT)

    def of(self, *kinds: Kind) -> list[Item]:
        return [item for item in self.held if item.kind in kinds]

    @cached_property
    def compact(self) -> str:
        return handoff.compact_command(self.report)

    @property
    def compact_now(self) -> str | None:
        return self.compact if self.can_act else None

    def clue(self, key: object, items: list[Item], **fields: Any) -> Clue:
        """Unless `fields` say otherwise, its stake is its items, and its severity their share."""
        stake = fields.setdefault("tokens", total(items))
        share = (stake or 0) / (self.status.limit.tokens or _USUAL_LIMIT)
        defaults: dict[str, Any] = {
            "severity": "high" if share >= _HIGH else "medium" if share >= _MEDIUM else "low",
            "basis": basis_of(items),
            "usd": sum(self.report.carrying_usd(item) or 0 for item in items) or None,
            "evidence": tuple(item.index for item in items),
            "time": max((item.time for item in items if item.time), default=None),
        }
        return Clue(id=str(key), kind="", **defaults | fields)


Rule = Callable[[Case], Iterator[Clue]]
RULES: dict[str, Rule] = {}


def rule(function: Rule) -> Rule:
    RULES[function.__name__] = function
    return function


def total(items: Iterable[Item]) -> int:
    return sum([item.tokens for item in items])


def largest(items: Iterable[Item]) -> str:
    ranked = sorted(items, key=lambda item: -item.tokens)
    return ", ".join(f"{item.label} ({item.size})" for item in ranked[:3])


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number} times")


def command(word: str | None) -> str | None:
    """One client has a command for what another does in a file. Only a command can be pasted."""
    return word if word and word.startswith("/") else None
