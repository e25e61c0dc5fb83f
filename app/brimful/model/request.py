"""One API call, read from the `usage` of its lines."""

from enum import IntEnum

from msgspec import Struct

COMPACTION = "compaction"  # the agent of the calls that write summaries


class Claim(IntEnum):
    """How good a file's claim is to have made a request. The lowest is credited with it."""

    OWN = 0
    UNWITNESSED = 1  # refers to an `api-request` record that its file lacks, as forks do
    SUBAGENT = 2
    NESTED = 3
    COPY = 4


class Request(Struct, array_like=True, gc=False):
    id: str
    model: str
    time: float | None
    context: int  # the input that the window held
    reply: int  # the output that joins it
    input: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int
    output: int
    thinking: int = 0
    searches: int = 0
    fast: bool = False
    us_only: bool = False
    final: bool = True  # otherwise the output is the placeholder of a stream's start
    claim: int = Claim.OWN
    agent: str = ""
    extra: bool = False  # billed within another request, as an advisor is
    previous: int = -1  # the thread's position before it
    growth: int | None = None  # since the request before it in its cycle

    @property
    def total(self) -> int:
        return self.context + self.reply

    @property
    def buckets(self) -> tuple[int, int, int, int, int]:
        return self.input, self.cache_read, self.cache_write_5m, self.cache_write_1h, self.output

    @property
    def cache_write(self) -> int:
        return self.cache_write_5m + self.cache_write_1h
