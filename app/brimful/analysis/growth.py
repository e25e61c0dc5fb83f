"""Where a thread's context jumped, and where it crossed into a higher level."""

from collections.abc import Iterator

from brimful.analysis.report import Report, Step
from brimful.analysis.status import Level, level_of
from brimful.settings import Levels


def jumps(report: Report, smallest: int) -> list[Step]:
    """The requests that grew by at least `smallest` tokens, largest first."""
    found = [step for step in report.steps if (step.growth or 0) >= smallest]
    return sorted(found, key=lambda step: -(step.growth or 0))


def crossings(report: Report, levels: Levels) -> Iterator[tuple[Step, Level]]:
    """The first request of each cycle at each level above `ok`, by fill of the present limit."""
    if limit := report.status.limit.tokens:
        reached: dict[int, Level] = {}
        for step in report.steps:
            if 100 * step.context >= levels.notice * limit:
                level = level_of(step.context / limit, None, levels)
                before = reached.get(step.cycle, Level.OK)
                if level is not before and level.rank > before.rank:
                    reached[step.cycle] = level
                    yield step, level
