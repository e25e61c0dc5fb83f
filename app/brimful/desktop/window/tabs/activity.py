"""A live feed of what entered and left the window, newest first."""

from bisect import bisect_left
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from brimful import formats
from brimful.desktop.window import cells, words
from brimful.desktop.window.inputs import Choice
from brimful.desktop.window.links import Links, Scope
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Card, column, fill
from brimful.model.catalog import display_name
from brimful.model.item import Item, State
from brimful.model.part import Kind
from brimful.model.report import Report

_CHANGES = frozenset(
    {Kind.TOOL_SCHEMA, Kind.MCP_INSTRUCTIONS, Kind.SYSTEM_PROMPT, Kind.SKILL, Kind.AGENT}
)
_KINDS = {
    "All": frozenset(Kind),
    "Conversation": frozenset({Kind.PROMPT, Kind.REPLY, Kind.THINKING, Kind.SUMMARY}),
    "Tools": frozenset({Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.IMAGE}),
    "Injected": frozenset({Kind.HOOK, Kind.INJECTED, Kind.MEMORY}),
    "Changes": _CHANGES,
}
_NAMES = {Kind.TOOL_SCHEMA: "Tool loaded", Kind.MCP_INSTRUCTIONS: "MCP server"}


class Event(NamedTuple):
    """Something that happened between two items."""

    key: str
    before: int  # the index of the item that follows it
    time: float | None
    kind: str
    text: str
    tokens: int | None = None


def events(report: Report) -> list[Event]:
    def place(request: int) -> int:
        """Where the first item that a request's reply wrote stands."""
        return bisect_left(report.items, request + 1, key=attrgetter("first"))

    found = [
        Event(
            f"model {step.number}",
            place(step.number),
            step.time,
            "Model change",
            f"{display_name(before.model)} → {display_name(step.model)}",
        )
        for before, step in pairwise(report.steps)
        if before.model != step.model
    ]
    unsent = State.NOT_SENT
    for item in report.items:
        if item.end and item.state is unsent and item.tool and item.end > item.first:
            time = report.steps[min(item.end, len(report.steps) - 1)].time
            key = f"unloaded {item.index}"
            found.append(
                Event(key, place(item.end), time, "Tool unloaded", item.label, -item.tokens)
            )
    for view in report.compactions:
        before = max(view.dropped, default=-1) + 1 if view.summary is None else view.summary
        change = view.after - view.before if view.after and view.before else None
        sizes = f"{formats.tokens(view.before)} → {formats.tokens(view.after)}"
        text = f"{view.trigger.capitalize()} compaction, {sizes}"
        found.append(
            Event(f"compaction {view.number}", before, view.time, "Compaction", text, change)
        )
    return sorted(found, key=lambda event: event.before)


def _time(row: Item | Event) -> Cell:
    return Cell(formats.moment(row.time, "%H:%M:%S"), formats.moment(row.time), tone="muted")


def _kind(row: Item | Event) -> Cell:
    if isinstance(row, Event):
        return Cell(row.kind, tone="accent")
    return Cell(_NAMES.get(row.kind) or words.kind(row.kind), tone="muted")


def _what(row: Item | Event) -> Cell:
    return Cell(row.text, tone="accent") if isinstance(row, Event) else cells.item_name(row)


def _added(row: Item | Event) -> Cell:
    if isinstance(row, Event):
        return Cell(
            "" if row.tokens is None else formats.tokens(row.tokens).replace("-", "−"),
            tone="accent",
        )
    if row.state is State.NOT_SENT:
        return Cell("not sent", row.reason, tone="muted")
    return cells.item_size(row)


_COLUMNS: list[Column[Item | Event]] = [
    Column("Time", _time, width=8),
    Column("Event", _kind, width=12),
    Column("What", _what),
    Column("Added", _added, None, 8, True, "The tokens that it added to the window"),
]


class Activity(Tab):
    title = "Activity"

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        self.kinds = Choice("Show", {name: name for name in _KINDS})
        self.kinds.changed.connect(lambda: self._list(top=True))
        self.table = Table(
            "Activity", _COLUMNS, lambda r: r.key if isinstance(r, Event) else r.index, links=True
        )
        self.table.empty = "Nothing of this kind has happened yet."
        self.table.opened.connect(self._open)
        fill(self, column(Card("Newest first", self.table, self.kinds)))

    def show_report(self, report: Report) -> None:
        self._list()

    def _list(self, top: bool = False) -> None:
        if (report := self.report) is None:
            return
        name, items = self.kinds.value, report.items
        if name != "All":
            kinds = _KINDS[name]
            items = tuple([item for item in items if item.kind in kinds])
        rows: list[Item | Event] = list(items)
        for event in reversed(events(report)) if name in ("All", "Changes") else ():
            rows.insert(bisect_left(items, event.before, key=attrgetter("index")), event)
        rows.reverse()
        self.table.show_rows(rows, top=top)

    def _open(self, row: Item | Event) -> None:
        if self.report:
            index = (
                min(row.before, len(self.report.items) - 1) if isinstance(row, Event) else row.index
            )
            self.links.evidence_asked.emit(Scope(select=index))
