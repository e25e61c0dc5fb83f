"""A cost, for people."""

from brimful.cli.output import say, table
from brimful.formats import dollars, tokens
from brimful.model.cost import LIST_PRICES, Cost, Tokens
from brimful.services.history.periods import PERIODS


def _cells(label: str, requests: int, used: Tokens, usd: float | None, whole: bool) -> list[str]:
    counts = used.input, used.cache_read, used.cache_write_5m + used.cache_write_1h, used.output
    price = "unpriced" if usd is None else dollars(usd) if whole else f"≥ {dollars(usd)}"
    return [label, f"{requests:,}", *map(tokens, counts), price]


def show(cost: Cost, by: str, limit: int | None = None) -> None:
    if not cost.rows:
        say("No requests found.")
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
    if cost.unpriced_models:
        say(
            f"Unpriced, and left out of the dollars: {', '.join(cost.unpriced_models)}. "
            "Set rates under [prices] in the settings."
        )
    say((f"{LIST_PRICES} Table of {cost.prices_dated}.", "dim"))
