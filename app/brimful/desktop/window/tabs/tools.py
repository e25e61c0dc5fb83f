"""Every tool, MCP server, skill, plugin and agent, and whether it is loaded or used."""

from brimful import formats, palette
from brimful.desktop.window import cells, words
from brimful.desktop.window.inputs import Picker, search_box
from brimful.desktop.window.links import Links, to_items
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Button, Card, column, fill, row
from brimful.model.extension import KINDS, Extension, Loading
from brimful.model.report import Report

_SWATCH = {
    "tool": "builtin_tools",
    "mcp_server": "mcp_tools",
    "mcp_tool": "mcp_tools",
    "skill": "skills",
    "plugin": "injected_context",
    "agent": "agents",
}


def _name(each: Extension) -> Cell:
    return Cell(each.name, swatch=palette.CATEGORY[_SWATCH[each.kind]])


def _state(each: Extension) -> Cell:
    if each.state is Loading.NOT_LOADED:
        return Cell("▲ Not loaded", each.state.label, tone="danger")
    return Cell(each.state.label, tone="text" if each.state is Loading.USED else "muted")


_COLUMNS: list[Column[Extension]] = [
    Column("Name", _name, lambda each: each.name.lower()),
    Column("Kind", lambda e: Cell(KINDS[e.kind][:-1], tone="muted"), lambda each: each.kind, 11),
    Column("State", _state, lambda each: each.state, 12),
    cells.figure(
        "Tokens",
        lambda each: each.tokens,
        lambda n: formats.tokens(n, bool(n)),
        6,
        "estimated: what it takes in the window now. A dash means that this client does not "
        "record it.",
    ),
    cells.figure("Uses", lambda each: each.uses, width=5),
    Column("Known from", lambda each: Cell(each.source, tone="muted"), lambda each: each.source),
]


class Tools(Tab):
    title = "Tools"

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        self.search = search_box("Filter by name")
        self.kind = Picker("Kind", {"": "All kinds"} | {str(k): name for k, name in KINDS.items()})
        self.state = Picker("State", {"": "All states"} | {s: s.label for s in Loading})
        for signal in self.search.textChanged, self.kind.activated, self.state.activated:
            signal.connect(lambda: self._list(top=True))
        self.table = Table("Tools", _COLUMNS, lambda each: (each.kind, each.name), links=True)
        self.table.opened.connect(self._open)
        self.missing = Button("", self._show_missing, "link")
        self._card = Card("", self.table, self.missing)
        fill(self, column(row(self.search, self.kind, self.state, gap=6), self._card, gap=10))

    def show_report(self, report: Report) -> None:
        self._list()

    def _list(self, top: bool = False) -> None:
        every = self.report.extensions if self.report else ()
        query, kind, state = self.search.text().strip().lower(), self.kind.key, self.state.key
        found = [
            each
            for each in every
            if query in each.name.lower() and kind in ("", each.kind) and state in ("", each.state)
        ]
        # What takes most room goes first. A link above the table leads to what is not loaded.
        found.sort(key=lambda each: (-(each.tokens or 0), -each.uses))
        empty = (
            "Nothing matches these filters."
            if every
            else "No tool has been used yet, and none is recorded or configured."
        )
        self.table.show_rows(found, empty, top)
        counts = {state: sum(each.state is state for each in every) for state in Loading}
        missing = counts.pop(Loading.NOT_LOADED)
        self._card.title.say(words.joined(*(f"{n} {state}" for state, n in counts.items() if n)))
        self.missing.setVisible(bool(missing))
        self.missing.say(f"▲ {missing} not loaded")

    def _show_missing(self) -> None:
        self.state.choose(Loading.NOT_LOADED)
        self._list(top=True)

    def _open(self, each: Extension) -> None:
        """Its definition, and for a tool, its calls and their results."""
        used = (i.index for i in self.report.items if i.tool == each.name) if self.report else ()
        if items := tuple(sorted({*each.items, *used})):
            self.links.evidence_asked.emit(to_items(each.name, items))

    def clear(self) -> None:
        super().clear()
        self.search.clear()
        self.kind.choose("")
        self.state.choose("")
