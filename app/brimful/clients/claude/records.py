"""The lines of a transcript, for every client from 1.0 on.

Only the fields that Brimful uses are named. Large values stay `Raw` until someone asks for them.
"""

import re
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from brimful.clients.decoding import typed
from brimful.clients.jsonl import Lines

Count = Annotated[int, Meta(ge=0, le=10**9)] | None
NOTHING = Raw(b"")
SYNTHETIC = "<synthetic>"  # the model of a reply that the client made up, such as for an error
ROWS = frozenset({"user", "assistant", "attachment", "system"})
_USED = ROWS | {"progress", "api-request", "api-request-shape"}
# Only a whole record has one of these. The rows and blocks nested in a record have none.
_ENVELOPE = frozenset({"sessionId", "parentUuid", "leafUuid", "shapeHash"})


class CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: Count = None
    ephemeral_5m_input_tokens: Count = None


class OutputDetails(Struct, gc=False):
    thinking_tokens: Count = None


class ServerTools(Struct, gc=False):
    web_search_requests: Count = None


class Usage(Struct, gc=False):
    input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    cache_read_input_tokens: Count = None
    output_tokens: Count = None
    cache_creation: CacheWrites | None = None
    output_tokens_details: OutputDetails | None = None
    server_tool_use: ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None
    iterations: list[Raw] | None = None  # nearly always one, which repeats the fields above
    type: str | None = None  # of an iteration
    model: str | None = None  # of an iteration


class Block(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    name: str | None = None
    tool_use_id: str | None = None
    is_error: Any = None
    text: Raw = NOTHING
    thinking: Raw = NOTHING
    input: Raw = NOTHING
    content: Raw = NOTHING
    source: Raw = NOTHING


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None
    content: str | list[Block] | None = None
    diagnostics: Raw = NOTHING


class Preserved(Struct, rename="camel", gc=False):
    uuids: list[str] | None = None
    head_uuid: str | None = None
    tail_uuid: str | None = None


class CompactMetadata(Struct, rename="camel", gc=False):
    trigger: str | None = None
    pre_tokens: Count = None
    post_tokens: Count = None
    preserved_messages: Preserved | None = None
    preserved_segment: Preserved | None = None


class Progress(Struct, rename="camel", gc=False):
    """Clients up to 2.1.84 copy a subagent's rows into its parent's file."""

    agent_id: str | None = None
    message: "Record | str | None" = None


class ToolUse(Struct, rename="camel", gc=False):
    """The client's own copy of a tool's result, which the model is not sent."""

    resolved_model: Any = None  # of a subagent


class Record(Struct, rename="camel", gc=False):
    """The commonest fields stand in the order that clients write them, which decodes quickest."""

    parent_uuid: str | None = ""  # None is a root, and nothing is a row that does not say
    is_sidechain: bool | None = None
    cwd: str | None = None
    session_id: str | None = None
    version: str | None = None
    git_branch: str | None = None
    agent_id: str | None = None
    type: str | None = None
    data: Progress | None = None
    message: Message | None = None
    parent_tool_use_id: str | None = msgspec.field(default=None, name="parentToolUseID")
    uuid: str | None = None
    timestamp: str | None = None
    tool_use_result: ToolUse | list[Raw] | str | float | bool | None = None
    request_id: str | None = None
    subtype: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    requested_model: str | None = None
    request_ref: str | None = None
    source_tool_use_id: str | None = msgspec.field(default=None, name="sourceToolUseID")
    origin: Raw = NOTHING
    forked_from: Raw = NOTHING
    attachment: Raw = NOTHING
    rendered: Raw = NOTHING
    content: Raw = NOTHING
    tag: str | None = None
    context_usage: Raw = NOTHING
    compact_metadata: CompactMetadata | None = None
    microcompact_metadata: Raw = NOTHING
    id: str | None = None
    shape_hash: str | None = None
    shape: Raw = NOTHING
    params: Raw = NOTHING
    model_usage: Raw = NOTHING
    custom_title: str | None = None
    ai_title: str | None = None
    summary: str | None = None


class _Kind(Struct):
    type: Any = None


def _is_unused(line: bytes) -> bool:
    kind = typed(line, _Kind)
    return kind is not None and isinstance(kind.type, str) and kind.type not in _USED


def is_record(value: dict[str, Any]) -> bool:
    return "type" in value and not _ENVELOPE.isdisjoint(value)


LINES = Lines(Record, is_record, _is_unused)


def iterations(usage: Usage) -> list[Usage]:
    return [each for raw in usage.iterations or () if (each := typed(raw, Usage))]


@lru_cache(maxsize=64)
def version(text: str | None) -> tuple[int, ...]:
    """A client version that can be compared. An unknown one is empty."""
    return tuple(int(number) for number in re.findall(r"[0-9]{1,9}", text or "")[:3])
