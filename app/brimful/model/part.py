"""One piece of what the model is sent, such as a prompt, a tool call or an image."""

from enum import StrEnum
from typing import Any

from msgspec import Struct


class Kind(StrEnum):
    SYSTEM_PROMPT = "system_prompt"
    TOOL_SCHEMA = "tool_schema"
    MEMORY = "memory"
    SKILL = "skill"
    AGENT = "agent"
    MCP_INSTRUCTIONS = "mcp_instructions"
    PROMPT = "prompt"
    REPLY = "reply"
    THINKING = "thinking"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"
    IMAGE = "image"
    HOOK = "hook"
    INJECTED = "injected"
    SUMMARY = "summary"


class Part(Struct, gc=False):
    kind: Kind
    text: str = ""
    name: str = ""  # of a tool, file, skill, agent or attachment
    tool_use_id: str | None = None
    input: dict[str, Any] | None = None  # of a tool call
    image: str | None = None  # base64; a PDF too
    error: bool = False
    sent: bool = True
    listed: bool = False  # a name or a line in a listing, not the thing itself
    removed: bool = False  # taken off a listing
    loads: bool = False  # stands for a tool schema that is not in the transcript
