"""A period beside the one before, with what explains the difference."""

from datetime import date

from msgspec.structs import replace

from brimful.analysis.cost import difference
from brimful.model.cost import Cost, Period, Trend
from brimful.services.history import periods
from brimful.services.history.history import UNKNOWN, By, History


def _days(history: History, by: By, cost: Cost) -> tuple[date, date] | None:
    """The filter's dates. With none, the latest week or month that is over."""
    since, until, today = history.filter.since, history.filter.until, date.today()
    if since:
        return (since, min(until or today, today)) if since <= today else None
    if by not in ("week", "month"):
        return None
    spans = [periods.days_of(by, row.key) for row in cost.rows if row.key != UNKNOWN]
    over = [span for span in spans if span[1] < today and span[1] <= (until or today)]
    return over[-1] if over else None


def _period(days: tuple[date, date], cost: Cost) -> Period:
    return Period(
        label=periods.label(*days),
        since=days[0],
        until=days[1],
        usd=cost.usd,
        requests=cost.requests,
        by_bucket=cost.by_bucket,
        cache_misses=cost.cache_misses,
    )


def _change(history: History, days: tuple[date, date]) -> Trend | None:
    """None where the dollars of either period are not known."""
    earlier = periods.before(*days)
    now = history if history.filter.since else history.between(*days)
    projects = now.cost("project")
    then = now.between(*earlier)  # from `now`, which has worked out the projects
    old_projects = then.cost("project")
    if projects.usd is None or old_projects.usd is None:
        return None
    return Trend(
        period=_period(days, projects),
        before=_period(earlier, old_projects),
        usd=round(projects.usd - old_projects.usd, 9),
        causes=difference.causes(then.sums, now.sums),
        projects=difference.by_row(old_projects.rows, projects.rows),
        models=difference.by_row(then.cost("model").rows, now.cost("model").rows),
    )


def explained_cost(history: History, by: By) -> Cost:
    """History's cost, with its `change` where there is a period to compare."""
    cost = history.cost(by)
    days = _days(history, by, cost)
    return replace(cost, change=_change(history, days)) if days else cost
