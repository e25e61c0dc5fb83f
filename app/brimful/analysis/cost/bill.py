"""What a session has cost: by bucket, model and subagent, and what its cache misses wasted."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from operator import add, sub
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from brimful import formats
from brimful.analysis.cost.prices import SEARCH_USD, Prices, Rates, usd_at
from brimful.model.catalog import display_name, model_key
from brimful.model.cost import BUCKETS, CacheMiss, Cost, CostRow, Tokens
from brimful.model.request import Claim, Request

_SMALLEST_MISS = 1_000


def dollars(amounts: Sequence[float]) -> float | None:
    """A sum that is the same in any order. None where there is nothing to sum."""
    return round(math.fsum(amounts), 9) if amounts else None


def total_of(rows: Iterable[CostRow], unpriced: Iterable[str], prices: Prices) -> Cost:
    rows = tuple(rows)
    priced = [row.usd for row in rows if row.usd is not None]
    tokens = Tokens(*(sum(getattr(row.tokens, bucket) for row in rows) for bucket in BUCKETS))
    usd = sum(priced) if priced or not rows else None
    requests = sum(row.requests for row in rows)
    return Cost(usd, requests, tokens, tuple(sorted(set(unpriced))), rows, prices.date)


def dearest_first(rows: Iterable[CostRow]) -> list[CostRow]:
    return sorted(rows, key=lambda row: (-(row.usd or 0), row.key))


class _Group(NamedTuple):
    """Requests that are priced together."""

    claim: int
    model: str
    agent: str
    rates: Rates | None  # None for those with no price


class _Sum(Struct, gc=False):
    requests: int = 0
    lines: int = 0
    searches: int = 0
    tokens: tuple[int, ...] = (0,) * len(BUCKETS)
    spent: dict[str, tuple[float, float]] = {}  # the time and price of each

    def split(self, rates: Rates) -> list[float]:
        """Dollars for each bucket, then for web searches."""
        buckets = zip(self.tokens, rates, strict=True)
        return [*(count * (rate or 0) for count, rate in buckets), self.searches * SEARCH_USD]


class Bill:
    """The requests of all of a session's files, each once, summed as they come."""

    def __init__(self, prices: Prices) -> None:
        self.prices = prices
        self._requests: dict[str, Request] = {}
        self._sums: defaultdict[tuple[int, str, str, Rates | None], _Sum] = defaultdict(_Sum)

    def _enter(self, request: Request, sign: int) -> None:
        rates = self.prices.rates(request)
        usd = usd_at(rates, request)
        sums = self._sums[
            request.claim, request.model, request.agent, None if usd is None else rates
        ]
        sums.lines += sign
        sums.requests += 0 if request.extra else sign
        sums.searches += sign * request.searches
        sums.tokens = tuple(map(add if sign > 0 else sub, sums.tokens, request.buckets))
        if sign < 0:
            sums.spent.pop(request.id, None)
        elif usd is not None and request.time:
            sums.spent[request.id] = request.time, usd

    def add(self, requests: Iterable[Request]) -> None:
        for request in requests:
            if known := self._requests.get(request.id):
                self._enter(known, -1)
                owner = min(known, request, key=lambda each: each.claim)
                fuller = max(request, known, key=lambda each: each.output)
                request = replace(fuller, claim=owner.claim, agent=owner.agent)
            self._requests[request.id] = request
            self._enter(request, 1)

    def repriced(self, prices: Prices) -> "Bill":
        bill = Bill(prices)
        bill.add(self._requests.values())
        return bill

    def _own(self) -> dict[_Group, _Sum]:
        """Without the requests that a fork copied from the session that made them."""
        groups = {_Group(*key): sums for key, sums in self._sums.items() if sums.lines}
        witnessed = any(group.claim == Claim.OWN for group in groups)
        copies = (Claim.COPY, Claim.UNWITNESSED) if witnessed else (Claim.COPY,)
        return {group: sums for group, sums in groups.items() if group.claim not in copies}

    def _rows(self, key: Callable[[_Group], str], label: Callable[[str], str]) -> list[CostRow]:
        merged: dict[str, list[tuple[Rates | None, _Sum]]] = {}
        for group, sums in self._own().items():
            merged.setdefault(key(group), []).append((group.rates, sums))
        rows = []
        for name, members in merged.items():
            priced = [usd for rates, sums in members if rates for usd in sums.split(rates)]
            requests = sum(sums.requests for _, sums in members)
            tokens = Tokens(*map(sum, zip(*(sums.tokens for _, sums in members), strict=True)))
            unpriced = sum(sums.lines for rates, sums in members if not rates)
            rows.append(CostRow(name, label(name), dollars(priced), requests, tokens, unpriced))
        return dearest_first(rows)

    def cost(self) -> Cost:
        rows = self._rows(lambda group: model_key(group.model), model_label)
        return total_of(rows, (g.model for g in self._own() if not g.rates), self.prices)

    def by_agent(self, label: Callable[[str], str]) -> list[CostRow]:
        return self._rows(lambda group: group.agent, label)

    def by_bucket(self) -> dict[str, float]:
        money = [sums.split(group.rates) for group, sums in self._own().items() if group.rates]
        totals = (dollars(column) or 0.0 for column in zip(*money, strict=True))
        return dict(zip((*BUCKETS, "web_search"), totals, strict=False))

    def over_time(self) -> tuple[tuple[float, float], ...]:
        """The time and price of each priced request."""
        return tuple(sorted(chain.from_iterable(s.spent.values() for s in self._own().values())))


@lru_cache(maxsize=256)
def model_label(key: str) -> str:
    name = display_name(f"claude-{key}")
    return key if name.startswith("claude-") else name


def cache_miss(
    requests: Sequence[Request], number: int, reshaped: bool, prices: Prices
) -> CacheMiss | None:
    """The part of a request's cache write that the request before it had cached already."""
    request = requests[number]
    if request.previous < 0:
        return None
    previous = requests[request.previous]
    cached = min(previous.context, previous.cache_read + previous.cache_write, request.context)
    tokens = min(request.cache_write, cached - request.cache_read)
    if tokens <= _SMALLEST_MISS:
        return None
    hour = request.cache_write_1h > request.cache_write_5m
    gap = request.time - previous.time if request.time and previous.time else 0
    idle = gap > (3600 if hour else 300)
    if idle:
        lasts = "1 hour" if hour else "5 minutes"
        cause = f"{formats.duration(gap)} passed, and the cache lasts {lasts}"
    elif model_key(previous.model) != model_key(request.model):
        cause = f"the model changed to {model_label(model_key(request.model))}"
    elif previous.fast != request.fast:
        cause = "fast mode was switched"
    else:
        cause = (
            "the tools or the system prompt changed" if reshaped else "the cause is not recorded"
        )
    usd = prices.rewriting_usd(request, tokens, hour)
    return CacheMiss(number, request.time, tokens, usd, cause, idle)
