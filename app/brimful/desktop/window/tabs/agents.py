"""The tree of subagents. Each has a window of its own, and opens like a session."""

from collections.abc import Sequence
from typing import NamedTuple

from brimful import formats
from brimful.desktop.pie import Look
from brimful.desktop.window import words
from brimful.desktop.window.links import Links, Selection
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Button, Card, Label, column, fill
from brimful.model.report import Report, Subagent


class Node(NamedTuple):
    agent: Subagent
    depth: int


def tree(agents: Sequence[Subagent]) -> list[Node]:
    """Each after its parent. One whose parent is missing, or in a cycle, stands at the top."""
    children: dict[str, list[Subagent]] = {}
    for agent in agents:
        children.setdefault(agent.parent, []).append(agent)
    ids, nodes = {agent.id for agent in agents}, dict[str, Node]()
    waiting = [Node(agent, 0) for agent in sorted(agents, key=lambda a: a.parent in ids)][::-1]
    while waiting:
        if (node := waiting.pop()).agent.id not in nodes:
            nodes[node.agent.id] = node
            waiting += [
                Node(each, node.depth + 1) for each in children.get(node.agent.id, [])[::-1]
            ]
    return list(nodes.values())


def _name(node: Node) -> Cell:
    agent = node.agent
    text, kind = agent.description or agent.id, agent.type or ""
    return Cell(text, words.lines(text, kind), kind, pie=Look.of(agent.status), indent=node.depth)


def _state(node: Node) -> Cell:
    if node.agent.status.live:
        return Cell("Running", tone="accent")
    return Cell("Finished" if node.agent.finished else "Ended", tone="muted")


def _context(node: Node) -> Cell:
    context = node.agent.status.context
    return Cell(str(context), context.explanation)


def _fill(node: Node) -> Cell:
    status = node.agent.status
    return Cell(
        formats.percent(status.fill), words.lines(status.headline, status.limit.explanation)
    )


def _model(node: Node) -> Cell:
    status = node.agent.status
    return Cell(status.model_name if status.model else formats.UNKNOWN, tone="muted")


def _handed_back(node: Node) -> str:
    return formats.tokens(node.agent.handed_back, estimated=True)


_COLUMNS: list[Column[Node]] = [
    Column("Task", _name),
    Column("Model", _model, width=9),
    Column("State", _state, width=7),
    Column("Context", _context, None, 7, True),
    Column("Fill", _fill, None, 4, True),
    Column(
        "Cost",
        lambda n: words.price(n.agent.cost) if n.agent.cost else formats.UNKNOWN,
        None,
        8,
        True,
    ),
    Column("Handed back", _handed_back, None, 11, True, "What its result added to this window"),
]


class Agents(Tab):
    title = "Agents"

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        self.table = Table("Subagents", _COLUMNS, lambda node: node.agent.id)
        self.table.empty = (
            "This thread has started no subagents. A subagent works in a window of its own, and "
            "only its answer enters this one."
        )
        self.table.picked.connect(self._show_chosen)
        self.table.opened.connect(self._open)
        self.words = Label(role="muted", wrap=True)
        self.words.setContentsMargins(8, 0, 8, 6)
        self.result = Button("Its result in this thread", self._open_result, "link")
        self._chosen = Card("", self.words, self.result, Button("Open", self._open, "primary"))
        listing = Card("Subagents", self.table)
        fill(self, column(listing, self._chosen, gap=10, grow=listing))

    @staticmethod
    def count(report: Report) -> int:
        return len(report.subagents)

    def show_report(self, report: Report) -> None:
        self.table.show_rows(tree(report.subagents))
        if self.table.current is None and self.table.rows:
            self.table.choose(self.table.rows[0].agent.id)
        self._show_chosen()

    def _show_chosen(self) -> None:
        node = self.table.current
        self._chosen.setVisible(node is not None)
        if node:
            agent = node.agent
            self._chosen.title.say(agent.description or agent.id)
            self.words.say(
                f"Its last reply: {agent.last_words}"
                if agent.last_words
                else "No reply of its own is on record."
            )
            self.result.setVisible(agent.result is not None)

    def _open(self) -> None:
        if node := self.table.current:
            self.links.agent_asked.emit(node.agent.id)

    def _open_result(self) -> None:
        if node := self.table.current:
            self.links.evidence_asked.emit(Selection(select=node.agent.result))
