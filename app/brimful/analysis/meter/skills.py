"""Which skills a thread has been offered, and which it has used."""

import re
from typing import Any

from msgspec import Struct

from brimful.clients.claude import tools
from brimful.model.part import Part
from brimful.redact import shown


def command_name(text: str) -> str | None:
    """The slash command that a prompt runs."""
    match = re.search(r"<command-name>/?([^<\s]{1,100})<", text[:400]) if text[:1] == "<" else None
    return match[1] if match else None


class Skills(Struct, array_like=True):
    listed: set[str] = set()
    used: set[str] = set()

    def offered(self, listing: list[Part]) -> None:
        self.listed.update(shown(part.name) or "" for part in listing)

    def called(self, tool: str, arguments: dict[str, Any]) -> None:
        if tool == "Skill":
            self.used.add(shown(tools.extension(tool, arguments)) or "")

    def typed(self, text: str) -> None:
        if (name := command_name(text)) in self.listed:
            self.used.add(name)
