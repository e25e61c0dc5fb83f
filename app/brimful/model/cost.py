"""Tokens and dollars, as every interface shows them."""

from msgspec import Struct

from brimful.formats import count, dollars

BUCKETS = ("input", "cache_read", "cache_write_5m", "cache_write_1h", "output")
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


class CostRow(Struct, frozen=True):
    key: str
    label: str
    usd: float | None  # of the priced requests; None where there are none
    requests: int
    tokens: Tokens
    unpriced_requests: int = 0


class Cost(Struct, frozen=True):
    usd: float | None
    requests: int
    tokens: Tokens
    unpriced_models: tuple[str, ...]
    rows: tuple[CostRow, ...]
    prices_dated: str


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
    idle: bool
