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
from brimful.model.catalog import cache_is_timed, display_name, model_key
from brimful.model.cost import (
    BUCKETS,
    CHARGES,
    CacheMiss,
    Cost,
    CostRow,
    Inheritance,
    Misses,
    Tokens,
)
from brimful.model.request import Billed, Claim, MissReason, Request, merge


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

    counted: bool  # they are credited to this session, not to another that also records them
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
    misses: dict[str, tuple[int, float]] = {}  # the tokens and waste of each that missed the cache

    def split(self, rates: Rates) -> list[float]:
        """Dollars for each bucket, then for web searches."""
        buckets = zip(self.tokens, rates, strict=True)
        return [*(count * (rate or 0) for count, rate in buckets), self.searches * SEARCH_USD]


class Bill:
    """The requests of all of a session's files, each once, summed as they come."""

    def __init__(self, prices: Prices, session_id: str) -> None:
        self.prices, self._session_id = prices, session_id
        self.requests: dict[str, Request] = {}
        self.journal: list[str] = []  # the key of each request that came, changed or went
        self._sums: defaultdict[tuple[bool, int, str, str, Rates | None], _Sum] = defaultdict(_Sum)

    def _enter(self, request: Request, sign: int) -> None:
        self.journal.append(request.key)
        rates = self.prices.rates(request)
        usd, counted = usd_at(rates, request), request.session == self._session_id
        sums = self._sums[
            counted, request.claim, request.model, request.agent, None if usd is None else rates
        ]
        sums.lines += sign
        sums.requests += 0 if request.extra else sign
        sums.searches += sign * request.searches
        sums.tokens = tuple(map(add if sign > 0 else sub, sums.tokens, request.buckets))
        if sign < 0:
            sums.spent.pop(request.key, None)
            sums.misses.pop(request.key, None)
        elif usd is not None:
            if request.time:
                sums.spent[request.key] = request.time, usd
            if request.cached > request.cache_read and (tokens := request.missed):
                waste = self.prices.rewriting_usd(request, tokens, request.writes_for_an_hour)
                sums.misses[request.key] = tokens, waste or 0

    def add(self, requests: Iterable[Request]) -> None:
        """Take in what a file, or the ledger, says about some requests."""
        for request in requests:
            if known := self.requests.get(request.key):
                self._enter(known, -1)
                request = merge(known, request)
            self.requests[request.key] = request
            self._enter(request, 1)

    def take(self, billed: Billed) -> None:
        for key in billed.withdrawn:
            if known := self.requests.pop(key, None):
                self._enter(known, -1)
        self.add(billed.requests.values())

    def repriced(self, prices: Prices) -> "Bill":
        bill = Bill(prices, self._session_id)
        bill.add(self.requests.values())
        return bill

    def _groups(self) -> dict[_Group, _Sum]:
        return {_Group(*key): sums for key, sums in self._sums.items() if sums.lines}

    def _own(self) -> dict[_Group, _Sum]:
        """What the session costs: all but the requests that count under another session."""
        return {group: sums for group, sums in self._groups().items() if group.counted}

    def is_elsewhere(self, key: str) -> bool:
        """Whether a request counts under another session."""
        return (known := self.requests.get(key)) is not None and known.session != self._session_id

    def count_elsewhere(self) -> int:
        return sum(sums.lines for (counted, *_), sums in self._sums.items() if not counted)

    def inheritance(self) -> Inheritance | None:
        """None unless some of the requests were made by another session."""
        groups = self._groups()
        # A file with no record of sending any request may come from a client that keeps none.
        witnessed = any(group.claim == Claim.OWN and group.counted for group in groups)
        copies = (Claim.COPY, Claim.UNWITNESSED) if witnessed else (Claim.COPY,)
        inherited = [group for group in groups if not group.counted or group.claim in copies]
        if not inherited:
            return None

        def total(some: list[_Group]) -> tuple[int, float | None]:
            priced = [usd for each in some if each.rates for usd in groups[each].split(each.rates)]
            return sum(groups[each].requests for each in some), dollars(priced) if some else 0.0

        own = total([group for group in groups if group not in inherited])
        copied, counted = total(inherited), total([group for group in inherited if group.counted])
        return Inheritance(
            own_requests=own[0],
            own_usd=own[1],
            inherited_requests=copied[0],
            inherited_usd=copied[1],
            counted_requests=counted[0],
            counted_usd=counted[1],
        )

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
        total = total_of(rows, (g.model for g in self._own() if not g.rates), self.prices)
        missed = [each for sums in self._own().values() for each in sums.misses.values()]
        waste = dollars([usd for _, usd in missed]) or 0.0
        misses = Misses(len(missed), sum(tokens for tokens, _ in missed), waste)
        return replace(total, by_bucket=self.by_bucket(), cache_misses=misses)

    def by_agent(self, label: Callable[[str], str]) -> list[CostRow]:
        return self._rows(lambda group: group.agent, label)

    def by_bucket(self) -> dict[str, float]:
        money = [sums.split(group.rates) for group, sums in self._own().items() if group.rates]
        totals = (dollars(column) or 0.0 for column in zip(*money, strict=True))
        return dict(zip(CHARGES, totals, strict=False))

    def over_time(self) -> tuple[tuple[float, float], ...]:
        """The time and price of each priced request."""
        return tuple(sorted(chain.from_iterable(s.spent.values() for s in self._own().values())))


