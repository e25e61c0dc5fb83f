"""A project's sessions together: how they start, what costs most, and what keeps coming up."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from brimful import formats
from brimful.desktop.window import cells, words
from brimful.desktop.window.history.charts import Starts, step_text
from brimful.desktop.window.inputs import Options
from brimful.desktop.window.links import Links
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.widgets import Card, Label, column, fill, split
from brimful.model.summary import Recurring, Spender
from brimful.services.history import comparison
from brimful.services.history.comparison import Stats
from brimful.services.history.view import HistoryView

_SPENDERS: list[Column[Spender]] = [
    Column("Name", lambda s: Cell(formats.basename(s.name), s.name), lambda s: s.name),
    cells.figure(
        "Tokens", lambda s: s.tokens, lambda n: formats.tokens(n, True), 7, "All that it brought in"
    ),
    cells.figure("Carrying", lambda s: s.carrying_usd, formats.dollars, 8, words.CARRYING),
]
_CLUES: list[Column[Recurring]] = [
    Column(
        "Clue", lambda c: Cell(words.kind(c.kind), f"Latest: {c.example}\n→ {c.action}", c.action)
    ),
    cells.figure("Sessions", lambda clue: clue.sessions),
]


class Project(QWidget):
    def __init__(self, links: Links, search: Callable[[str], object]) -> None:
        super().__init__()
        self._links = links
        self.stats: Stats | None = None
        self._filter: object = None
        self.summary, self.steps = Label(wrap=True), Label(role="caption", wrap=True)
        self.plot = Starts()
        self.plot.chosen.connect(lambda id: links.session_asked.emit(id, "", None))
        chart = Card(
            "Context at the start of each session",
            self.plot,
            self.plot.reset_button(),
            foot=self.steps,
        )
        self.files = Options("Costliest", {False: "Tools", True: "Files"})
        self.files.changed.connect(self._show)
        self.spenders = Table("Costliest tools and files", _SPENDERS, lambda each: each.name)
        self.spenders.opened.connect(lambda each: search(formats.basename(each.name)))
        self.clues = Table(
            "Clues that keep coming back", _CLUES, lambda clue: (clue.kind, clue.action)
        )
        cards = (
            Card("Costliest", self.spenders, self.files),
            Card("Clues that keep coming back", self.clues),
        )
        panes = split(
            "project", {chart: 1, split("project-below", dict.fromkeys(cards, 1)): 1}, down=True
        )
        fill(self, column(self.summary, panes, gap=10, grow=panes))

    def show_view(self, view: HistoryView | None) -> None:
        """Reading a project's transcripts is slow, so a newer view of the same lets it finish."""
        wanted = view and (view.history.filter, len(view.sessions))
        if wanted == self._filter:
            return
        self._filter, self.stats = wanted, None
        self._links.worker.cancel(self)
        self._show()
        if view:
            self._progress(0)
            self._links.worker.ask(
                lambda _: comparison.stats(view.history), self._arrived, key=self,
                each=self._progress, failed=self.summary.say,
            )  # fmt: skip

    def pause(self) -> None:
        if self.stats is None:
            self.show_view(None)

    def _progress(self, done: float) -> None:
        self.summary.setText(f"Reading the transcripts… {formats.percent(done)}")

    def _arrived(self, stats: Stats) -> None:
        self.stats, every = stats, stats.requests_per_compaction
        compactions = formats.count(stats.compactions, "compaction")
        models = ", ".join(f"{row.label} {words.price(row)}" for row in stats.cost.rows[:4])
        gone = stats.sessions - stats.sessions_read
        self.summary.say(
            words.lines(
                words.joined(
                    f"{compactions} ({stats.auto_compactions:,} automatic), one every {every:,} "
                    "requests"
                    if every
                    else "No compactions",
                    models,
                ),
                f"Files, tools and clues leave out {formats.count(gone, 'session')} with no "
                "transcript."
                if gone
                else None,
            )
        )
        self._show()

    def _show(self) -> None:
        if (stats := self.stats) is None:
            self.plot.show_starts((), "Reading…")
            self.spenders.show_rows((), "Reading…")
            self.clues.show_rows((), "Reading…")
            self.steps.say(None)
            return
        self.plot.show_starts(
            stats.starts, "Choose one project above to see what its sessions start with."
        )
        steps = [f"▲ {words.when(s.time)}, {step_text(s)}" for s in stats.starts if s.growth]
        self.steps.say(words.lines(*steps[-3:]))
        spenders = stats.files if self.files.value else stats.tools
        self.spenders.show_rows(spenders, "None in the transcripts that remain.", top=True)
        self.clues.show_rows(stats.clues, "No clue has come up in more than one session.")
