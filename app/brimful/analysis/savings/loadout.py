"""A shallow sink that notes what a session loads and uses, and passes over its conversation."""

import re

from brimful.analysis.context.estimator import estimate
from brimful.analysis.savings.compacting import WATCHED
from brimful.model.catalog import Model, find_model
from brimful.model.events import Boundary, Facts, Row, Sink
from brimful.model.loadout import Key, Loadout, Output, Rereading, Stretch
from brimful.model.part import Action, Kind, Part
from brimful.model.request import Request
from brimful.model.time import seconds
from brimful.redact import shown

LARGE = 4_000  # characters. No client has a cap below this.
_LISTED = {Kind.SKILL: "skill", Kind.AGENT: "agent", Kind.MCP_INSTRUCTIONS: "mcp_server"}
_SCALES = 0.6, 1.4  # an estimate further off than this means that the transcript lacks something


class LoadoutSink(Sink):
    """One thread's sink. All the threads of a session fill in the same `loadout`."""

    def __init__(self, loadout: Loadout, agent: str = "") -> None:
        self._loadout, self._agent = loadout, agent
        self._model: Model | None = None
        self._seen: set[str] = set()
        self._children: dict[str, LoadoutSink] = {}
        self._listed: dict[Key, float] = {}
        self._deferred: dict[str, tuple[str, float]] = {}  # the server and size of each name
        self._schemas: dict[Key, float] = {}
        self._skills: dict[str, int] = {}  # the length of each line of the listing
        self._system = 0.0
        self._changed = False
        self._opening: float | None = 0.0  # the estimate of the rows before the first request
        self._scale = 1.0
        self._hook_words: set[str] = set()  # of what hooks said before the first request
        self._request = ""
        self._files: set[str] = set()  # read in this cycle
        self._dropped: set[str] = set()  # read in the cycle before, and not yet again
        self._rereading: Rereading | None = None
        self._again: set[str | None] = set()  # the calls that read one of those
        self._only_rereads: bool | None = None  # of the latest request; None before its first call
        self._awaited: dict[str | None, Action] = {}

    def has(self, id: str | None, time: str | None) -> bool:
        if id in self._seen:
            return True
        if id:
            self._seen.add(id)
        return False

    def describe(self, facts: Facts) -> None:
        self._model = find_model(facts.model)

    def subagent(self, agent: str, call_id: str | None, ref: int) -> Sink:
        if agent not in self._children:
            self._children[agent] = LoadoutSink(self._loadout, agent)
        return self._children[agent]

    def _use(self, kind: str, name: str | None) -> None:
        if name := shown(name):
            self._loadout.used.add((kind, name))

    def prompt(self, row: Row) -> None:
        self._use("skill", row.command())
        if self._opening is not None:
            tokens = sum(estimate(part, self._model) for part in row.parts())
            self._opening += tokens
            if not self._agent:
                self._loadout.prompt_tokens += round(tokens)

    def injected(self, row: Row) -> None:
        for part in row.parts():
            if self._opening is not None:
                self._opening += estimate(part, self._model)
            self._use("skill", part.command)
            if part.kind is Kind.HOOK and self._opening is not None:
                self._hook_words.update(re.findall(r"[\w-]{4,}", part.text.lower()))
            elif part.deferred:
                self._defer(part)
            elif part.kind is Kind.SKILL and not (part.listed or part.removed):
                self._use("skill", part.name)  # its text comes only by being used
            elif part.kind in _LISTED or part.kind is Kind.MEMORY or part.removed:
                self._list(part)

    def _defer(self, part: Part) -> None:
        each_character = estimate(part, self._model) / max(1, len(part.text))
        for tool, server in (part.deferred or {}).items():
            if server := shown(server):
                self._deferred[tool] = server, each_character * (len(tool) + 1)
        self._changed = True
        if not self._agent:
            self._loadout.searches_tools = True

    def _list(self, part: Part) -> None:
        key = _LISTED.get(part.kind, "memory"), shown(part.server or part.name) or ""
        self._changed = True
        if part.removed:
            self._listed.pop(key, None)
            self._deferred.pop(part.name, None)
        else:
            self._listed[key] = estimate(part, self._model)
            if part.kind is Kind.SKILL:
                self._skills[key[1]] = len(part.text) + len("\n- ")

    def standing(self, row: Row, whole: bool) -> None:
        parts = row.parts()
        schemas = [part for part in parts if part.kind is Kind.TOOL_SCHEMA]
        if system := [part for part in parts if part.kind is Kind.SYSTEM_PROMPT]:
            self._system = sum(estimate(part, self._model) for part in system)
        if schemas:
            self._schemas, self._changed = {}, True
            for part in schemas:
                name = shown(part.name) or ""
                self._schemas["mcp_tool" if part.server else "tool", name] = estimate(
                    part, self._model
                )
                if server := shown(part.server):
                    self._loadout.servers[name] = server
            if not self._agent:
                self._loadout.searches_tools = any(p.action is Action.LOAD for p in schemas)

    def _begin_stretch(self, request: Request) -> None:
        sizes = self._listed | self._schemas
        for server, tokens in self._deferred.values():
            sizes["mcp_server", server] = sizes.get(("mcp_server", server), 0) + tokens
        items: dict[str, dict[str, int]] = {}
        for (kind, name), tokens in sizes.items():
            items.setdefault(kind, {})[name] = round(tokens * self._scale)
        bare = sum(length <= len(name) + 4 for name, length in self._skills.items())
        stretch = Stretch(request.time or 0, items, sum(self._skills.values()), bare)
        self._loadout.stretches.setdefault(self._agent, []).append(stretch)
        self._changed = False

    def _calibrate(self, request: Request, rows: float) -> None:
        """Where the first request is recorded whole, the API's count corrects the estimates."""
        if self._system and self._schemas:
            scale = request.context / (rows + self._system + sum(self._schemas.values()))
            if _SCALES[0] <= scale <= _SCALES[1]:
                self._scale = scale

    def _next_request(self, request: Request) -> None:
        self._request = request.key
        if self._opening is not None:
            self._calibrate(request, self._opening)
            self._opening = None
            # A plugin may put a skill to work through a hook, with no call to show for it.
            for name in self._skills:
                if ":" in name and name.rpartition(":")[2].lower() in self._hook_words:
                    self._use("skill", name)
        if self._changed:
            self._begin_stretch(request)
        if rereading := self._rereading:
            rereading.requests += bool(self._only_rereads)
            if rereading.watched == WATCHED:
                self._rereading, self._dropped = None, set()
            else:
                rereading.watched += 1
        self._only_rereads = None

    def reply(self, row: Row, request: Request | None) -> None:
        if request and request.context and request.key != self._request:
            self._next_request(request)
        if not (tools := row.tools()):
            return
        for tool, action, server in tools:
            self._use("mcp_tool" if server else "tool", tool)
            self._use("mcp_server", server)
            self._loadout.shell_calls += action is Action.SHELL
        for call in row.calls():
            again = call.action is Action.READ and call.file in self._dropped
            self._only_rereads = again and self._only_rereads is not False
            if call.action is Action.READ:
                self._files.add(call.file)
                self._dropped.discard(call.file)
            if again:
                self._again.add(call.id)
            if call.starts:
                self._use("skill" if call.action is Action.SKILL else "agent", call.starts)
            self._use("mcp_server", call.server)
            if call.server or call.action in (Action.READ, Action.SHELL):
                self._awaited[call.id] = call.action

    def result(self, row: Row) -> None:
        if not self._awaited:
            return
        for part in row.parts():
            if part.kind is not Kind.TOOL_RESULT:
                continue
            action = self._awaited.pop(part.tool_use_id, None)
            if self._rereading and part.tool_use_id in self._again:
                self._rereading.tokens += round(estimate(part, self._model) * self._scale)
            if action and len(part.text) > LARGE and not part.error:
                tokens = round(estimate(part, self._model) * self._scale)
                output = Output(seconds(row.time) or 0, action, len(part.text), tokens)
                self._loadout.outputs.setdefault(self._agent, []).append(output)

    def compacted(self, row: Row, boundary: Boundary) -> None:
        self._listed, self._deferred, self._skills, self._changed = {}, {}, {}, True
        self._dropped, self._files, self._only_rereads = self._files, set(), None
        self._rereading = None if boundary.copied or self._agent else Rereading()
        if self._rereading:
            self._loadout.rereadings.append(self._rereading)
