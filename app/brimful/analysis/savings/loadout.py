"""A shallow sink that notes what a session loads and uses, and passes over its conversation."""

import re
from functools import reduce

from brimful.analysis.savings.compacting import WATCHED
from brimful.analysis.savings.sizing import Size, Sizing, size_of
from brimful.model.catalog import Model, find_model, model_key
from brimful.model.events import Boundary, Facts, Row, Sink
from brimful.model.limit import Remark
from brimful.model.loadout import Key, Loadout, Output, Rereading, Stretch
from brimful.model.part import CHANGES, Action, Call, Kind, Part
from brimful.model.request import Request
from brimful.model.time import seconds
from brimful.redact import shown

LARGE = 8_000  # characters. No cap that is proposed is below this.
_SCHEMA_WRAPPING = 40  # characters of JSON around a tool's description and schema
_SKILL_FILE = "SKILL.md"  # in every client
_LISTED = {Kind.SKILL: "skill", Kind.AGENT: "agent", Kind.MCP_INSTRUCTIONS: "mcp_server"}


class _Listings:
    """What every request of a thread holds just now."""

    def __init__(self) -> None:
        self.listed: dict[Key, Size] = {}
        self.deferred: dict[str, tuple[str, Size]] = {}  # the server and size of each tool's name
        self.schemas: dict[Key, Size] = {}
        self.system: Size | None = None
        self.changed = False

    def sizes(self) -> dict[Key, Size]:
        sizes = self.listed | self.schemas
        for server, size in self.deferred.values():
            sizes["mcp_server", server] = size.plus(sizes.get(("mcp_server", server), Size()))
        return sizes

    def standing(self) -> Size | None:
        if not (self.system and self.schemas):
            return None
        return reduce(Size.plus, self.schemas.values(), self.system)


class _Rereads:
    """Watches for files that are read again soon after a compaction."""

    def __init__(self) -> None:
        self.found: Rereading | None = None
        self.calls: set[str | None] = set()
        self._files: set[str] = set()  # read in this cycle
        self._dropped: set[str] = set()  # read in the cycle before, and not yet again
        self._only: bool | None = None  # whether the latest request did nothing else

    def compacted(self, found: Rereading | None) -> None:
        self.found, self._dropped, self._files, self._only = found, self._files, set(), None

    def next_request(self) -> None:
        if self.found:
            self.found.requests += bool(self._only)
            if self.found.watched == WATCHED:
                self.found = None
            else:
                self.found.watched += 1
        self._only = None

    def called(self, call: Call) -> None:
        reads = call.action is Action.READ
        if again := reads and call.file in self._dropped:
            self._dropped.remove(call.file)
            self.calls.add(call.id)
        if reads:
            self._files.add(call.file)
        self._only = again and self._only is not False


class LoadoutSink(Sink):
    """One thread's sink. All of a session's threads add to the same `loadout`."""

    def __init__(self, loadout: Loadout, agent: str = "") -> None:
        self._loadout, self._agent = loadout, agent
        self._model: Model | None = None
        self._seen: set[str] = set()
        self._children: dict[str, LoadoutSink] = {}
        self._now, self._sizing, self._rereads = _Listings(), Sizing(), _Rereads()
        self._request = ""  # the latest one's key
        self._unsent: list[Row] = []  # since that request
        self._remark: Remark | None = None
        self._prompt = Size()
        self._hook_words: set[str] = set()  # of what hooks said before the first request
        self._awaited: dict[str | None, Action] = {}
        self._stretches: list[tuple[float, dict[Key, Size]]] = []
        self._outputs: list[tuple[float, Action, Size]] = []

    def has(self, id: str | None, time: str | None) -> bool:
        if id in self._seen:
            return True
        if id:
            self._seen.add(id)
        return False

    def describe(self, facts: Facts) -> None:
        self._model = find_model(facts.model)

    def remarked(self, remark: Remark, moved: bool) -> None:
        self._remark = remark

    def subagent(self, agent: str, call_id: str | None, ref: int) -> Sink:
        if agent not in self._children:
            self._children[agent] = LoadoutSink(self._loadout, agent)
        return self._children[agent]

    def _use(self, kind: str, name: str | None) -> None:
        if name := shown(name):
            self._loadout.used.add((kind, name))

    def _size(self, *parts: Part) -> Size:
        return size_of(parts, self._model)

    def _watch(self, row: Row) -> None:
        if self._sizing.watching:
            self._sizing.add(row.parts(), self._model)

    def prompt(self, row: Row) -> None:
        self._use("skill", row.command())
        self._watch(row)
        self._unsent.append(row)
        if not self._request:
            self._prompt = self._prompt.plus(self._size(*row.parts()))

    def injected(self, row: Row) -> None:
        self._watch(row)
        self._unsent.append(row)
        for part in row.parts():
            self._use("skill", part.command)
            if part.kind is Kind.HOOK and not self._request:
                self._hook_words.update(re.findall(r"[\w-]{4,}", part.text.lower()))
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
                self._now.deferred[tool] = server, Size(rate * (len(tool) + 1), len(tool) + 1)
        self._now.changed = True
        if not self._agent:
            self._loadout.searches_tools = True

    def _list(self, part: Part) -> None:
        key = _LISTED.get(part.kind, "memory"), shown(part.server or part.name) or ""
        self._now.changed = True
        if part.removed:
            self._now.listed.pop(key, None)
            self._now.deferred.pop(part.name, None)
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
                if ":" in name and name.rpartition(":")[2].lower() in self._hook_words:
                    self._use(kind, name)
        self._request, self._unsent = request.key, []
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
                self._awaited[call.id] = call.action

    def result(self, row: Row) -> None:
        self._watch(row)
        self._unsent.append(row)
        for part in row.parts() if self._awaited else ():
            if part.kind is Kind.TOOL_RESULT:
                action = self._awaited.pop(part.tool_use_id, None)
                if self._rereads.found and part.tool_use_id in self._rereads.calls:
                    self._rereads.found.tokens += self._sizing.tokens(self._size(part))
                if action and len(part.text) > LARGE and not part.error:
                    self._outputs.append((seconds(row.time) or 0, action, self._size(part)))

    def compacted(self, row: Row, boundary: Boundary) -> None:
        self._now.listed, self._now.deferred, self._now.changed = {}, {}, True
        self._rereads.compacted(found := None if boundary.copied or self._agent else Rereading())
        if found:
            self._loadout.rereadings.append(found)
            size = self._size(*(part for each in self._unsent for part in each.parts()))
            self._loadout.unsent[row.id or row.time or ""] = self._sizing.tokens(size)
        self._unsent = []

    def _stretch(self, since: float, sizes: dict[Key, Size]) -> Stretch:
        stretch = Stretch(since, {})
        for (kind, name), size in sizes.items():
            stretch.items.setdefault(kind, {})[name] = self._sizing.tokens(size)
            if kind == "skill":
                stretch.skill_characters += round(size.characters) + 1
                stretch.bare_skills += size.characters <= len(name) + 3
        return stretch

    def finished(self) -> None:
        """Call this at the end of the file, when all that corrects the estimates is known."""
        loadout, tokens = self._loadout, self._sizing.tokens
        for child in self._children.values():
            child.finished()
        loadout.stretches[self._agent] = [self._stretch(*each) for each in self._stretches]
        loadout.outputs[self._agent] = [
            Output(time, action, round(size.characters), tokens(size))
            for time, action, size in self._outputs
        ]
        if not self._agent:
            loadout.prompt_tokens = tokens(self._prompt)
