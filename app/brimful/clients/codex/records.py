"""The lines of a rollout, for every client from 0.50 on.

Only the fields that Brimful uses are named. Large values stay `Raw` until someone asks for them.
"""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from brimful.clients.decoding import typed
from brimful.clients.jsonl import Lines

Count = Annotated[int, Meta(ge=0, le=10**9)] | None
NOTHING = Raw(b"")
_USED_RECORDS = {"session_meta", "turn_context", "token_usage_record", "compacted", "response_item"}
_USED_EVENTS = {"token_count", "task_started", "task_complete", "turn_aborted"}


class Usage(Struct, gc=False):
    """The input includes the cached tokens, and the output includes the reasoning."""

    input_tokens: Count = None
    cached_input_tokens: Count = None
    cache_write_input_tokens: Count = None
    output_tokens: Count = None
    reasoning_output_tokens: Count = None


class Totals(Struct, gc=False):
    """A running sum. It only serves to tell a repeated count from a new one."""

    total_tokens: Annotated[int, Meta(ge=0, le=10**15)] | None = None


class Info(Struct, gc=False):
    total_token_usage: Totals | None = None
    last_token_usage: Usage | None = None
    last_usage_includes_reasoning: bool | None = None
    model_context_window: Count = None


class ThreadSettings(Struct, gc=False):
    service_tier: str | None = None


class Completed(Struct, gc=False):
    """What the client shows about a finished step. The model is not sent this."""

    exit_code: int | None = None
    agent_thread_id: str | None = None
    agent_path: str | None = None


class Payload(Struct, frozen=True, gc=False):
    """The fields of every type of record and event. The commonest come first."""

    type: str | None = None
    info: Info | None = None
    rate_limits: Raw = NOTHING
    # Items of the conversation.
    name: str | None = None
    arguments: Raw = NOTHING
    call_id: str | None = None
    output: Raw = NOTHING
    role: str | None = None
    summary: Raw = NOTHING
    content: Raw = NOTHING
    encrypted_content: Raw = NOTHING
    input: Raw = NOTHING
    namespace: str | None = None
    action: Raw = NOTHING
    tools: Raw = NOTHING
    author: str | None = None
    internal_chat_message_metadata_passthrough: Raw = NOTHING
    # Turns and requests.
    turn_id: str | None = None
    thread_id: str | None = None
    response_id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    model_context_window: Count = None
    comp_hash: Raw = NOTHING
    thread_settings: ThreadSettings | None = None
    error: Raw = NOTHING
    num_turns: Count = None
    thread_name: str | None = None
    item: Completed | None = None
    agent_thread_id: str | None = None
    agent_path: str | None = None
    # A compaction.
    message: Raw = NOTHING
    replacement_history: Raw = NOTHING
    compaction_response_id: str | None = None


class Metadata(Struct, gc=False):
    fallback_token_limit_override: Count = None  # the most of a tool's output that is sent


class Record(Struct, gc=False):
    timestamp: str | None = None
    type: str | None = None
    payload: Payload | None = None
    metadata: Metadata | None = None


class _Kind(Struct):
    type: Any = None


class _Kinds(_Kind):
    payload: _Kind | None = None


def is_record(value: dict[str, Any]) -> bool:
    return "payload" in value and "timestamp" in value


def _is_unused(line: bytes) -> bool:
    kinds = typed(line, _Kinds)
    if not (kinds and isinstance(kinds.type, str)):
        return False
    if kinds.type == "event_msg":
        return bool(kinds.payload) and str(kinds.payload.type) not in _USED_EVENTS
    return kinds.type not in _USED_RECORDS


LINES = Lines(Record, is_record, _is_unused)
