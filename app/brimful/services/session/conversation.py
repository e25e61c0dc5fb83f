"""Which of a turn's items a person reads as the conversation, and what each is called.

The window and `brimful turns` both go by this. Nothing here reads a file.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter

from brimful import formats
from brimful.model.figure import Basis
from brimful.model.item import Item
from brimful.model.part import Kind
from brimful.model.report import CompactionView, Report
from brimful.model.turn import Turn
from brimful.redact import preview

_ALWAYS = frozenset({Kind.PROMPT, Kind.TOOL_CALL})
_WITH_TEXT = frozenset({Kind.REPLY, Kind.THINKING})
_ANSWERS = frozenset({Kind.TOOL_RESULT, Kind.IMAGE})
_NOT_BACKGROUND = _ALWAYS | _WITH_TEXT | _ANSWERS
_FARTHEST = 400  # items between a call and its result
_MOST_PARTS = 40  # of one prompt
_TITLES = {Kind.REPLY: "Reply", Kind.THINKING: "Thinking", Kind.IMAGE: "Image"}


def background(items: Iterable[Item]) -> list[Item]:
    """What the client added unseen, such as a system prompt, a schema or a hook's text."""
    return [item for item in items if item.kind not in _NOT_BACKGROUND and not item.notice]


def spoken(items: Iterable[Item]) -> list[Item]:
    """What was said and done. A result is left out, since it is read under its call."""
    return [
        item
        for item in items
        if item.kind in _ALWAYS
        or (
            not item.tool
            if item.kind in _ANSWERS
            else item.raw_head.strip() and (item.kind in _WITH_TEXT or item.notice)
        )
    ]


def prompt_items(report: Report, turn: Turn) -> list[Item]:
    """The texts and images that the user sent together."""
    if turn.prompt is None:
        return []
    offset = report.items[turn.prompt].offset
    near = report.items[max(turn.start, turn.prompt - _MOST_PARTS) : turn.prompt + _MOST_PARTS]
    return [item for item in near if item.offset == offset and item.kind in _NOT_BACKGROUND]


def prompt_text(report: Report, turn: Turn, width: int) -> str | None:
    """The start of a turn's prompt, redacted and on one line."""
    if turn.prompt is None:
        return None
    item = report.items[turn.prompt]
    return "[Image]" if item.kind is Kind.IMAGE else preview(item.raw_head, width)


def answers(items: Sequence[Item], call: Item) -> list[Item]:
    """A call's result, with any images that came in it. Other items have none."""
    if call.kind is not Kind.TOOL_CALL:
        return []
    found: list[Item] = []
    for item in items[call.index + 1 : call.index + _FARTHEST]:
        if item.tool_use_id == call.tool_use_id and item.kind in _ANSWERS:
            found.append(item)
        elif found and item.offset != found[0].offset:
            break
    return found


def call_of(items: Sequence[Item], item: Item) -> Item:
    """The call that a result answers. Any other item stands for itself."""
    if item.kind in _ANSWERS and item.tool:
        for earlier in reversed(items[max(0, item.index - _FARTHEST) : item.index]):
            if earlier.kind is Kind.TOOL_CALL and earlier.tool_use_id == item.tool_use_id:
                return earlier
    return item


def distinct(items: Sequence[Item], indexes: Iterable[int]) -> list[int]:
    """These items in order, with a call and its result counted as one."""
    return sorted({call_of(items, items[index]).index for index in indexes})


def response_to(items: Sequence[Item], request: int) -> Item:
    """The first thing that the model said or did in answer to a request."""
    start = min(bisect_left(items, request + 1, key=attrgetter("first")), len(items) - 1)
    return next(iter(spoken(items[start : start + _MOST_PARTS])), items[start])


def heading(item: Item) -> tuple[str, str]:
    """What an item is, and what it is about."""
    if item.kind is Kind.TOOL_CALL:
        subject = formats.basename(item.name) if item.is_file else item.name
        return item.tool or "Tool", subject or item.preview
    if item.notice:
        return "Notice", item.preview
    return _TITLES.get(item.kind) or item.label, "" if item.kind is Kind.REPLY else item.preview


def _first_after(report: Report, view: CompactionView) -> int:
    earliest = bisect_left(report.items, view.request, key=attrgetter("first"))
    return max(earliest, max(view.dropped, default=-1) + 1, max(view.kept, default=-1) + 1)


def summary_items(report: Report, view: CompactionView) -> list[Item]:
    """What a compaction left in place of the conversation. Some clients write several texts."""
    start = _first_after(report, view)
    soon = (item for item in report.items[start : start + _FARTHEST] if item.first <= view.request)
    found = [item for item in soon if item.kind is Kind.SUMMARY]
    return [item for item in found if item.offset == found[0].offset]


def place_of(report: Report, view: CompactionView) -> int:
    """The index of the item before which a compaction is marked."""
    summary = summary_items(report, view)
    return summary[0].index if summary else _first_after(report, view)


def compactions_in(report: Report, turn: Turn) -> dict[int, CompactionView]:
    """A turn's compactions, by their places."""
    stop = turn.stop + (turn.number == len(report.turns))  # nothing may have followed one yet
    last = turn.first_request + turn.requests
    near = (view for view in report.compactions if turn.first_request <= view.request <= last)
    places = {place_of(report, view): view for view in near}
    return {place: view for place, view in places.items() if turn.start <= place < stop}


def compaction_text(view: CompactionView) -> str:
    trigger = "Automatic" if view.trigger == "auto" else "Manual"
    after = "" if view.after is None else f" → {formats.tokens(view.after)}"
    return f"{trigger} compaction {view.number}: {formats.tokens(view.before)}{after}"


def growth_text(turn: Turn) -> str:
    if turn.growth is None:
        return formats.UNKNOWN
    about, sign = "" if turn.basis is Basis.OBSERVED else "~", "−" if turn.growth < 0 else "+"
    return about + sign + formats.tokens(abs(turn.growth))


def cost_text(turn: Turn) -> str:
    if turn.inherited:
        return "inherited"
    if turn.usd is None:
        return "unpriced"
    return ("≥ " if turn.unpriced_requests else "") + formats.dollars(turn.usd)
