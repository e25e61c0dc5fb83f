"""What ties a thread's items together: calls and their results, tasks, and what is on offer."""

from brimful.analysis.context.tasks import Tasks
from brimful.analysis.meter.skills import command_name
from brimful.clients.claude import content, tools
from brimful.model.part import Kind, Part
from brimful.redact import head, shown

# An item's tool, its name, and whether that is a file's path.
Identity = tuple[str | None, str, bool]


class Calls:
    def __init__(self) -> None:
        self.tasks = Tasks()
        self.skimmed_calls: dict[str, int] = {}
        self.prompts: list[int] = []
        self.deferred: set[str] = set()
        self.withdrawn: set[tuple[Kind, str]] = set()
        self.started: dict[int, str] = {}  # the skill or agent type that each call started
        self.described: dict[str | None, str] = {}  # and the id of each such call, by its subject
        self.calls: dict[str | None, tuple[int, Identity]] = {}
        self.handed_back: dict[str | None, int] = {}  # by the call's id, or a background task's
        self._full_names: dict[str, str] = {}

    def _name_in_full(self, invoked: str) -> None:
        """A plugin's skill is invoked as `plugin:skill`, but its text names only its folder."""
        self._full_names[invoked.rpartition(":")[2]] = invoked

    def identify(self, part: Part, index: int) -> Identity:
        """Take note of the part that becomes item `index`."""
        if (arguments := part.input) is not None:
            file = tools.file_path(arguments)
            identity = shown(part.name), head(file or tools.subject(arguments)), bool(file)
            self.calls[part.tool_use_id or ""] = index, identity
            if part.name in tools.TASKS:
                self.tasks.called(part)
            elif started := tools.extension(part.name, arguments):
                self.started[index] = started
                self._name_in_full(started)
                self.described[identity[1]] = part.tool_use_id or ""
            return identity
        kind, name = part.kind, part.name
        if part.tool_use_id in self.calls and not name:
            identity = self.calls[part.tool_use_id][1]
            if identity[0] in tools.TASKS:
                self.tasks.answered(part)
            elif identity[0] in tools.AGENTS:
                self.handed_back.setdefault(part.tool_use_id, index)
            return identity
        if kind is Kind.PROMPT:
            self.prompts.append(index)
            self._name_in_full(command_name(part.text) or "")
        elif kind is Kind.SKILL and not part.listed:
            name = self._full_names.get(name, name)
        if not name:
            if task := content.finished_task(part.text):
                self.handed_back[task] = index
                return None, "background task's result", False
            return None, "", False
        if part.listed:
            self.withdrawn.discard((kind, name))
        elif name == content.DEFERRED_TOOLS:
            self.deferred.update(part.text.split())
        is_path = kind is Kind.MEMORY or (kind is Kind.INJECTED and ("/" in name or "\\" in name))
        return shown(name) if kind is Kind.TOOL_SCHEMA else None, name, is_path

    def withdraw(self, part: Part) -> None:
        self.withdrawn.add((part.kind, part.name))
        self.deferred.discard(part.name)