@lru_cache(maxsize=256)
def model_label(key: str) -> str:
    name = display_name(f"claude-{key}")
    return key if name.startswith("claude-") else name


_CAUSES = {
    MissReason.SPEED: "fast mode was switched",
    MissReason.TOOLS: "the list of tools changed",
    MissReason.SYSTEM: "the system prompt changed",
    MissReason.SETUP: "the tools or the system prompt changed",
    MissReason.MESSAGES: "earlier messages were changed or removed",
    MissReason.NO_PREVIOUS: "the API found no earlier request to compare it with",
    MissReason.UNDIAGNOSED: "the API could not tell what had changed",
    MissReason.UNRECORDED: "the cause is not recorded",
}
_VAGUE = (MissReason.NO_PREVIOUS, MissReason.UNDIAGNOSED, MissReason.UNRECORDED)


def _what_changed(request: Request, previous: Request, reshaped: bool) -> MissReason:
    """The API's own reason, unless that names no change and the transcript shows one."""
    given = request.miss_reason or MissReason.UNRECORDED
    if given not in _VAGUE:
        return given
    if model_key(previous.model) != model_key(request.model):
        return MissReason.MODEL
    if previous.fast != request.fast:
        return MissReason.SPEED
    return MissReason.SETUP if reshaped else given


def cache_miss(
    requests: Sequence[Request], number: int, reshaped: bool, prices: Prices
) -> CacheMiss | None:
    request = requests[number]
    if request.previous < 0 or not (tokens := request.missed):
        return None
    previous, hour = requests[request.previous], request.writes_for_an_hour
    gap = request.time - previous.time if request.time and previous.time else 0
    reason = _what_changed(request, previous, reshaped)
    cause = _CAUSES.get(reason) or f"the model changed to {model_label(model_key(request.model))}"
    if gap > (3600 if hour else 300):  # then the cache was gone, whatever else changed
        lasts = "1 hour" if hour else "5 minutes"
        expired = f"{formats.duration(gap)} passed, and the cache lasts {lasts}"
        if not cache_is_timed(request.model):
            expired = f"{formats.duration(gap)} passed, which may have outlasted the cache"
        cause = expired if reason in _VAGUE else f"{expired}; also, {cause}"
        reason = MissReason.IDLE
    return CacheMiss(
        request=number,
        time=request.time,
        tokens=tokens,
        usd=prices.rewriting_usd(request, tokens, hour),
        cause=cause,
        reason=reason,
        gap=gap,
    )
