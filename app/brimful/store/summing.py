"""Sums and prices the ledger's requests into `spend`, from which history is answered."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import add
from typing import NamedTuple

from brimful.analysis.cost.prices import SEARCH_USD, Prices, tier_tops, usd_at
from brimful.model.cost import BUCKETS, CHARGES
from brimful.model.request import SMALLEST_MISS, Request
from brimful.store.ledger import Ledger
from brimful.store.rows import Values, insert

SLOT = 900  # seconds
# The columns that only priced requests add to.
PRICED = (*(f"{charge}_usd" for charge in CHARGES), "misses", "missed", "missed_usd")
_COLUMNS = ("session", "slot", "model", "requests", *BUCKETS, "unpriced", "usd", *PRICED)
_WRITTEN_AGAIN = "min(cache_write_5m + cache_write_1h, min(cached, context) - cache_read)"
# As in Request. The first test is a quick one that rules out most requests.
_MISSED = f"""iif(cached - cache_read > {SMALLEST_MISS} AND {_WRITTEN_AGAIN} > {SMALLEST_MISS},
    {_WRITTEN_AGAIN}, 0)"""


class _Alike(NamedTuple):
    """Requests that share all their rates, summed."""

    session: str
    slot: int
    model: str
    top: int  # the largest context that has their rates
    fast: int
    flex: int
    us_only: int
    lines: int  # also those that are billed within another request
    requests: int
    searches: int
    misses: int
    missed_5m: int
    missed_1h: int
    input: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int
    output: int


def _priced(prices: Prices, alike: _Alike) -> Values | None:
    """Values for `usd` and PRICED. None where a rate is not known."""
    request = Request(
        id="",
        key="",
        model=alike.model,
        time=alike.slot * SLOT,
        context=alike.top,
        reply=0,
        input=alike.input,
        cache_read=alike.cache_read,
        cache_write_5m=alike.cache_write_5m,
        cache_write_1h=alike.cache_write_1h,
        output=alike.output,
        searches=alike.searches,
        fast=bool(alike.fast),
        flex=bool(alike.flex),
        us_only=bool(alike.us_only),
    )
    rates = prices.rates(request)
    if rates is None or (usd := usd_at(rates, request)) is None:
        return None
    money = [count * (rate or 0) for count, rate in zip(request.buckets, rates, strict=True)]
    waste = 0.0
    if alike.misses:
        waste += prices.rewriting_usd(request, alike.missed_5m, hour=False) or 0
        waste += prices.rewriting_usd(request, alike.missed_1h, hour=True) or 0
    missed = alike.missed_5m + alike.missed_1h
    return usd, *money, alike.searches * SEARCH_USD, alike.misses, missed, waste


def _plus(sums: Values | None, more: Values) -> Values:
    return more if sums is None else tuple(map(add, sums, more))


def _spend_rows(prices: Prices, groups: Iterable[Values]) -> Iterator[Values]:
    """Values for _COLUMNS, for each session, slot and model."""
    for key, members in groupby(map(_Alike._make, groups), lambda alike: alike[:3]):
        counts = money = None
        for alike in members:
            priced = _priced(prices, alike)
            unpriced = 0 if priced else alike.lines
            counts = _plus(counts, (alike.requests, *alike[-len(BUCKETS) :], unpriced))
            money = _plus(money, priced) if priced else money
        yield *key, *(counts or ()), *(money or (None,) * (1 + len(PRICED)))


def sums_of(columns: Iterable[str]) -> str:
    return ", ".join(f"sum({column})" for column in columns)


def sum_up(ledger: Ledger, prices: Prices) -> None:
    """Bring `spend` up to date with the requests and the prices. Nothing new writes nothing."""
    repriced = ledger.query("SELECT value FROM facts WHERE name = 'prices'") != [
        (prices.fingerprint,)
    ]
    if not (repriced or ledger.query("SELECT 1 FROM stale_spend LIMIT 1")):
        return
    # Requests that share all their rates are priced together. The user's may lack some.
    buckets_used = "".join(f", {bucket} > 0" for bucket in BUCKETS) if prices.overrides else ""
    tiers = " ".join(f"WHEN context <= {top} THEN {top}" for top in tier_tops())
    stale = "TRUE" if repriced else "session IN stale_spend"
    with ledger.transaction() as db:
        db.execute(f"DELETE FROM spend WHERE {stale}")
        groups = db.execute(
            f"""SELECT session, ifnull(CAST(time / {SLOT} AS INTEGER), 0), model,
                CASE {tiers} END, fast, flex, us_only,
                count(*), sum(NOT extra), sum(searches), sum(missed > 0),
                sum(missed * NOT hour), sum(missed * hour), {sums_of(BUCKETS)}
            FROM (
                SELECT *, {_MISSED} AS missed, cache_write_1h > cache_write_5m AS hour
                FROM requests WHERE {stale}
            )
            GROUP BY 1, 2, 3, 4, 5, 6, 7{buckets_used} ORDER BY 1, 2, 3, 4, 5, 6, 7"""
        )
        db.executemany(insert("spend", _COLUMNS), list(_spend_rows(prices, groups)))
        db.execute("DELETE FROM stale_spend")
        db.execute("INSERT OR REPLACE INTO facts VALUES ('prices', ?)", (prices.fingerprint,))
