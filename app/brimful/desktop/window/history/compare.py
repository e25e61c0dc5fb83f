"""Sessions side by side: their trajectories overlaid, then their figures and composition."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from brimful import formats, palette
from brimful.desktop.window import words
from brimful.desktop.window.composition import describe
from brimful.desktop.window.history.charts import SERIES, Overlay
from brimful.desktop.window.links import Links
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.widgets import Card, Frame, column, fill, split
from brimful.model.item import CATEGORIES, Category
from brimful.services.history import comparison
from brimful.services.history.comparison import Compared
from brimful.services.history.history import History, Session

Fact = tuple[Cell, Callable[[Compared], Cell | str]]
_PROMPT = (
    f"Select 2 to {len(SERIES)} sessions on the Sessions tab, with Ctrl or Shift, and click "
    "Compare."
)


def _habits(compared: Compared) -> Cell | str:
    if (score := compared.habits) is None:
        return formats.UNKNOWN
    signals = words.signals(score)
    return Cell(f"{score.score} of 100", words.lines(signals, words.HABITS), signals)


def _peak(compared: Compared) -> Cell:
    session = compared.session
    fill = formats.percent(session.peak_fill) if session.peak_fill else ""
    return Cell(formats.tokens(session.peak_context), note=fill)


_FACTS: dict[str, Callable[[Compared], Cell | str]] = {
    "Project": lambda c: Cell(
        formats.basename(c.session.project_name), note=c.session.branch or ""
    ),
    "Started": lambda c: formats.moment(c.session.started),
    "Models": lambda c: ", ".join(c.session.models),
    "Cost": lambda c: "unpriced" if c.session.usd is None else formats.dollars(c.session.usd),
    "Requests": lambda c: Cell(
        f"{c.session.requests:,}", note=f"{formats.tokens(c.session.tokens)} tokens"
    ),
    "First context": lambda c: formats.tokens(c.session.first_context),
    "Peak context": _peak,
    "Compactions": lambda c: f"{c.session.compactions:,}",
}


def _category(category: Category) -> Fact:
    colour = palette.CATEGORY[category]

    def cell(compared: Compared) -> Cell:
        share = next((s for s in compared.composition if s.category is category), None)
        if share is None:
            return Cell(formats.UNKNOWN, tone="muted")
        part = formats.percent(share.tokens / sum(s.tokens for s in compared.composition))
        return Cell(
            words.size(share.tokens, share.basis), describe(share, compared.composition), part
        )

    return Cell(category.label, f"{category.label} in the last window", swatch=colour), cell


class Compare(QWidget):
    def __init__(self, links: Links) -> None:
        super().__init__()
        self._links = links
        self.compared: Sequence[Compared] = ()
        self.plot = Overlay()
        columns: list[Column[Fact]] = [Column("", lambda fact: fact[0], width=16)]
        columns += [Column("", partial(self._cell, number)) for number in range(len(SERIES))]
        self.table = Table("Sessions side by side", columns, lambda fact: fact[0].text)
        self.table.horizontalHeader().hide()
        self._figures = Frame("card", column(self.table), 4, 4, 4, 4)
        chart = Card("Context by request", self.plot, self.plot.reset_button())
        fill(self, column(split("compare", {chart: 2, self._figures: 3}, down=True)))
        self.show_sessions(())

    def _cell(self, number: int, fact: Fact) -> Cell | str:
        return fact[1](self.compared[number]) if number < len(self.compared) else ""

    def show_sessions(self, sessions: Sequence[Session]) -> None:
        self._links.worker.cancel(self)
        self._show((), "Reading the transcripts…" if sessions else _PROMPT)
        if sessions:
            self._links.worker.ask(
                lambda monitor: comparison.compare(History(monitor.workspace), sessions),
                self._show, key=self, failed=self.plot.show_empty,
            )  # fmt: skip

    def _show(self, compared: Sequence[Compared], empty: str = "") -> None:
        self.compared = compared
        self.plot.show_compared(compared, empty)
        colours = {
            c.session.session_id: colour for c, colour in zip(compared, SERIES, strict=False)
        }
        facts: list[Fact] = [
            (
                Cell("Session", tone="muted"),
                lambda c: Cell(c.session.name, swatch=colours[c.session.session_id]),
            ),
            *((Cell(name, tone="muted"), cell) for name, cell in _FACTS.items()),
        ]
        if held := {share.category for c in compared for share in c.composition}:
            facts.append((Cell("Habits", tone="muted"), _habits))
            facts.append(
                (
                    Cell("Last window", tone="muted"),
                    lambda c: Cell(
                        "", stack=[(s.tokens, palette.CATEGORY[s.category]) for s in c.composition]
                    ),
                )
            )
            facts += [_category(category) for category in CATEGORIES if category in held]
        self.table.show_columns(len(compared) + 1)
        self.table.show_rows(facts if compared else (), top=True)
        self._figures.setVisible(bool(compared))
