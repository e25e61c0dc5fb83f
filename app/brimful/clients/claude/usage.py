"""Reads requests from the `usage` of a response."""

from msgspec import Raw

from brimful.clients.claude.records import Usage
from brimful.clients.decoding import typed
from brimful.model.request import MissReason, Request
from brimful.redact import shown

_SERVED = ("message", "fallback_message")
MISS_REASONS = {
    "messages_changed": MissReason.MESSAGES,
    "system_changed": MissReason.SYSTEM,
    "tools_changed": MissReason.TOOLS,
    "model_changed": MissReason.MODEL,
    "previous_message_not_found": MissReason.NO_PREVIOUS,
    "unavailable": MissReason.UNDIAGNOSED,
}


def miss_reason(diagnostics: Raw) -> MissReason | None:
    """The count of tokens beside the reason is too rough to use."""
    match typed(diagnostics):
        case {"cache_miss_reason": {"type": str(reason)}}:
            return MISS_REASONS.get(reason, MissReason.UNDIAGNOSED)
    return None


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
        id=id,
        key=id,
        model=model,
        time=time,
        context=context,
        reply=output,
        input=plain,
        cache_read=read,
        cache_write_5m=write - hour,
        cache_write_1h=hour,
        output=output,
        thinking=details.thinking_tokens or 0 if details else 0,
        searches=tools.web_search_requests or 0 if tools else 0,
        fast=usage.speed == "fast",
        us_only=usage.inference_geo == "us",
    )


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
            if extra := read_request(f"{request.key}:{number}", model, request.time, each):
                extra.extra, extra.claim, extra.agent = True, request.claim, request.agent
                extra.us_only = request.us_only
                extras.append(extra)
    return extras
