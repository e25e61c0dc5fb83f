"""Turns as plain, redacted values, for JSON and CSV. Scripts depend on these names."""

from collections.abc import Iterator

from brimful.model.item import Item
from brimful.model.report import Report
from brimful.model.turn import Turn
from brimful.redact import shown
from brimful.services.session import conversation, passages
from brimful.services.session.serialize import Json

COLUMNS = (
    "turn", "time", "seconds", "prompt", "requests", "growth", "basis", "context", "model", "usd",
    "unpriced_requests", "inherited", "subagents", "compactions", "state",
)  # fmt: skip
_PROMPT_WIDTH = 400


def row(report: Report, turn: Turn) -> Json:
    calls = (agent.call for agent in report.subagents if agent.call is not None)
    return {
        "turn": turn.number,
        "time": turn.time,
        "seconds": None if turn.seconds is None else round(turn.seconds, 3),
        "prompt": conversation.prompt_text(report, turn, _PROMPT_WIDTH),
        "requests": turn.requests,
        "growth": turn.growth,
        "basis": turn.basis,
        "context": turn.context,
        "model": turn.model,
        "usd": turn.usd,
        "unpriced_requests": turn.unpriced_requests,
        "inherited": turn.inherited,
        "subagents": sum(turn.start <= call < turn.stop for call in calls),
        "compactions": len(conversation.compactions_in(report, turn)),
        "state": None if turn.prompt is None else report.items[turn.prompt].state,
    }


def _entry(report: Report, item: Item) -> Json:
    items = [item, *conversation.answers(report.items, item)]
    return {
        "index": item.index,
        "kind": item.kind,
        "tool": item.tool,
        "tool_use_id": shown(item.tool_use_id),
        "state": item.state,
        "passages": [
            {"form": passage.form, "text": passage.text, "file": passage.file}
            for passage in passages.read(report.status, items)
        ],
    }


def entries(report: Report, turn: Turn) -> Iterator[Json]:
    """What was said and done in a turn, in full."""
    for item in conversation.spoken(report.items[turn.start : turn.stop]):
        yield _entry(report, item)
