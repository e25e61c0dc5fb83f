"""A shallow sink that notes what a session loads and uses, and passes over its conversation."""

import re
from typing import Any

from msgspec import Struct, field

from brimful.analysis.checksum import checksum
from brimful.analysis.savings.sizing import Size, Sizing, size_of
from brimful.analysis.savings.watching import Listings, Rereads
from brimful.model.catalog import find_model, model_key
from brimful.model.events import Boundary, Facts, Row, Sink
from brimful.model.limit import Remark
from brimful.model.loadout import Key, Loadout, Output, Rereading, Stretch
from brimful.model.part import CHANGES, Action, Call, Kind, Part
from brimful.model.request import Request
from brimful.model.time import seconds
from brimful.redact import shown

LARGE = 8_000  # characters. No cap that is proposed is below this.
_NOTHING = Size()
_SCHEMA_WRAPPING = 40  # characters of JSON around a tool's description and schema
_SKILL_FILE = "SKILL.md"  # in every client
_LISTED = {Kind.SKILL: "skill", Kind.AGENT: "agent", Kind.MCP_INSTRUCTIONS: "mcp_server"}


class LoadoutSink(Struct, Sink):
    """One thread's sink. It is its own checkpoint."""

    _agent: str = ""
    _loadout: Loadout = field(default_factory=Loadout)
    _model: str | None = None
    _seen: set[str] = set()
    _children: dict[str, "LoadoutSink"] = {}
    _now: Listings = field(default_factory=Listings)
    _sizing: Sizing = field(default_factory=Sizing)
    _rereads: Rereads = field(default_factory=Rereads)
    _request: str = ""  # the latest one's key
    _unsent: Size = Size()  # what has come since that request, apart from `_rows`
    _rows: list[Any] = []  # the rest of it, which is decoded only if it comes to matter
    _remark: Remark | None = None
    _prompt: Size = Size()
    _hook_words: set[int] = set()  # of what hooks said before the first request
    _awaited: dict[str, Action] = {}
    _stretches: list[tuple[float, dict[Key, Size]]] = []
    _outputs: list[tuple[float, Action, Size]] = []

    def has(self, id: str | None, time: str | None) -> bool:
        if id in self._seen:
            return True
        if id:
            self._seen.add(id)
        return False

    def describe(self, facts: Facts) -> None:
        self._model = facts.model

    def remarked(self, remark: Remark, moved: bool) -> None:
        self._remark = remark

    def subagent(self, agent: str, call_id: str | None, ref: int) -> Sink:
        if agent not in self._children:
            self._children[agent] = LoadoutSink(agent)
        return self._children[agent]

    def _use(self, kind: str, name: str | None) -> None:
        if name := shown(name):
            self._loadout.used.add((kind, name))

    def _size(self, *parts: Part) -> Size:
        return size_of(parts, find_model(self._model))

    def _watch(self, row: Row) -> None:
        if self._sizing.watching:
            self._sizing.add(row.parts(), find_model(self._model))

    def prompt(self, row: Row) -> None:
        self._use("skill", row.command())
        self._watch(row)
        self._rows.append(row)
        if not self._request:
            self._prompt = self._prompt.plus(self._size(*row.parts()))

    def injected(self, row: Row) -> None:
        self._watch(row)
        self._rows.append(row)
        for part in row.parts():
            self._use("skill", part.command)
            if part.kind is Kind.HOOK and not self._request:
                self._hook_words.update(map(checksum, re.findall(r"[\w-]{4,}", part.text.lower())))
            elif part.deferred:
                self._defer(part)
            elif part.kind is Kind.SKILL and not (part.listed or part.removed):
                self._use("skill", part.name)  # its text comes only by being used
            elif part.kind in _LISTED or part.kind is Kind.MEMORY or part.removed:
                self._list(part)

    def _defer(self, part: Part) -> None:
        rate = self._size(part).estimate / max(1, len(part.text))
        for tool, server in (part.deferred or {}).items():
            if server := shown(server):
                self._now.deferred[shown(tool) or ""] = (
                    server,
                    Size(rate * (len(tool) + 1), len(tool) + 1),
                )
        self._now.changed = True
        if not self._agent:
            self._loadout.searches_tools = True

    def _list(self, part: Part) -> None:
        key = _LISTED.get(part.kind, "memory"), shown(part.server or part.name) or ""
        self._now.changed = True
        if part.removed:
            self._now.listed.pop(key, None)
            self._now.deferred.pop(shown(part.name) or "", None)
        else:
            self._now.listed[key] = self._size(part)

    def standing(self, row: Row, whole: bool) -> None:
        parts, now = row.parts(), self._now
        if system := [part for part in parts if part.kind is Kind.SYSTEM_PROMPT]:
            now.system = self._size(*system)
        if schemas := [part for part in parts if part.kind is Kind.TOOL_SCHEMA]:
            now.schemas, now.changed = {}, True
            for part in schemas:
                size = self._size(part).plus(Size(0, len(part.name) + _SCHEMA_WRAPPING))
                now.schemas["mcp_tool" if part.server else "tool", shown(part.name) or ""] = size
            if not self._agent:
                self._loadout.searches_tools = any(p.action is Action.LOAD for p in schemas)

    def _next_request(self, request: Request) -> None:
        if not self._request:
            # A plugin may put a skill to work through a hook, with no call to show for it.
            for kind, name in self._now.listed:
                if ":" in name and checksum(name.rpartition(":")[2].lower()) in self._hook_words:
                    self._use(kind, name)
        self._request, self._unsent, self._rows = request.key, _NOTHING, []
        if self._remark and not self._agent:
            self._loadout.remarks[model_key(request.model)] = self._remark
        if self._sizing.watching:
            self._sizing.count(request, self._now.standing())
        if self._now.changed:
            self._stretches.append((request.time or 0, self._now.sizes()))
            self._now.changed = False
        self._rereads.next_request()

    def _use_indirectly(self, call: Call) -> None:
        """A skill is also used by reading its file, and a server by asking for its resources."""
        if _SKILL_FILE in call.subject:
            for folder in re.findall(rf"([\w.-]{{1,100}})[/\\]+{_SKILL_FILE}", call.subject):
                self._use("skill", folder)
        if call.action is Action.OTHER and not call.server:
            servers = {name for kind, name in self._now.sizes() if kind == "mcp_server"}
            for value in call.arguments.values():
                if (
                    isinstance(value, str)
                    and (name := re.sub(r"[^\w-]", "_", value[:200])) in servers
                ):
                    self._use("mcp_server", name)

    def reply(self, row: Row, request: Request | None) -> None:
        if request and request.context and request.key != self._request:
            self._next_request(request)
        self._watch(row)
        tools = row.tools()
        for tool, _, server in tools:
            self._use("mcp_tool" if server else "tool", tool)
            self._use("mcp_server", server)
        if not self._rereads.found and all(action in CHANGES for _, action, _ in tools):
            return  # an edit is slow to decode, and tells nothing more
        for call in row.calls():
            self._use("skill" if call.action is Action.SKILL else "agent", call.starts)
            self._use_indirectly(call)
            self._loadout.shell_calls += call.action is Action.SHELL
            self._rereads.called(call)
            if call.server or call.action in (Action.READ, Action.SHELL):
                self._awaited[call.id or ""] = call.action

    def result(self, row: Row) -> None:
        self._watch(row)
        self._rows.append(row)
        for part in row.parts() if self._awaited else ():
            if part.kind is Kind.TOOL_RESULT:
                action = self._awaited.pop(part.tool_use_id or "", None)
                if self._rereads.found and part.tool_use_id in self._rereads.calls:
                    self._rereads.found.tokens += self._sizing.tokens(self._size(part))
                if action and len(part.text) > LARGE and not part.error:
                    self._outputs.append((seconds(row.time) or 0, action, self._size(part)))

    def compacted(self, row: Row, boundary: Boundary) -> None:
        self._now.listed, self._now.deferred, self._now.changed = {}, {}, True
        self._rereads.compacted(found := None if boundary.copied or self._agent else Rereading())
        if found:
            self._loadout.rereadings.append(found)
            self._size_rows()
            self._loadout.unsent[row.id or row.time or ""] = self._sizing.tokens(self._unsent)
        self._unsent, self._rows = _NOTHING, []

    def _stretch(self, since: float, sizes: dict[Key, Size]) -> Stretch:
        stretch = Stretch(since, {})
        for (kind, name), size in sizes.items():
            stretch.items.setdefault(kind, {})[name] = self._sizing.tokens(size)
            if kind == "skill":
                stretch.skill_characters += round(size.characters) + 1
                stretch.bare_skills += size.characters <= len(name) + 3
        return stretch

    def _size_rows(self) -> None:
        parts = (part for row in self._rows for part in row.parts())
        self._unsent, self._rows = self._unsent.plus(self._size(*parts)), []

    def make_storable(self) -> None:
        """Call this before a checkpoint, which must hold no conversation."""
        for sink in self, *self._children.values():
            sink._size_rows()

    def resumed(self) -> "LoadoutSink":
        """Decoding has made two objects of the one that is being watched."""
        if self._rereads.found:
            self._rereads.found = self._loadout.rereadings[-1]
        return self

    def add_to(self, loadout: Loadout) -> None:
        """Call this at the end of the file, when all that corrects the estimates is known."""
        own, tokens = self._loadout, self._sizing.tokens
        for child in self._children.values():
            child.add_to(loadout)
        loadout.used |= own.used
        loadout.shell_calls += own.shell_calls
        loadout.stretches[self._agent] = [self._stretch(*each) for each in self._stretches]
        loadout.outputs[self._agent] = [
            Output(time, action, round(size.characters), tokens(size))
            for time, action, size in self._outputs
        ]
        if not self._agent:
            loadout.prompt_tokens, loadout.searches_tools = tokens(self._prompt), own.searches_tools
            loadout.rereadings += own.rereadings
            loadout.unsent |= own.unsent
            loadout.remarks |= own.remarks
