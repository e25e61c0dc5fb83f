"""The Savings page: what to change, each model's curve, and what projects start with."""

from collections.abc import Generator
from datetime import date, timedelta

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from brimful import formats, palette
from brimful.desktop.window import cells
from brimful.desktop.window.inputs import Picker
from brimful.desktop.window.links import Links
from brimful.desktop.window.savings.curve import HOLLOW, CurvePlot
from brimful.desktop.window.savings.proposals import Proposals
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.widgets import Card, Frame, Label, column, fill, row, tab_strip
from brimful.model.saving import LOSES_DETAIL, ProjectStart, Savings, grounds
from brimful.services.history.history import Filter, History
from brimful.services.monitor.glance import Glance
from brimful.services.savings import proposals
from brimful.services.workspace import Workspace

_RANGES = {"": "All time", "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days"}
_COLOURS = {
    "Built-in tools": "builtin_tools",
    "MCP servers": "mcp_tools",
    "Skills": "skills",
    "Agents": "agents",
    "Memory files": "memory_files",
    "First prompt": "prompts",
}


def _parts(start: ProjectStart) -> Cell:
    text = ", ".join(f"{label} {formats.tokens(n, True)}" for label, n in start.parts)
    return Cell(text) if text else Cell("Its transcripts have gone", tone="muted")


def _stack(start: ProjectStart) -> Cell:
    stack = [(n, palette.CATEGORY[_COLOURS.get(label, "unrecorded")]) for label, n in start.parts]
    return Cell("", _parts(start).text, stack=stack)


_STARTS: list[Column[ProjectStart]] = [
    Column("Project", lambda start: Cell(start.name, start.project), lambda s: s.name.lower()),
    cells.figure("Sessions", lambda start: start.sessions),
    cells.figure("Starts with", lambda s: s.tokens, formats.tokens, 10, "In its median session"),
    Column("Made up of", _stack, width=16),
    Column("", _parts, width=-3),
]


def _read(
    workspace: Workspace, filter: Filter
) -> Generator[float, None, tuple[dict[str, str], Savings]]:
    history = History(workspace, filter)
    yield 0
    return dict(history.projects), (yield from proposals.propose(history))


class SavingsPage(QWidget):
    def __init__(self, links: Links) -> None:
        super().__init__()
        self._worker = links.worker
        self.found: Savings | None = None
        self._waiting = False  # for history to be read
        self.projects, self.range = (
            Picker("Project", {"": "All projects"}),
            Picker("Dates", _RANGES),
        )
        self.projects.setMinimumContentsLength(18)
        self.range.setMinimumContentsLength(12)
        self.range.choose("30")
        self.headline, self.grounds = Label(role="figure"), Label(role="muted", wrap=True)
        self.proposals = Proposals(links)
        self.models, self.plot = Picker("Model", {}), CurvePlot()
        self.models.setMinimumContentsLength(22)
        self.caption = Label(role="caption", wrap=True)
        self.starts = Table("Projects by starting context", _STARTS, lambda start: start.project)
        self.tabs = tab_strip("Views of savings")
        self.tabs.addTab(self.proposals, "Changes")
        curves = Card("Cost against compactions a day", self.plot, self.models, foot=self.caption)
        for name, card in {
            "Compact window": curves,
            "Starting context": Frame("card", column(self.starts), 4, 4, 4, 4),
        }.items():
            fill(page := QWidget(), column(card), 0, 10, 0, 0)
            self.tabs.addTab(page, name)
        top = row(Label("Savings", "title"), None, self.projects, self.range, gap=6)
        body = column(top, self.headline, self.grounds, self.tabs, gap=4, grow=self.tabs)
        fill(self, body, 16, 14, 16, 14)

        self.projects.activated.connect(self._start_again)
        self.range.activated.connect(self._start_again)
        self.models.activated.connect(self._show_curve)
        self.proposals.changed.connect(self.read)
        self._worker.glanced.connect(self._glanced)
        self._clear("Replaying your sessions…")

    @property
    def filter(self) -> Filter:
        days = self.range.key
        since = date.today() - timedelta(int(days) - 1) if days else None
        return Filter(self.projects.key or None, since)

    def _start_again(self) -> None:
        self._clear("Replaying your sessions…")
        self.read()

    def read(self) -> None:
        """Half a history would call things unused that are not, so this waits for all of it."""
        self._waiting = (indexed := self._worker.glance.indexed) is not None
        if self._waiting:
            self._clear(f"Reading your history first… {formats.percent(indexed)}")
            return
        filter = self.filter
        self._worker.ask(
            lambda monitor: _read(monitor.workspace, filter),
            self._show, key=self, each=self._progress, failed=self._clear,
        )  # fmt: skip

    def _glanced(self, _: Glance) -> None:
        if self._waiting and self.isVisible():
            self.read()

    def _progress(self, done: float) -> None:
        if self.found is None:
            self.grounds.say(f"Replaying your sessions… {formats.percent(done)}")

    def _clear(self, message: str) -> None:
        self.found = None
        self.headline.say(None)
        self.grounds.say(message)
        self.proposals.show_savings((), message)
        self.starts.show_rows((), message)
        self.models.hide()
        self.caption.say(None)
        self.plot.show_curve(None, message)

    def _show(self, result: tuple[dict[str, str], Savings]) -> None:
        projects, found = result
        self.found = found
        names = sorted(projects.items(), key=lambda each: each[1].lower())
        self.projects.offer({"": "All projects"} | dict(names))
        headline = found.headline("usage")
        self.headline.say(headline and f"{headline}: {formats.dollars(found.usd)}")
        self.grounds.say(grounds(found) if found.sessions else None)
        empty = "No sessions in these dates. Choose a longer range above."
        nothing = "No change of set-up would have saved anything in these sessions."
        self.proposals.show_savings(found.savings, nothing if found.sessions else empty)
        self.starts.show_rows(found.starts, empty)
        self.models.offer(
            {
                str(number): f"{curve.label}, now {formats.tokens(curve.today.limit)}"
                for number, curve in enumerate(found.curves)
            }
        )
        self.models.setVisible(bool(found.curves))
        self._show_curve()

    def _show_curve(self) -> None:
        curves = self.found.curves if self.found else ()
        curve = curves[int(self.models.key)] if curves else None
        self.plot.show_curve(curve, "No session in these dates came near any limit.")
        self.caption.say(
            f"{LOSES_DETAIL} {HOLLOW} Today's limit: {curve.source}." if curve else None
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.read()

    def hideEvent(self, event: QHideEvent) -> None:
        self._worker.cancel(self)
