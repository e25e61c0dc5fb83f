"""Claude Code's records as neutral rows, which decode their content only when asked."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import field

from brimful.clients.claude import content
from brimful.clients.claude.records import LINES, Record
from brimful.clients.claude.tools import action_of, mcp_server
from brimful.clients.files import open_shared
from brimful.model.events import Row
from brimful.model.part import Action, Call, Outcome, Part


@lru_cache(maxsize=256)
def _tool(name: str) -> tuple[str, Action, str | None]:
    return name, action_of(name), mcp_server(name)


class RecordRow(Row, gc=False):
    record: Record = field(default_factory=Record)
    known_calls: list[Call] | None = None  # the meter and the evidence both ask for them
    known_outcomes: list[Outcome] | None = None  # and the meter and the trail for these

    def parts(self) -> list[Part]:
        return content.parts(self.record, self.known_calls)

    def calls(self) -> Sequence[Call]:
        if self.known_calls is None:
            self.known_calls = content.calls(self.record)
        return self.known_calls

    def tools(self) -> Sequence[tuple[str, Action, str | None]]:
        if self.known_calls == []:
            return ()
        return [_tool(block.name) for block in content.blocks(self.record) if block.name]

    def outcomes(self) -> Sequence[Outcome]:
        if self.known_outcomes is None:
            self.known_outcomes = content.outcomes(self.record)
        return self.known_outcomes

    def command(self) -> str | None:
        return content.command_name(content.first_text(self.record) or "")


class SkillListing(RecordRow, gc=False):
    def skills(self) -> Sequence[str]:
        return [part.name for part in self.parts()]


class UsersRow(RecordRow, gc=False):
    def speaks_for_user(self) -> bool:
        return True


class StandingRow(Row, gc=False):
    """A system prompt and tool schemas. They are large, so they stay in the file until needed."""

    path: str = ""

    def parts(self) -> list[Part]:
        with open_shared(self.path) as stream:
            records = LINES.records_at(stream, self.ref)
        return [part for record in records for part in content.standing(record)]
