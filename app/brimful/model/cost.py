"""Tokens and dollars, as every interface shows them."""

from datetime import date

from msgspec import Struct

from brimful.formats import count, dollars, tokens
from brimful.model.request import MissReason

BUCKETS = ("input", "cache_read", "cache_write_5m", "cache_write_1h", "output")
# What dollars are split by: the buckets of tokens, and then searches.
CHARGES = {
    "input": "Input",
    "cache_read": "Cache read",
    "cache_write_5m": "Cache write, 5 min",
    "cache_write_1h": "Cache write, 1 hour",
    "output": "Output",
    "web_search": "Web search",
}
LIST_PRICES = "API list prices. Subscribers do not pay these."


class Tokens(Struct, frozen=True):
    input: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return (
            self.input + self.cache_read + self.cache_write_5m + self.cache_write_1h + self.output
        )


class Tariff(Struct, frozen=True):
    """Dollars for one token."""

    held: float  # that the request before held too
    new: float  # that is sent for the first time
    output: float


class CostRow(Struct, frozen=True):
    key: str
    label: str
    usd: float | None  # of the priced requests; None where there are none
    requests: int
    tokens: Tokens
    unpriced_requests: int = 0


class Misses(Struct, frozen=True):
    """All the cache misses among some priced requests."""

    requests: int = 0
    tokens: int = 0
    usd: float = 0.0  # more than reading them would have cost

    @property
    def text(self) -> str:
        if not self.requests:
            return "Nothing was lost to cache misses."
        return (
            f"{dollars(self.usd)} was lost to cache misses: "
            f"{count(self.requests, 'request')} wrote {tokens(self.tokens)} tokens again."
        )


class Sums(Struct, frozen=True):
    """What some priced requests add up to."""

    requests: int
    tokens: Tokens
    by_bucket: dict[str, float]
    misses: Misses


class Period(Struct, frozen=True, kw_only=True):
    """Some local days, both ends included, and what they cost."""

    label: str
    since: date
    until: date
    usd: float | None
    requests: int
    by_bucket: dict[str, float]
    cache_misses: Misses


class Difference(Struct, frozen=True, kw_only=True):
    """One part of the difference between two periods."""

    key: str
    label: str
    usd: float  # negative where it made the later period cheaper
    detail: str  # the figures behind it, such as "from 90k to 210k tokens a request"

    @property
    def usd_text(self) -> str:
        return f"{'−' if self.usd < 0 else '+'}${abs(self.usd):,.2f}"


class Trend(Struct, frozen=True, kw_only=True):
    """A period beside the one before. Each of the three lists sums to `usd`, largest first."""

    period: Period
    before: Period
    usd: float
    causes: tuple[Difference, ...]
    projects: tuple[Difference, ...]
    models: tuple[Difference, ...]

    @property
    def headline(self) -> str:
        now, then = self.period, self.before
        if not then.requests:
            return f"{now.label} cost {dollars(now.usd)}. No request is on record for {then.label}."
        more = f"{dollars(abs(self.usd))} {'less' if self.usd < 0 else 'more'}"
        return (
            f"{now.label} cost {dollars(now.usd)}: {more} than {then.label} ({dollars(then.usd)})."
        )


class Cost(Struct, frozen=True):
    usd: float | None
    requests: int
    tokens: Tokens
    unpriced_models: tuple[str, ...]
    rows: tuple[CostRow, ...]
    prices_dated: str
    by_bucket: dict[str, float] = {}  # dollars for each of CHARGES
    cache_misses: Misses = Misses()
    change: Trend | None = None  # only for history, and only where there is a period to compare


class Inheritance(Struct, frozen=True, kw_only=True):
    """A fork's file holds copies of another session's requests. Each request counts only once."""

    own_requests: int
    own_usd: float | None
    inherited_requests: int
    inherited_usd: float | None
    # The inherited ones that count in the fork's cost, since no record of their session is left.
    counted_requests: int
    counted_usd: float | None

    @property
    def text(self) -> str:
        if not self.counted_requests:
            where = "which count under that session"
        elif self.counted_requests == self.inherited_requests:
            where = "which count here, since Brimful has no record of that session"
        else:
            where = f"of which {dollars(self.counted_usd)} counts here, having no other record"
        return (
            f"{dollars(self.own_usd)} is its own. It inherited "
            f"{count(self.inherited_requests, 'request')} ({dollars(self.inherited_usd)}) "
            f"from the session it was forked from, {where}."
        )


class CacheMiss(Struct, frozen=True):
    request: int
    time: float | None
    tokens: int
    usd: float | None  # more than reading them would have cost
    cause: str
    reason: MissReason
    gap: float  # seconds since the request before it

    @property
    def idle(self) -> bool:
        return self.reason is MissReason.IDLE
