"""Every tool, MCP server, skill, plugin and agent of a thread, and whether it is loaded or used."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from brimful.analysis.evidence import Evidence
from brimful.analysis.item import Item, Kind, State
from brimful.claude.extensions import Configured
from brimful.claude.tools import mcp_server
from brimful.redact import shown

ExtensionKind = Literal["tool", "mcp_server", "mcp_tool", "skill", "plugin", "agent"]
KINDS: dict[ExtensionKind, str] = {
    "tool": "Built-in tools",
    "mcp_server": "MCP servers",
    "mcp_tool": "MCP tools",
    "skill": "Skills",
    "plugin": "Plugins",
    "agent": "Agents",
}
_OF_ITEM: dict[Kind, ExtensionKind] = {
    Kind.SKILL: "skill",
    Kind.AGENT: "agent",
    Kind.MCP_INSTRUCTIONS: "mcp_server",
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


Key = tuple[ExtensionKind, str]


def _tool_key(tool: str) -> Key:
    return "mcp_tool" if mcp_server(tool) else "tool", tool


def _server_name(name: str) -> str:
    """As it stands in the names of the server's tools."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


class Inventory:
    """Takes in each item once, so that an append costs the same in a long session."""

    def __init__(self) -> None:
        self._seen = 0
        self._uses: Counter[Key] = Counter()
        self._items: dict[Key, list[int]] = {}

    def _take(self, evidence: Evidence) -> None:
        for item in evidence.items[self._seen :]:
            if item.kind is Kind.TOOL_CALL and item.tool:
                self._uses[_tool_key(item.tool)] += 1
                if started := shown(evidence.links.started.get(item.index)):
                    self._uses["skill" if item.tool == "Skill" else "agent", started] += 1
            elif item.kind is Kind.TOOL_SCHEMA and item.tool:
                self._items.setdefault(_tool_key(item.tool), []).append(item.index)
            elif kind := _OF_ITEM.get(item.kind):
                name = _server_name(item.name) if kind == "mcp_server" else item.name
                self._items.setdefault((kind, name), []).append(item.index)
        self._seen = len(evidence.items)

    def extensions(
        self, evidence: Evidence, configured: Sequence[Configured]
    ) -> tuple[Extension, ...]:
        self._take(evidence)
        typed: Counter[Key] = Counter(("skill", name) for name in evidence.thread.skills.used)
        skimmed = {_tool_key(tool): n for tool, n in evidence.links.skimmed_calls.items()}
        uses = (self._uses + Counter(skimmed)) | typed
        deferred = {_tool_key(shown(name) or "") for name in evidence.links.deferred}
        withdrawn = {(_OF_ITEM.get(kind), name) for kind, name in evidence.links.withdrawn}
        now = (evidence.items[index] for index in evidence.held)
        listed_now = {_OF_ITEM.get(item.kind) for item in now if item.listed}
        found: dict[Key, Extension] = {}
        for key in {*uses, *self._items, *deferred}:
            items = [evidence.items[index] for index in self._items.get(key, ())]
            held = [] if key in withdrawn else [item for item in items if item.end is None]
            found[key] = _describe(
                key,
                uses[key],
                items,
                held,
                key in deferred,
                key[0] in listed_now or key in withdrawn,
            )

        servers = {e.parent for e in found.values() if e.parent}
        for name in servers:
            members = [
                e
                for e in found.values()
                if e.parent == name or (e.kind, e.name) == ("mcp_server", name)
            ]
            found["mcp_server", name] = _combine("mcp_server", name, members, "its tools")
        recorded = {kind for kind, _ in self._items} | (
            {"mcp_server"} if deferred or ("tool", "Bash") in self._items else set()
        )
        for each in configured:
            name = shown(_server_name(each.name) if each.kind == "mcp_server" else each.name) or ""
            if (
                each.kind != "plugin"
                and (each.kind, name) not in found
                and (each.kind, each.alias) not in found
            ):
                missing = each.kind in recorded and not each.on_request
                state = Loading.NOT_LOADED if missing else Loading.CONFIGURED
                found[each.kind, name] = Extension(
                    each.kind, name, state, shown(each.place) or "", 0 if missing else None, 0
                )
        plugins = {
            name.partition(":")[0]: ""
            for kind, name in found
            if kind in ("skill", "agent") and ":" in name
        }
        plugins |= {
            shown(each.name) or "": each.place for each in configured if each.kind == "plugin"
        }
        for name, place in plugins.items():
            prefixes = (f"{name}:", f"plugin_{name}_")
            members = [e for e in found.values() if e.name.startswith(prefixes)]
            found["plugin", name] = _combine(
                "plugin", name, members, shown(place) or "its skills and agents"
            )
        order = list(KINDS)
        return tuple(
            sorted(found.values(), key=lambda e: (order.index(e.kind), -(e.tokens or 0), e.name))
        )


def _describe(
    key: Key, uses: int, items: list[Item], held: list[Item], deferred: bool, relisted: bool
) -> Extension:
    tokens = sum(item.tokens for item in held) if items or deferred else None
    if held:
        state = Loading.LOADED
        source = "the request's tool schemas" if held[0].tool else "the listing sent to the model"
    elif deferred or (items and items[-1].tool and items[-1].state is State.COMPACTED):
        state, source = Loading.DEFERRED, "only its name is sent, until it is needed"
    elif items:
        state, source = (
            Loading.NOT_LOADED,
            "it was loaded earlier in this session, and is no longer",
        )
    else:
        state, source = Loading.USED, "its calls"
    # Old clients do not record what they load again after a compaction.
    if uses and (state is not Loading.NOT_LOADED or not relisted):
        state = Loading.USED
    indexes = tuple(item.index for item in held or items)
    return Extension(*key, state, source, tokens, uses, mcp_server(key[1]), indexes)


def _combine(
    kind: ExtensionKind, name: str, members: Iterable[Extension], source: str
) -> Extension:
    members = list(members)
    states = {member.state for member in members}
    state = next((state for state in Loading if state in states), Loading.CONFIGURED)
    known = [member.tokens for member in members if member.tokens is not None]
    items = tuple(index for member in members for index in member.items)
    uses = sum(member.uses for member in members)
    return Extension(kind, name, state, source, sum(known) if known else None, uses, None, items)
