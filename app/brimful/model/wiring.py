"""How Brimful is wired into a client: the entries that it adds to one of the client's files."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct


class Wiring(StrEnum):
    ABSENT = "absent"
    INSTALLED = "installed"
    DISPLACED = "displaced"  # the hooks are there, but another status line has taken the slot
    OUTDATED = "outdated"  # a part is missing, or runs another installation


class Feature(StrEnum):
    """What Brimful can add to a client."""

    STATUS_LINE = "status line"
    HOOKS = "hooks"


class Obstacle(Struct, frozen=True):
    """Something that keeps an installed entry from running."""

    text: str
    action: str


class Installer(Protocol):
    """Edits the text of the file. `program` is always the command that starts Brimful."""

    FILE: str  # its name in a root
    FEATURES: dict[Feature, str]  # those that this client has, each with its key in the file
    MCP_ADD: str  # registers the MCP server whose command follows
    MCP_REMOVE: str

    def parse(self, text: str) -> Mapping[str, Any]:
        """Raises ValueError, with the cause, where the text is no such file."""

    def state(self, text: str, program: Sequence[str]) -> Wiring: ...
    def add(self, text: str, program: Sequence[str]) -> str: ...
    def remove(self, text: str) -> str: ...

    def notes_on_adding(self, root: Path, text: str, program: Sequence[str]) -> list[str]:
        """What the user should know before agreeing to `add`."""

    def callers(self, text: str) -> list[str]:
        """The keys under which a command runs Brimful."""

    def obstacles(self, root: Path, text: str, cwd: str | None) -> list[Obstacle]:
        """For a session that starts in `cwd`, or for any session where that is None."""
