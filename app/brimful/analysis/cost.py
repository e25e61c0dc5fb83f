"""What a session has cost: by bucket, model and subagent, and what its cache misses wasted."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from brimful import formats
from brimful.analysis.models import display_name, model_key
from brimful.analysis.prices import BUCKETS, Prices
from brimful.analysis.request import Claim, Request
from brimful.redact import shown

_SMALLEST_MISS = 1_000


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


class Row(Struct, frozen=True):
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
    rows: tuple[Row, ...]
    prices_dated: str


class CacheMiss(Struct, frozen=True):
    request: int
    time: float | None
    tokens: int
    usd: float | None  # more than reading them would have cost
    cause: str
    idle: bool


def total_of(rows: Iterable[Row], unpriced: Iterable[str], prices: Prices) -> Cost:
    rows = tuple(rows)
    priced = [row.usd for row in rows if row.usd is not None]
    tokens = Tokens(*(sum(getattr(row.tokens, bucket) for row in rows) for bucket in BUCKETS))
    usd = sum(priced) if priced or not rows else None
    requests = sum(row.requests for row in rows)
    return Cost(usd, requests, tokens, tuple(sorted(set(unpriced))), rows, prices.date)


def dearest_first(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-(row.usd or 0), row.key))


class Bill:
    """The requests of all of a session's files, each once, with its price."""

    def __init__(self, prices: Prices) -> None:
        self.prices = prices
        self._lines: dict[str, tuple[Request, tuple[float, ...] | None]] = {}
        self._witnessed = False

    def add(self, requests: Iterable[Request]) -> None:
        for request in requests:
            self._witnessed = self._witnessed or request.claim == Claim.OWN
            if known := self._lines.get(request.id):
                owner = min(known[0], request, key=lambda each: each.claim)
                fuller = max(request, known[0], key=lambda each: each.output)
                request = replace(fuller, claim=owner.claim, agent=owner.agent)
            self._lines[request.id] = request, self.prices.split(request)

    def reprice(self, prices: Prices) -> None:
        self.prices = prices
        self._lines = {id: (each, prices.split(each)) for id, (each, _) in self._lines.items()}

    def own(self) -> list[tuple[Request, tuple[float, ...] | None]]:
        """Without the requests that a fork copied from the session that made them."""
        copies = (Claim.COPY, Claim.UNWITNESSED) if self._witnessed else (Claim.COPY,)
        return [line for line in self._lines.values() if line[0].claim not in copies]

    def rows(self, key: Callable[[Request], str], label: Callable[[str], str]) -> list[Row]:
        groups: dict[str, list[tuple[Request, tuple[float, ...] | None]]] = {}
        for line in self.own():
            groups.setdefault(key(line[0]), []).append(line)
        rows = []
        for name, lines in groups.items():
            splits = [split for _, split in lines if split]
            tokens = Tokens(*map(sum, zip(*(request.buckets for request, _ in lines), strict=True)))
            count = sum([not request.extra for request, _ in lines])
            usd = sum(map(sum, splits)) if splits else None
            rows.append(Row(name, label(name), usd, count, tokens, len(lines) - len(splits)))
        return dearest_first(rows)

    def cost(self) -> Cost:
        rows = self.rows(lambda request: model_key(request.model), model_label)
        unpriced = (shown(request.model) or "" for request, split in self.own() if split is None)
        return total_of(rows, unpriced, self.prices)

    def by_bucket(self) -> dict[str, float]:
        splits = [split for _, split in self.own() if split]
        return dict(
            zip((*BUCKETS, "web_search"), map(sum, zip(*splits, strict=True)), strict=False)
        )

    def over_time(self) -> tuple[tuple[float, float], ...]:
        """The time and price of each priced request."""
        return tuple(sorted([(r.time, sum(split)) for r, split in self.own() if r.time and split]))


@lru_cache(maxsize=256)
def model_label(key: str) -> str:
    name = display_name(f"claude-{key}")
    return shown(key) or "" if name.startswith("claude-") else name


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
    _, read, short, long, _ = prices.rates(request) or (None,) * len(BUCKETS)
    write = long if hour else short
    usd = None if write is None or read is None else tokens * (write - read)
    return CacheMiss(number, request.time, tokens, usd, cause, idle)
