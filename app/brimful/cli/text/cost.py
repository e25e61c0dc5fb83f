"""A cost, for people."""

from brimful.cli.output import heading, say, table
from brimful.formats import dollars, percent, tokens
from brimful.model.cost import CHARGES, LIST_PRICES, Cost, Tokens, Trend
from brimful.services.history.periods import PERIODS

_MOST_NAMED = 3


def _cells(label: str, requests: int, used: Tokens, usd: float | None, whole: bool) -> list[str]:
    counts = used.input, used.cache_read, used.cache_write_5m + used.cache_write_1h, used.output
    price = "unpriced" if usd is None else dollars(usd) if whole else f"≥ {dollars(usd)}"
    return [label, f"{requests:,}", *map(tokens, counts), price]


def _buckets(cost: Cost) -> None:
    if not cost.usd:
        return
    heading("Where the dollars went")
    spent = sorted(cost.by_bucket.items(), key=lambda each: -each[1])
    rows = [(CHARGES[key], dollars(usd), percent(usd / cost.usd)) for key, usd in spent if usd]
    table(("Bucket", ">Cost", ">Share"), rows)
    say(cost.cache_misses.text)


def _change(change: Trend) -> None:
    heading("Beside the period before")
    say(change.headline)
    if not (change.before.requests and change.period.requests):
        return
    lists = {
        "Why": change.causes,
        "Project": change.projects[:_MOST_NAMED],
        "Model": change.models[:_MOST_NAMED],
    }
    rows = [
        (("" if number else name, "dim"), each.usd_text, each.label, (each.detail, "dim"))
        for name, found in lists.items()
        for number, each in enumerate(found)
    ]
    table(("", ">Change", "~", "*"), rows)


def show(cost: Cost, by: str, limit: int | None = None, explain: bool = False) -> None:
    if not cost.rows:
        say("No requests found.")
        if cost.change and cost.change.before.requests:
            say(cost.change.headline)
        return
    shown = (
        cost.rows if limit is None else cost.rows[-limit:] if by in PERIODS else cost.rows[:limit]
    )
    rows = [_cells(r.label, r.requests, r.tokens, r.usd, not r.unpriced_requests) for r in shown]
    total = _cells("Total", cost.requests, cost.tokens, cost.usd, not cost.unpriced_models)
    columns = (
        f"*{by.capitalize()}",
        ">Requests",
        ">Input",
        ">Cache read",
        ">Cache write",
        ">Output",
        ">Cost",
    )
    table(columns, [*rows, *([[(cell, "bold") for cell in total]] if len(cost.rows) > 1 else [])])
    if len(shown) < len(cost.rows):
        say(
            (
                f"{len(shown):,} of {len(cost.rows):,} rows, with the total of all. See --limit.",
                "dim",
            )
        )
    if explain:
        _buckets(cost)
        if cost.change:
            _change(cost.change)
        say()
    if cost.unpriced_models:
        say(
            f"Unpriced, and left out of the dollars: {', '.join(cost.unpriced_models)}. "
            "Set rates under [prices] in the settings."
        )
    say((f"{LIST_PRICES} Table of {cost.prices_dated}.", "dim"))
