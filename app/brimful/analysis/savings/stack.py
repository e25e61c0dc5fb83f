"""Changes made one on top of another, so that no dollar is saved twice."""

from collections.abc import Generator, Mapping
from copy import copy
from typing import NamedTuple, TypeVar

from brimful.analysis.savings.compacting import Compacting
from brimful.analysis.savings.replay import Scenario, recorded_outcome, replay
from brimful.analysis.savings.timeline import Replayed, Timeline

T = TypeVar("T")
Slices = Generator[None, None, T]  # it yields whenever other work should get a turn
_SLICE = 4_000  # requests


class Trial(NamedTuple):
    setups: Mapping[Timeline, Scenario]
    outcomes: dict[Timeline, Replayed]
    saved: dict[Timeline, float]  # against the stack as it was

    @property
    def usd(self) -> float:
        return sum(self.saved.values())


class Stack:
    """Each thread's set-up and cost after the changes kept so far. At first, the recorded ones."""

    def __init__(self, timelines: list[Timeline], compacting: Compacting) -> None:
        self.compacting = compacting
        self.setups = dict.fromkeys(timelines, Scenario())
        self.outcomes = {each: recorded_outcome(each) for each in timelines}
        self.baseline = self  # today's set-up, on which a change is tried on its own

    def fix_baseline(self) -> None:
        self.baseline = copy(self)

    @property
    def usd(self) -> float:
        return sum(outcome.usd for outcome in self.outcomes.values())

    def trial(self, setups: Mapping[Timeline, Scenario]) -> Slices[Trial]:
        outcomes, work = {}, 0
        for timeline, setup in setups.items():
            outcomes[timeline] = replay(timeline, setup, self.compacting)
            if (work := work + len(timeline.times)) > _SLICE:
                work = 0
                yield
        saved = {each: self.outcomes[each].usd - new.usd for each, new in outcomes.items()}
        return Trial(setups, outcomes, saved)

    def keep(self, trial: Trial) -> None:
        self.setups = {**self.setups, **trial.setups}
        self.outcomes = {**self.outcomes, **trial.outcomes}
