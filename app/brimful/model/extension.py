"""Tools, MCP servers, skills, plugins and agents: what extends a client."""

from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct


class Configured(Struct, frozen=True):
    kind: Literal["skill", "agent", "plugin", "mcp_server"]
    name: str
    place: str
    alias: str = ""  # another name that the client may list it under
    on_request: bool = False  # a skill that only the user can start, and so is never listed


ExtensionKind = Literal["tool", "mcp_server", "mcp_tool", "skill", "plugin", "agent"]
KINDS: dict[ExtensionKind, str] = {
    "tool": "Built-in tools",
    "mcp_server": "MCP servers",
    "mcp_tool": "MCP tools",
    "skill": "Skills",
    "plugin": "Plugins",
    "agent": "Agents",
}


class Loading(StrEnum):
    USED = "used"
    LOADED = "loaded"
    DEFERRED = "deferred"
    NOT_LOADED = "not_loaded"
    CONFIGURED = "configured"  # and this client does not record whether it loaded

    @property
    def label(self) -> str:
        return "Configured, not loaded" if self is Loading.NOT_LOADED else self.capitalize()


class Extension(Struct, frozen=True):
    kind: ExtensionKind
    name: str
    state: Loading
    source: str  # where that was learned
    tokens: int | None  # in context now; None where the client did not record it
    uses: int
    parent: str | None = None  # the server of an MCP tool
    items: tuple[int, ...] = ()


class Extensions(Protocol):
    """What a client's settings say about its extensions."""

    def configured(self, root: Path | None, cwd: str | None) -> list[Configured]: ...

    def plugin_of(self, name: str, plugins: Collection[str]) -> str | None:
        """The plugin that an extension of this name comes from, given those that are known."""
