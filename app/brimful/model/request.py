"""One API call, and the one rule for joining what several lines or files say about it."""

from collections.abc import Callable, Iterable
from enum import IntEnum, StrEnum
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

COMPACTION = "compaction"  # the agent of the calls that write summaries
SMALLEST_MISS = 1_000  # tokens: up to this many are written again in the normal course of things


class Claim(IntEnum):
    """How sure a file is that its session made a request. Lower is surer."""

    OWN = 0
    UNWITNESSED = 1  # the file has the response but no record of sending it, as forks do
    SUBAGENT = 2
    NESTED = 3  # a subagent's row, copied into its parent's file
    COPY = 4  # marked as coming from another session


class MissReason(StrEnum):
    """Why a request did not find in the cache what the one before had put there."""

    IDLE = "idle"
    MODEL = "model"
    SPEED = "speed"  # fast mode was switched
    TOOLS = "tools"
    SYSTEM = "system"
    SETUP = "setup"  # the tools or the system prompt
    MESSAGES = "messages"
    NO_PREVIOUS = "no_previous"  # the API had no earlier request to compare it with
    UNDIAGNOSED = "undiagnosed"  # the API looked, and could not tell
    UNRECORDED = "unrecorded"


class Request(Struct, array_like=True, kw_only=True, gc=False):
    """Its five buckets of tokens never overlap."""

    id: str  # the API's
    key: str  # the same wherever this request is recorded, and different for any other
    model: str
    time: float | None
    context: int  # the input that the window held
    reply: int  # the output that joins it
    input: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0
    output: int = 0
    thinking: int = 0
    searches: int = 0
    fast: bool = False
    flex: bool = False  # it ran on the slower, cheaper tier
    us_only: bool = False
    final: bool = True  # otherwise the output is the placeholder of a stream's start
    attempt: int = 0  # rises each time that another model takes over in mid-stream
    extra: bool = False  # billed within another request, as an advisor is
    # Who says that it made the request.
    guest: bool = False  # its root was only looked at with `--root`
    claim: int = Claim.OWN
    born: float = 0.0  # when that file began
    session: str = ""
    agent: str = ""
    # Its place in its thread.
    previous: int = -1  # the thread's position before it
    growth: int | None = None  # since the request before it in its cycle
    cached: int = 0  # what that request left in the cache
    miss_reason: MissReason | None = None  # where the API gave one

    @property
    def total(self) -> int:
        return self.context + self.reply

    @property
    def buckets(self) -> tuple[int, int, int, int, int]:
        return self.input, self.cache_read, self.cache_write_5m, self.cache_write_1h, self.output

    @property
    def cache_write(self) -> int:
        return self.cache_write_5m + self.cache_write_1h

    @property
    def writes_for_an_hour(self) -> bool:
        return self.cache_write_1h > self.cache_write_5m

    @property
    def missed(self) -> int:
        """The part of its cache write that the request before it had cached already."""
        tokens = min(self.cache_write, min(self.cached, self.context) - self.cache_read)
        return tokens if tokens > SMALLEST_MISS else 0


# Of the files that record a request, the lowest of these is credited with it. The user's own roots
# come first, then the surest file, and then the oldest. The ids only make the choice repeatable.
credit: Callable[[Request], tuple[bool, int, float, str, str]] = attrgetter(
    "guest", "claim", "born", "session", "agent"
)


def merge(a: Request, b: Request) -> Request:
    """Two records of one request as one. The result is the same in either order.

    Counts grow while a response streams, so the record with the largest is the one to believe.
    """
    later = (b.attempt, b.output, b.context) > (a.attempt, a.output, a.context)
    joined, other = (replace(b), a) if later else (replace(a), b)
    if other.time and not (joined.time and joined.time <= other.time):
        joined.time = other.time
    if other.cached > joined.cached:
        joined.cached = other.cached
    joined.final, joined.miss_reason = a.final or b.final, a.miss_reason or b.miss_reason
    if (owner := credit(other)) < credit(joined):
        joined.guest, joined.claim, joined.born, joined.session, joined.agent = owner
    return joined


class Billed(Struct, gc=False):
    """The requests that a file has recorded since they were last collected."""

    requests: dict[str, Request] = {}
    withdrawn: list[str] = []  # keys given earlier, of requests that now have another

    def add(self, requests: Iterable[Request]) -> None:
        for request in requests:
            known = self.requests.get(request.key)
            self.requests[request.key] = merge(known, request) if known else request

    def withdraw(self, key: str) -> None:
        self.requests.pop(key, None)
        self.withdrawn.append(key)
