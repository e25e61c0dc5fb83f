"""What one row of the conversation says, worked out from the report alone."""

import re

from msgspec import Struct
from msgspec.structs import replace

from brimful import formats
from brimful.desktop.window import words
from brimful.desktop.window.reader.rows import Role, Rows, parts_of
from brimful.model.catalog import display_name
from brimful.model.item import Category, Item, ItemState
from brimful.model.part import CHANGES, Kind
from brimful.model.report import Report
from brimful.model.turn import Turn
from brimful.services.session import conversation

_PROMPT_WIDTH = 280
_LOOK_BACK = 30  # items, for a folded turn's last reply
_MARKDOWN = r"\*\*|`|#{2,} |[-|]{3,} ?"
_GONE = {
    ItemState.COMPACTED: "compacted",
    ItemState.REWOUND: "rewound",
    ItemState.NOT_SENT: "not sent",
}


class Block(Struct, frozen=True, kw_only=True):
    """All of its text is redacted. Two equal entries are drawn the same."""

    role: Role
    title: str = ""  # a reply has none, and is simply its text
    subject: str = ""
    facts: str = ""
    category: Category | None = None
    failed: bool = False
    gone: str = ""  # why the model no longer holds it, in a word
    unfolded: bool = False
    whole: bool = False
    sought: str = ""  # words that a search found in it
    preview: str = ""  # shown while it is folded, and until its text has been read
    ending: str = ""  # the start of a folded turn's last reply
    items: tuple[Item, ...] = ()  # whose text it shows when unfolded
    agent: str | None = None  # the subagent that it started
    hover: str = ""

    @property
    def foldable(self) -> bool:
        return bool(self.title)

    @property
    def source(self) -> tuple[tuple[int, int], ...]:
        """Identifies its text, which stays the same when the items' sizes or states change."""
        return tuple((item.offset, item.digest) for item in self.items)

    @property
    def name(self) -> str:
        """For a screen reader."""
        fold = self.foldable and ("unfolded" if self.unfolded else "folded")
        title = self.title or "Reply"
        return words.joined(title, self.subject, self.preview, self.facts, self.gone, fold)


def _gone(item: Item, moment: int | None) -> str:
    if moment is None:
        return _GONE.get(item.state, "")
    if item.held_by(moment):
        return ""
    return "later" if item.first > moment else _GONE.get(item.state, "")


def _clock(time: float | None) -> str:
    return formats.moment(time, "%d %b %H:%M").lstrip("0") if time else ""


def _size(items: list[Item]) -> str:
    return formats.tokens(sum(item.tokens for item in items), estimated=True)


def _ending(report: Report, turn: Turn) -> str:
    last = report.items[max(turn.start, turn.stop - _LOOK_BACK) : turn.stop]
    said = (item for item in reversed(last) if item.kind is Kind.REPLY)
    return next((re.sub(_MARKDOWN, "", item.preview) for item in said), "")


def _turn(report: Report, turn: Turn, unfolded: bool, moment: int | None) -> Block:
    items = conversation.prompt_items(report, turn)
    earlier = report.steps[turn.first_request - 1].model if turn.first_request else turn.model
    first = items or conversation.spoken(report.items[turn.start : turn.start + _LOOK_BACK])
    worked = turn.requests or turn.usd
    return Block(
        role=Role.TURN,
        title=f"Turn {turn.number:,}",
        subject=words.joined(
            _clock(turn.time),
            turn.model and turn.model != earlier and f"now on {display_name(turn.model)}",
        ),
        facts=words.joined(
            turn.requests and formats.count(turn.requests, "request"),
            turn.seconds is not None and formats.duration(turn.seconds),
            turn.requests and conversation.growth_text(turn),
            worked and conversation.cost_text(turn),
        ),
        gone=_gone(first[0], moment) if first else "",
        unfolded=unfolded,
        preview=conversation.prompt_text(report, turn, _PROMPT_WIDTH) or "Before the first prompt",
        ending="" if unfolded else _ending(report, turn),
        items=tuple(items),
        hover=words.lines(
            f"Began {formats.moment(turn.time)}",
            turn.requests
            and f"Added {conversation.growth_text(turn)} tokens ({turn.basis}), "
            f"and left {formats.tokens(turn.context)} in the window",
            "Its cost counts under the session that this one was forked from."
            if turn.inherited
            else "The cost includes its subagents and compactions, at API list prices.",
            items and items[0].state is not ItemState.IN_CONTEXT and items[0].reason,
        ),
    )


def _item(report: Report, item: Item, unfolded: bool, moment: int | None) -> Block:
    if item.kind is Kind.REPLY:
        return Block(
            role=Role.ITEM,
            gone=_gone(item, moment),
            unfolded=True,
            preview=item.preview,
            items=(item,),
        )
    answers = conversation.answers(report.items, item)
    items, (title, subject) = [item, *answers], conversation.heading(item)
    failed = any(answer.error for answer in answers)
    agent = next((each for each in report.subagents if each.call == item.index), None)
    # "The file has been updated" adds nothing to a diff, but a failure should be seen first.
    shown = items if item.action not in CHANGES else [*answers, item] if failed else [item]
    return Block(
        role=Role.ITEM,
        title=title,
        subject=subject,
        facts=words.joined(
            failed and "failed",
            item.kind is Kind.TOOL_CALL and not answers and "no result",
            agent and formats.count(agent.status.requests, "request"),
            agent and agent.cost and words.price(agent.cost),
            _size(items),
        ),
        category=items[-1].category,
        failed=failed,
        gone=_gone(items[-1], moment),
        unfolded=unfolded,
        items=tuple(shown),
        agent=agent.id if agent else None,
        hover=words.lines(item.file, formats.moment(item.time), items[-1].reason),
    )


def entry(rows: Rows, key: int, moment: int | None) -> Block:
    """`moment` is the request that the user is looking back at, or None for now."""
    (role, index), report, unfolded = parts_of(key), rows.report, key in rows.unfolded
    if role is Role.TURN:
        found = _turn(report, rows.turn(key), unfolded, moment)
    elif role is Role.ITEM:
        found = _item(report, report.items[index], unfolded, moment)
    elif role is Role.BACKGROUND:
        items = rows.background(rows.turn(key))
        found = Block(
            role=role,
            title=f"Added by {report.words.product}",
            subject=formats.count(len(items), "item"),
            facts=_size([item for item in items if item.end != item.first]),
            category=Category.INJECTED,
            gone=_gone(items[-1], moment) if all(_gone(i, moment) for i in items) else "",
            unfolded=unfolded,
            hover="Instructions, schemas, reminders and hooks' output. Unfold it to see each "
            "where it came in.",
        )
    else:
        view = rows.compactions[key]
        summary = conversation.summary_items(report, view)
        found = Block(
            role=role,
            title=conversation.compaction_text(view),
            subject="Read the summary" if summary and not unfolded else "",
            facts=_clock(view.time),
            unfolded=unfolded,
            items=tuple(summary),
            hover="From here on, the model has a summary in place of the grey text above.",
        )
    return replace(found, whole=key in rows.whole, sought=rows.sought.get(key, ""))
