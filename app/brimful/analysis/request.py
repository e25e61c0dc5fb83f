"""One API call, read from the `usage` of its lines."""

from enum import IntEnum

from msgspec import Struct

from brimful.claude.records import Usage
from brimful.redact import shown

COMPACTION = "compaction"  # the agent of the calls that write summaries
_SERVED = ("message", "fallback_message")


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


def read_request(id: str, model: str, time: float | None, usage: Usage) -> Request | None:
    """None for all-zero usage: an error, a fork's preserved row, or a gateway that reports none."""
    plain = usage.input_tokens or 0
    read = usage.cache_read_input_tokens or 0
    write = usage.cache_creation_input_tokens or 0
    output = usage.output_tokens or 0
    context = plain + read + write
    if not context + output:
        return None
    hour = usage.cache_creation.ephemeral_1h_input_tokens or 0 if usage.cache_creation else 0
    hour = write if hour > write else hour
    details, tools = usage.output_tokens_details, usage.server_tool_use
    return Request(
        id, model, time, context, output, plain, read, write - hour, hour, output,
        details.thinking_tokens or 0 if details else 0,
        tools.web_search_requests or 0 if tools else 0,
        usage.speed == "fast",
        usage.inference_geo == "us",
    )  # fmt: skip


def take_iterations(request: Request, iterations: list[Usage]) -> list[Request]:
    """Correct a request whose top level is the sum of several, which no window ever held.

    Returns the iterations that are billed but left out of that sum.
    """
    served = [each for each in iterations if each.type in _SERVED]
    if served and (last := read_request("", "", None, served[-1])) and last.context:
        request.context, request.reply = last.context, last.reply
    fell_back = bool(iterations) and iterations[-1].type == "fallback_message"
    extras = []
    for number, each in enumerate(iterations):
        declined = fell_back and each.type == "message" and each.output_tokens
        if declined or each.type in ("advisor_message", "compaction"):
            model = shown(each.model) or request.model
            if extra := read_request(f"{request.id}:{number}", model, request.time, each):
                extra.extra, extra.claim, extra.agent = True, request.claim, request.agent
                extra.us_only = request.us_only
                extras.append(extra)
    return extras
