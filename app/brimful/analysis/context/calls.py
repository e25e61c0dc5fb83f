"""What ties a thread's items together: calls and their results, and what is on offer."""

from msgspec import Struct

from brimful.model.part import Action, Call, Kind, Part
from brimful.redact import head, shown


class Identity(Struct, frozen=True, gc=False):
    """What an item is about. A result has the identity of its call."""

    name: str = ""
    is_file: bool = False
    tool: str | None = None
    action: Action | None = None
    server: str | None = None
    only_looks: bool = False
    ranged: bool = False
    spilled: bool = False


_NAMELESS = Identity()


class Calls:
    def __init__(self) -> None:
        self.prompts: list[int] = []
        self.deferred: dict[str, str | None] = {}  # tools offered by name alone, and their servers
        self.withdrawn: set[tuple[Kind, str]] = set()
        self.started: dict[int, str] = {}  # the skill or agent type that each call started
        self.described: dict[str | None, str] = {}  # and the id of each such call, by its subject
        self.by_id: dict[str | None, tuple[int, Identity]] = {}
        self.handed_back: dict[str | None, int] = {}  # by the call's id, or a background task's
        self._full_names: dict[str, str] = {}
        self._spills: dict[str, str] = {}  # what each file of long output came from

    def _name_in_full(self, invoked: str) -> None:
        """A plugin's skill is invoked as `plugin:skill`, but its text names only its folder."""
        self._full_names[invoked.rpartition(":")[2]] = invoked

    def _called(self, call: Call, index: int) -> Identity:
        name, tool, server = head(call.subject), shown(call.tool), shown(call.server)
        if call.spill:  # its temporary name would tell the user nothing
            name = f"output of {self._spills.get(call.spill, 'an earlier call')}"
        identity = Identity(
            name=name,
            is_file=bool(call.file) and not call.spill,
            tool=tool,
            action=call.action,
            server=server,
            only_looks=call.only_looks,
            ranged=call.ranged,
            spilled=bool(call.spill),
        )
        self.by_id[call.id or ""] = index, identity
        if call.starts:
            self.started[index] = call.starts
            self._name_in_full(call.starts)
            self.described[name] = call.id or ""
        return identity

    def identify(self, part: Part, index: int) -> Identity:
        """Take note of the part that becomes item `index`."""
        if part.call:
            return self._called(part.call, index)
        kind, name = part.kind, part.name
        if part.tool_use_id in self.by_id and not name:
            identity = self.by_id[part.tool_use_id][1]
            if part.spill:
                self._spills.setdefault(part.spill, identity.name or identity.tool or "a call")
            if identity.action is Action.DELEGATE:
                self.handed_back.setdefault(part.tool_use_id, index)
            return identity
        if part.finished:
            self.handed_back[part.finished] = index
            return Identity("background task's result")
        if kind is Kind.PROMPT:
            self.prompts.append(index)
            self._name_in_full(part.command or "")
        if not name:
            return _NAMELESS
        if part.listed:
            self.withdrawn.discard((kind, name))
        elif kind is Kind.SKILL:
            name = self._full_names.get(name, name)
        elif part.deferred:
            self.deferred |= part.deferred
        is_path = kind is Kind.MEMORY or (kind is Kind.INJECTED and ("/" in name or "\\" in name))
        tool = shown(name) if kind is Kind.TOOL_SCHEMA else None
        return Identity(name, is_path, tool, part.action, shown(part.server))

    def withdraw(self, part: Part) -> None:
        self.withdrawn.add((part.kind, part.name))
        self.deferred.pop(part.name, None)
