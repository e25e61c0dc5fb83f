"""One piece of evidence, and the categories that pieces add up to."""

from enum import StrEnum

from msgspec import Struct

from brimful import formats
from brimful.model.figure import Basis
from brimful.model.part import Action, Kind
from brimful.redact import preview, shown


class Category(StrEnum):
    """In the order in which they stack."""

    UNRECORDED = "unrecorded"
    SYSTEM_PROMPT = "system_prompt"
    BUILTIN_TOOLS = "builtin_tools"
    MCP_TOOLS = "mcp_tools"
    MEMORY_FILES = "memory_files"
    SKILLS = "skills"
    AGENTS = "agents"
    SUMMARIES = "summaries"
    INJECTED = "injected_context"
    PROMPTS = "prompts"
    REPLIES = "replies"
    THINKING = "thinking"
    TOOL_CALLS = "tool_calls"
    TOOL_RESULTS = "tool_results"
    IMAGES = "images"

    @property
    def label(self) -> str:
        special = {"builtin_tools": "Built-in tools", "mcp_tools": "MCP tools"}
        return special.get(self) or self.replace("_", " ").capitalize()


CATEGORIES = tuple(Category)
_CATEGORY = {
    Kind.SYSTEM_PROMPT: Category.SYSTEM_PROMPT,
    Kind.TOOL_SCHEMA: Category.BUILTIN_TOOLS,
    Kind.MEMORY: Category.MEMORY_FILES,
    Kind.SKILL: Category.SKILLS,
    Kind.AGENT: Category.AGENTS,
    Kind.MCP_INSTRUCTIONS: Category.MCP_TOOLS,
    Kind.PROMPT: Category.PROMPTS,
    Kind.REPLY: Category.REPLIES,
    Kind.THINKING: Category.THINKING,
    Kind.TOOL_CALL: Category.TOOL_CALLS,
    Kind.TOOL_RESULT: Category.TOOL_RESULTS,
    Kind.IMAGE: Category.IMAGES,
    Kind.HOOK: Category.INJECTED,
    Kind.INJECTED: Category.INJECTED,
    Kind.SUMMARY: Category.SUMMARIES,
}


def category_of(kind: Kind, server: str | None = None) -> Category:
    return Category.MCP_TOOLS if server and kind is Kind.TOOL_SCHEMA else _CATEGORY[kind]


class ItemState(StrEnum):
    IN_CONTEXT = "in_context"
    COMPACTED = "compacted"
    REWOUND = "rewound"
    NOT_SENT = "not_sent"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Item(Struct, frozen=True, kw_only=True, gc=False):
    """Fields named `raw_` are unredacted: compare them, and show only the properties."""

    index: int
    kind: Kind
    category: Category
    tokens: int
    basis: Basis
    state: ItemState
    reason: str  # why it is believed to be in that state
    first: int  # the number of the first request that holds it, from 0
    end: int | None  # and of the first that no longer does
    step: int  # the thread's position when it was written
    time: float | None
    offset: int  # its row's `ref`, which finds it in the transcript
    tool: str | None
    tool_use_id: str | None
    raw_name: str  # its file, command, skill, agent or attachment type
    raw_head: str
    digest: int
    is_file: bool = False  # whether the name is a file's path
    listed: bool = False  # a line in a listing, not the thing itself
    error: bool = False
    failed: bool = False  # an error that is neither a refusal nor a search that found nothing
    action: Action | None = None  # of the tool that it calls, answers or describes
    server: str | None = None  # the MCP server that it belongs to
    ranged: bool = False  # its call asked for only part of a file
    spilled: bool = False  # it is read from the file to which the client sent a long output
    raw_words: str = ""  # the start of a prompt, as the user typed it
    notice: bool = False  # injected text that the user saw too

    @property
    def preview(self) -> str:
        return preview(self.raw_head)

    @property
    def name(self) -> str:
        return shown(self.raw_name) or ""

    @property
    def file(self) -> str | None:
        return self.name if self.is_file else None

    @property
    def label(self) -> str:
        """A short title: "Read cart.py", "Bash pytest -q", "Skill release"."""
        name = formats.basename(self.name) if self.is_file else preview(self.name, 60)
        if self.kind is Kind.TOOL_SCHEMA:
            return f"{self.tool} schema"
        if self.kind is Kind.TOOL_CALL:
            return f"Call to {self.tool} {name}".strip()
        if self.tool:
            return f"{self.tool} {name}".strip()
        if self.kind in (Kind.SYSTEM_PROMPT, Kind.INJECTED) and name:
            return name if self.is_file else name.replace("_", " ").capitalize()
        kind = "MCP instructions" if self.kind is Kind.MCP_INSTRUCTIONS else self.kind.capitalize()
        return f"{kind.replace('_', ' ')} {name}{' (listing)' if self.listed else ''}".strip()

    @property
    def size(self) -> str:
        return formats.tokens(self.tokens, self.basis is not Basis.OBSERVED)

    def held_by(self, request: int) -> bool:
        return self.first <= request and (self.end is None or request < self.end)
