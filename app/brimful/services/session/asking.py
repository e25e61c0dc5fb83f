"""What a waiting session asks for. It is read from the transcript's end, and never stored."""

from contextlib import suppress

from msgspec.structs import replace

from brimful import clients, formats
from brimful.fold import Fold
from brimful.model.attention import Attention, Ending, Wait
from brimful.model.events import Row, Sink
from brimful.model.part import Action, Call
from brimful.model.request import Request
from brimful.model.source import Source
from brimful.redact import preview

_TAIL = 400_000  # bytes
_SUBAGENTS = 4  # how many of those that wrote last are looked at
_VERBS = {Action.SHELL: "run", Action.READ: "read", Action.EDIT: "edit", Action.WRITE: "write"}


class _OpenCalls(Sink):
    """The tool calls that have no result yet, oldest first."""

    def __init__(self) -> None:
        self.calls: dict[str | None, Call] = {}

    def needs_refs(self) -> bool:
        return False

    def prompt(self, row: Row) -> None:
        self.calls.clear()

    def turn_ended(self, ending: Ending, time: str | None) -> None:
        self.calls.clear()

    def reply(self, row: Row, request: Request | None) -> None:
        self.calls |= {call.id: call for call in row.calls()}

    def result(self, row: Row) -> None:
        for outcome in row.outcomes():
            self.calls.pop(outcome.call_id, None)


def _open_calls(source: Source) -> list[Call]:
    with suppress(OSError):
        fold = Fold(clients.named(source.client).files.restat(source), _OpenCalls)
        fold.start_at(max(0, fold.source.size - _TAIL), _OpenCalls())
        fold.advance()
        return [call for call in fold.sink.calls.values() if call.action is not Action.DELEGATE]
    return []


def _waiting_call(main: Source) -> Call | None:
    if calls := _open_calls(main):
        return calls[0]
    sides = clients.named(main.client).files.side_sources(main)
    sides.sort(key=lambda source: -source.modified)
    found = [calls[0] for side in sides[:_SUBAGENTS] if (calls := _open_calls(side))]
    # Where several subagents are in a call, nothing tells which of them is asking.
    return found[0] if len(found) == 1 else None


def _words(call: Call) -> str:
    if call.asks is Wait.PLAN:
        return "Asks you to approve a plan"
    if call.asks is Wait.QUESTION:
        return f"Asks: {preview(call.subject, 100)}" if call.subject else "Asks a question"
    subject = preview(formats.basename(call.file) if call.file else call.subject, 80)
    if call.action in _VERBS and subject:
        return f"Asks to {_VERBS[call.action]} {subject if call.file else f'“{subject}”'}"
    return f"Asks to use {preview(call.tool, 60)}" + (f": {subject}" if subject else "")


def with_question(attention: Attention, main: Source) -> Attention:
    """A waiting session's state with what it asks, where the transcript tells."""
    call = None if attention.waiting_for is Wait.DIALOG else _waiting_call(main)
    if call is None:
        return attention
    return replace(attention, waiting_for=call.asks or attention.waiting_for, asks=_words(call))
