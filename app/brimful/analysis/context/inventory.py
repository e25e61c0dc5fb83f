"""Every tool, MCP server, skill, plugin and agent of a thread, and whether it is loaded or used."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain

from brimful.analysis.context.evidence import Evidence
from brimful.model.extension import KINDS, Configured, Extension, ExtensionKind, Loading
from brimful.model.item import Item, ItemState
from brimful.model.part import Action, Kind
from brimful.redact import shown

_OF_ITEM: dict[Kind, ExtensionKind] = {
    Kind.SKILL: "skill",
    Kind.AGENT: "agent",
    Kind.MCP_INSTRUCTIONS: "mcp_server",
}


Key = tuple[ExtensionKind, str]


PluginOf = Callable[[str, Collection[str]], str | None]  # given a name, and the known plugins


class Inventory:
    """Takes in each item once, so that an append costs the same in a long session."""

    def __init__(self) -> None:
        self._seen = 0
        self._uses: Counter[Key] = Counter()
        self._loaded: Counter[Key] = Counter()
        self._items: dict[Key, list[int]] = {}
        self._keys: dict[int, Key] = {}
        self._servers: dict[str, str] = {}  # of each MCP tool
        self._has_schemas = False  # the transcript records the tools that are loaded

    def _tool_key(self, tool: str, server: str | None) -> Key:
        if server:
            self._servers[tool] = server
        return "mcp_tool" if server else "tool", tool

    def _file(self, key: Key, item: Item) -> None:
        self._items.setdefault(key, []).append(item.index)
        self._keys[item.index] = key

    def _take(self, evidence: Evidence) -> None:
        for item in evidence.items[self._seen :]:
            if item.kind is Kind.TOOL_CALL and item.tool:
                self._uses[self._tool_key(item.tool, item.server)] += 1
                if started := shown(evidence.calls.started.get(item.index)):
                    self._uses["skill" if item.action is Action.SKILL else "agent", started] += 1
            elif item.kind is Kind.TOOL_SCHEMA and item.tool:
                self._file(self._tool_key(item.tool, item.server), item)
                self._has_schemas |= item.action is Action.SHELL
            elif kind := _OF_ITEM.get(item.kind):
                name = item.server or item.name
                self._file((kind, name), item)
                if kind == "skill" and not item.listed:  # its text comes only by being used
                    self._loaded[kind, name] = 1
        self._seen = len(evidence.items)

    def extensions(
        self, evidence: Evidence, configured: Sequence[Configured], plugin_of: PluginOf
    ) -> tuple[Extension, ...]:
        self._take(evidence)
        typed: Counter[Key] = Counter(("skill", name) for name in evidence.thread.used_skills)
        notes, offered = evidence.outlined, evidence.calls.deferred
        outlined = {self._tool_key(t, notes.servers.get(t)): n for t, n in notes.calls.items()}
        uses = (self._uses + Counter(outlined)) | typed | self._loaded
        deferred = {self._tool_key(shown(t) or "", shown(server)) for t, server in offered.items()}
        withdrawn = {(_OF_ITEM.get(kind), name) for kind, name in evidence.calls.withdrawn}
        now = (evidence.items[index] for index in evidence.held)
        listed_now = {_OF_ITEM.get(item.kind) for item in now if item.listed}
        held_of: dict[Key, list[int]] = {}
        for index in filter(self._keys.__contains__, evidence.held):
            held_of.setdefault(self._keys[index], []).append(index)
        found: dict[Key, Extension] = {}
        for key in {*uses, *self._items, *deferred}:
            own = self._items.get(key, [])
            held = [] if key in withdrawn else held_of.get(key, [])
            items = [evidence.items[index] for index in held or own[-1:]]
            relisted = key[0] in listed_now or key in withdrawn
            state, source = _loading(items, bool(held), key in deferred)
            # Old clients do not record what they load again after a compaction.
            if uses[key] and (state is not Loading.NOT_LOADED or not relisted):
                state = Loading.USED
            tokens = sum(i.tokens for i in items if held) if own or key in deferred else None
            found[key] = Extension(
                *key,
                state=state,
                source=source,
                tokens=tokens,
                uses=uses[key],
                parent=self._servers.get(key[1]),
                items=tuple(held or own),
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
            {"mcp_server"} if deferred or self._has_schemas else set()
        )
        for each in configured:
            name = shown(each.name) or ""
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
        named = (plugin_of(name, ()) for kind, name in found if kind in ("skill", "agent"))
        plugins = dict.fromkeys(filter(None, named), "")
        plugins |= {
            shown(each.name) or "": each.place for each in configured if each.kind == "plugin"
        }
        parts: dict[str | None, list[Extension]] = {}
        for extension in found.values():
            parts.setdefault(plugin_of(extension.name, plugins), []).append(extension)
        for name, place in plugins.items():
            source = shown(place) or "its skills and agents"
            found["plugin", name] = _combine("plugin", name, parts.get(name, ()), source)
        order = list(KINDS)
        return tuple(
            sorted(found.values(), key=lambda e: (order.index(e.kind), -(e.tokens or 0), e.name))
        )


def _loading(items: list[Item], held: bool, deferred: bool) -> tuple[Loading, str]:
    """The state, and where it was learned. `items` are those `held`, or else the last one."""
    if held:
        source = "the request's tool schemas" if items[0].tool else "the listing sent to the model"
        return Loading.LOADED, source
    if deferred or (items and items[-1].tool and items[-1].state is ItemState.COMPACTED):
        return Loading.DEFERRED, "only its name is sent, until it is needed"
    if items:
        return Loading.NOT_LOADED, "it was loaded earlier in this session, and is no longer"
    return Loading.USED, "its calls"


def _combine(
    kind: ExtensionKind, name: str, members: Iterable[Extension], source: str
) -> Extension:
    members = list(members)
    states = {member.state for member in members}
    state = next((state for state in Loading if state in states), Loading.CONFIGURED)
    known = [member.tokens for member in members if member.tokens is not None]
    items = tuple(chain.from_iterable(member.items for member in members))
    uses = sum(member.uses for member in members)
    return Extension(
        kind, name, state, source, tokens=sum(known) if known else None, uses=uses, items=items
    )
