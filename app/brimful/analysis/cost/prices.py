"""What a request costs at API list prices, by its model and date."""

import math
import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache
from operator import mul

import msgspec

from brimful.model.catalog import model_key
from brimful.model.cost import BUCKETS
from brimful.model.request import Request
from brimful.paths import resource
from brimful.settings import PriceOverride

SEARCH_USD = 0.01
_US_ONLY = 1.1
_LARGEST_PROMPT = 10**12
_DAY, _QUARTER = 86_400, 900  # seconds; a price by the hour changes on a quarter of an hour
_DATED = r"-(?:[0-9]{8}|[0-9]{4}-[0-9]{2}-[0-9]{2}|latest)$"
Rates = tuple[float | None, ...]  # dollars per token, in the order of BUCKETS


class _Period(msgspec.Struct, frozen=True):
    since: str = ""
    rates: Rates = (None,) * len(BUCKETS)  # per million
    long_above: int | None = None
    long: tuple[float, ...] = ()  # multiples for a prompt above that
    fast: float | None = None  # the multiple for fast mode
    fast_long: bool = False  # whether a long prompt's multiples apply in fast mode too
    flex: float | None = None  # the same two for the flex tier
    flex_long: bool = False
    hours: tuple[int, int] = (0, _DAY)  # the seconds of each UTC day in which it holds


class _Others(msgspec.Struct):
    """As much of the table of other makers' models as is needed without reading it."""

    checksum: int
    dates: list[str]
    tiers: list[int]
    by_the_hour: frozenset[str]


class _Table(msgspec.Struct):
    date: str
    others: _Others
    models: dict[str, list[_Period]]


@cache
def _table() -> _Table:
    return msgspec.json.decode(resource("prices.json").read_bytes(), type=_Table)


@cache
def _other_models() -> dict[str, list[_Period]]:
    data = resource("other_prices.json").read_bytes()
    return msgspec.json.decode(data, type=dict[str, list[_Period]])


@lru_cache(maxsize=256)
def _listed_as(model: str) -> str:
    """The key under which a table has this model. A dated release is priced as its model."""
    key = model_key(model)
    return key if key in _table().models or key in _other_models() else re.sub(_DATED, "", key)


def _periods(model: str) -> list[_Period]:
    key = _listed_as(model)
    return _table().models.get(key) or _other_models().get(key) or [_Period()]


@cache
def _changes() -> list[float]:
    """The times at which any price changed. An era lies between two of them."""
    dates = {period.since for periods in _table().models.values() for period in periods} - {""}
    dates.update(_table().others.dates)
    return [0, *sorted(datetime.fromisoformat(f"{day}T00:00Z").timestamp() for day in dates)]


@cache
def tier_tops() -> list[int]:
    """The largest prompt of each size class. All prompts in one class have the same rates."""
    starts = {period.long_above for periods in _table().models.values() for period in periods}
    return [*sorted(filter(None, starts.union(_table().others.tiers))), _LARGEST_PROMPT]


class Prices:
    """The bundled table with the user's overrides merged over it."""

    def __init__(self, overrides: Mapping[str, PriceOverride]) -> None:
        self.overrides = dict(overrides)
        self._by_key = {model_key(name): override for name, override in overrides.items()}
        self._rates: dict[tuple[str, int, int, int, bool, bool, bool], Rates | None] = {}

    @property
    def date(self) -> str:
        return _table().date

    @cached_property
    def fingerprint(self) -> int:
        """Changes whenever any price may have."""
        return zlib.crc32(msgspec.json.encode([_table(), self._by_key], order="sorted"))

    def rates(self, request: Request) -> Rates | None:
        era = bisect_right(_changes(), request.time or math.inf) - 1
        size = bisect_left(tier_tops(), request.context)
        hourly = _listed_as(request.model) in _table().others.by_the_hour
        second = int(request.time or 0) % _DAY // _QUARTER * _QUARTER if hourly else 0
        key = (request.model, era, second, size, request.fast, request.flex, request.us_only)
        try:
            return self._rates[key]
        except KeyError:
            return self._rates.setdefault(key, self._look_up(*key))

    def _look_up(
        self, model: str, era: int, second: int, size: int, fast: bool, flex: bool, us_only: bool
    ) -> Rates | None:
        when = datetime.fromtimestamp(_changes()[era], UTC).isoformat()
        begun = (each for each in _periods(model) if each.since <= when)
        period = [each for each in begun if each.hours[0] <= second < each.hours[1]][-1]
        override = self._by_key.get(model_key(model), PriceOverride())
        speed: float | None = 1.0
        has_long_rates = True
        if fast:
            speed, has_long_rates = override.fast or period.fast, period.fast_long
        elif flex:
            speed, has_long_rates = period.flex, period.flex_long
        if speed is None:
            return None
        multiples = [speed * (_US_ONLY if us_only else 1.0)] * len(BUCKETS)
        is_long = period.long_above and tier_tops()[size] > period.long_above
        if is_long and has_long_rates:
            multiples = [a * b for a, b in zip(multiples, period.long, strict=True)]
        own = [getattr(override, bucket) for bucket in BUCKETS]
        merged = [
            listed if mine is None else mine for mine, listed in zip(own, period.rates, strict=True)
        ]
        return tuple(
            None if r is None else r * m / 1e6 for r, m in zip(merged, multiples, strict=True)
        )

    def usd(self, request: Request) -> float | None:
        return usd_at(self.rates(request), request)

    def rewriting_usd(self, request: Request, tokens: int, hour: bool) -> float | None:
        """What writing tokens to the cache costs more than reading them."""
        _, read, short, long, _ = self.rates(request) or (None,) * len(BUCKETS)
        write = long if hour else short
        return None if write is None or read is None else tokens * (write - read)


def usd_at(rates: Rates | None, request: Request) -> float | None:
    """None where a rate that the request needs is not known."""
    if rates is None:
        return None
    if None in rates:
        if any(n and rate is None for n, rate in zip(request.buckets, rates, strict=True)):
            return None
        rates = tuple(rate or 0 for rate in rates)
    return sum(map(mul, request.buckets, rates)) + request.searches * SEARCH_USD
