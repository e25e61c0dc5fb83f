"""Questions about history, answered from the ledger."""

from functools import partial
from typing import NamedTuple

from brimful.analysis.cost.prices import TIER_STEP, Prices
from brimful.model.cost import BUCKETS
from brimful.model.request import Request
from brimful.store.ledger import Ledger

SLOT = 900
_NAMED_SUMS = ", ".join(f"sum({bucket}) AS {bucket}" for bucket in BUCKETS)


class Spend(NamedTuple):
    session: str
    slot: int
    model: str
    requests: int
    unpriced: int
    usd: float | None
    input: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int
    output: int


class Known(NamedTuple):
    id: str
    cwd: str | None
    branch: str | None
    title: str | None
    version: str | None
    started: float | None
    updated: float | None
    first: int | None
    peak: int | None
    limit: int | None
    client: str


def _price(prices: Prices, model: str, slot: int, size: int, *counts: int) -> float | None:
    fast, us_only, searches, plain, read, short, hour, output = counts
    request = Request(
        id="",
        key="",
        model=model,
        time=slot * SLOT,
        context=size * TIER_STEP,
        reply=0,
        input=plain,
        cache_read=read,
        cache_write_5m=short,
        cache_write_1h=hour,
        output=output,
        searches=searches,
        fast=bool(fast),
        us_only=bool(us_only),
    )
    return prices.usd(request)


def sum_up(ledger: Ledger, prices: Prices) -> None:
    """Bring `spend` up to date with the requests and the prices. Nothing new writes nothing."""
    repriced = ledger.query("SELECT value FROM facts WHERE name = 'prices'") != [
        (prices.fingerprint,)
    ]
    if not (repriced or ledger.query("SELECT 1 FROM stale_spend LIMIT 1")):
        return
    # Requests that share all their rates are priced together. The user's may lack some.
    buckets_used = "".join(f", {bucket} > 0" for bucket in BUCKETS) if prices.overrides else ""
    stale = "TRUE" if repriced else "session IN stale_spend"
    with ledger.transaction() as db:
        db.create_function("price", 11, partial(_price, prices))
        db.execute(f"DELETE FROM spend WHERE {stale}")
        db.execute(
            f"""WITH alike AS MATERIALIZED (
                SELECT session, ifnull(CAST(time / {SLOT} AS INTEGER), 0) AS slot, model,
                    (context + {TIER_STEP - 1}) / {TIER_STEP} AS size, count(*) AS lines,
                    sum(NOT extra) AS requests, {_NAMED_SUMS},
                    fast, us_only, sum(searches) AS searches
                FROM requests WHERE {stale} GROUP BY 1, 2, 3, 4, fast, us_only{buckets_used}
            ), priced AS MATERIALIZED (
                SELECT *, price(model, slot, size, fast, us_only, searches, {", ".join(BUCKETS)})
                AS usd FROM alike
            )
            INSERT INTO spend ({", ".join(Spend._fields)})
            SELECT session, slot, model, sum(requests), sum(iif(usd IS NULL, lines, 0)), sum(usd),
                {_NAMED_SUMS}
            FROM priced GROUP BY 1, 2, 3"""
        )
        db.execute("DELETE FROM stale_spend")
        db.execute("INSERT OR REPLACE INTO facts VALUES ('prices', ?)", (prices.fingerprint,))


def spend(ledger: Ledger, since: float | None, until: float | None) -> list[Spend]:
    """Requests with no time are in slot 0, and within no range of dates."""
    first = 0 if since is None and until is None else max(1, (since or 0) // SLOT)
    span = (first, (until or 1e12) // SLOT)
    sql = f"SELECT {', '.join(Spend._fields)} FROM spend WHERE slot >= ? AND slot < ?"
    return list(map(Spend._make, ledger.query(sql, span)))


def sessions(ledger: Ledger) -> list[Known]:
    columns = 'id, project, branch, title, version, started, updated, first, peak, "limit", client'
    return list(map(Known._make, ledger.query(f"SELECT {columns} FROM sessions")))


def roots_of_sessions(ledger: Ledger) -> list[tuple[str, str]]:
    return ledger.query("SELECT root, session FROM places")


def transcripts(ledger: Ledger) -> dict[str, tuple[str, str, int]]:
    """The path, stamp and skipped lines of each session whose transcript still exists."""
    rows = ledger.query(
        "SELECT session, path, stamp, skipped FROM files WHERE agent = '' ORDER BY offset"
    )
    return {session: (path, stamp, skipped) for session, path, stamp, skipped in rows}


def troubles(ledger: Ledger) -> list[tuple[str, int, str | None]]:
    """Files with unreadable lines, and files that could not be read."""
    return ledger.query(
        "SELECT path, skipped, error FROM files WHERE skipped OR error NOT NULL ORDER BY path"
    )


def compaction_counts(ledger: Ledger) -> dict[str, tuple[int, int]]:
    """All of each session's own compactions, and the automatic ones."""
    rows = ledger.query(
        "SELECT session, count(*), sum(auto) FROM compactions WHERE NOT copied GROUP BY 1"
    )
    return {session: (count, auto) for session, count, auto in rows}


def trajectory(ledger: Ledger, session_id: str) -> list[tuple[float | None, int]]:
    """The time and context of each request of a session's main thread."""
    sql = """SELECT time, context FROM requests
        WHERE session = ? AND agent = '' AND NOT extra ORDER BY time, rowid"""
    return ledger.query(sql, (session_id,))
