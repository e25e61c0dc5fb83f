"""Tokens and dollars, as every interface shows them."""

from msgspec import Struct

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


class CacheMiss(Struct, frozen=True):
    request: int
    time: float | None
    tokens: int
    usd: float | None  # more than reading them would have cost
    cause: str
    idle: bool
