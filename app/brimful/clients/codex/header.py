"""The first line of a rollout, which says whose it is and what it continues."""

from contextlib import suppress
from typing import Any

from msgspec import Raw, Struct

from brimful.clients.codex.records import NOTHING, is_record
from brimful.clients.decoding import typed
from brimful.clients.files import open_start
from brimful.clients.jsonl import Lines

_LONGEST = 4_000_000  # bytes
_BLANK_LINES = 4  # that may come first


class Base(Struct, frozen=True):
    """The start of another rollout, which is this thread's history and is not copied."""

    thread_id: str = ""
    end_ordinal_exclusive: int = 0
    end_byte_offset: int = 0


class Git(Struct):
    branch: str | None = None


class _Text(Struct):
    text: str = ""


class Header(Struct):
    id: str = ""
    session_id: str | None = None  # the main thread's id
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    originator: str | None = None
    cli_version: str | None = None
    source: Any = None
    agent_role: str | None = None
    agent_path: str | None = None
    base_instructions: Raw = NOTHING
    history_base: Base | None = None
    git: Git | None = None
    ordinal: int = 0  # of this line, among all of the thread's

    def _spawned(self, field: str) -> Any:
        value = self.source
        for key in "subagent", "thread_spawn", field:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    @property
    def parent(self) -> str | None:
        """The thread that started this one, if it is a subagent."""
        named = self._spawned("parent_thread_id")
        return self.parent_thread_id or (named if isinstance(named, str) else None)

    @property
    def is_nested(self) -> bool:
        """Whether its parent is a subagent too."""
        return self._spawned("depth") not in (None, 1)

    @property
    def role(self) -> str | None:
        """A subagent's type, such as "explorer" or "review"."""
        kind = self.source.get("subagent") if isinstance(self.source, dict) else None
        return self.agent_role or (kind if isinstance(kind, str) else None)

    @property
    def instructions(self) -> str:
        found = typed(self.base_instructions, _Text)
        return found.text if found else ""


class _Line(Struct):
    type: str = ""
    ordinal: int = 0
    payload: Header | None = None


_LINES = Lines(_Line, is_record, lambda _: False)


def read(path: str) -> Header | None:
    """None where the line is missing, damaged or not yet whole."""
    with suppress(OSError), open_start(path) as stream:
        lines = (stream.readline(_LONGEST) for _ in range(_BLANK_LINES))
        for line in _LINES.records(next(filter(bytes.strip, lines), b"")):
            if line.type == "session_meta" and line.payload:
                line.payload.ordinal = line.ordinal
                return line.payload
    return None
