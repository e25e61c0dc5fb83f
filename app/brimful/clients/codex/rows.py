"""Rows that decode their record only when someone looks inside."""

from collections.abc import Sequence

from brimful.clients.codex import content, header
from brimful.clients.codex.records import Payload, Record
from brimful.model.events import Row
from brimful.model.part import Call, Kind, Outcome, Part

_NO_ITEM = Payload()
_BYTES_PER_TOKEN = 4  # as the client reckons


class ItemRow(Row, gc=False):
    item: Payload = _NO_ITEM

    def parts(self) -> list[Part]:
        return content.parts(self.item)

    def calls(self) -> Sequence[Call]:
        is_call = self.item.type in content.CALLS
        return [call for call, _ in content.calls(self.item)] if is_call else ()

    def command(self) -> str | None:
        return next((part.command for part in self.parts()), None)

    def skills(self) -> Sequence[str]:
        return [part.name for part in self.parts() if part.listed]


class AgentRow(ItemRow, gc=False):
    """A message from another agent. `agent` is its thread, where this one started it."""

    agent: str | None = None

    def parts(self) -> list[Part]:
        parts = content.parts(self.item)
        parts[0].finished = self.agent
        return parts


class ResultRow(ItemRow, gc=False):
    most_tokens: int | None = None
    failed: bool = False  # a script's output does not say that a command in it failed

    def parts(self) -> list[Part]:
        most = self.most_tokens and self.most_tokens * _BYTES_PER_TOKEN
        return content.result(self.item, most, self.failed)

    def outcomes(self) -> Sequence[Outcome]:
        # A patch that adds a file is the only way to write a whole one.
        return [
            Outcome(self.item.call_id, part.error, created=True, decided=bool(part.decision))
            for part in self.parts()[:1]
        ]

    def counted(self) -> int | None:
        parts = self.parts()
        if any(part.kind is Kind.IMAGE for part in parts):
            return None
        return -(-sum(len(part.text.encode()) for part in parts) // _BYTES_PER_TOKEN)


class CompactedRow(ItemRow, gc=False):
    def parts(self) -> list[Part]:
        return content.after_compaction(self.item)


class StandingRow(ItemRow, gc=False):
    """The base instructions or the tools."""

    def parts(self) -> list[Part]:
        return content.standing(self.item)


class InstructionsRow(Row, gc=False):
    """The base instructions in a rollout's first line. They stay in the file until needed."""

    path: str = ""

    def parts(self) -> list[Part]:
        found = header.read(self.path)
        text = found.instructions if found else ""
        return [Part(Kind.SYSTEM_PROMPT, text, content.SYSTEM_PROMPT)] if text else []


class StandingAgainRow(InstructionsRow, gc=False):
    """The instructions and tools after a compaction, for a reading that starts there."""

    item: Payload = _NO_ITEM

    def parts(self) -> list[Part]:
        items = filter(content.is_standing, content.replacement(self.item))
        parts = [part for item in items for part in content.standing(item)]
        has_instructions = any(part.kind is Kind.SYSTEM_PROMPT for part in parts)
        return parts if has_instructions else [*InstructionsRow.parts(self), *parts]


def result_row(record: Record, item: Payload, ref: int) -> ResultRow:
    most = record.metadata.fallback_token_limit_override if record.metadata else None
    return ResultRow(None, None, record.timestamp, ref, item, most)


def prompt_id(ref: int) -> str:
    """Old clients give their items no ids, so a row that needs one is named by its place."""
    return f"prompt:{ref}"


def rows_of(record: Record, ref: int, path: str) -> list[Row]:
    """The rows of a line that is read again, out of order."""
    item, time = record.payload or _NO_ITEM, record.timestamp
    if record.type == "compacted":
        standing = StandingAgainRow(time=time, ref=ref, path=path, item=item)
        return [CompactedRow(None, None, time, ref, item), standing]
    if record.type != "response_item":
        return []
    if item.type in content.RESULTS:
        return [result_row(record, item, ref)]
    if content.is_standing(item):
        return [StandingRow(None, None, time, ref, item)]
    is_prompt = item.role == "user" and content.is_typed(item)
    return [ItemRow(prompt_id(ref) if is_prompt else None, None, time, ref, item)]
