"""Where the dollars went, and why they differ from those of the period before."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from brimful import formats, palette
from brimful.desktop.window import cells, words
from brimful.desktop.window.inputs import Options
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.widgets import Button, Card, Label, column, fill, split
from brimful.model.cost import CHARGES, Cost, Difference

_NO_PERIOD = "Choose some dates above to see them beside the period before."


class Charge(NamedTuple):
    label: str
    usd: float
    share: float
    before: float | None


def _share(charge: Charge) -> Cell:
    bar = charge.share, palette.CATEGORY["tool_results"]
    return Cell(formats.percent(charge.share), tone="muted", bar=bar)


_CHARGES: list[Column[Charge]] = [
    Column("Bucket", lambda charge: charge.label, width=-3),
    Column("Share", _share, None, -2, True),
    cells.figure("Cost", lambda charge: charge.usd, formats.dollars, 10),
    cells.figure("Before", lambda charge: charge.before, formats.dollars, 10, "The period before"),
]
_DIFFERENCES: list[Column[Difference]] = [
    Column("What", lambda d: Cell(d.label, words.lines(d.label, d.detail), d.detail)),
    Column("Change", lambda d: d.usd_text, lambda d: d.usd, 11, True),
]


class Why(QWidget):
    def __init__(self, show_last_month: Callable[[], object]) -> None:
        super().__init__()
        self._cost: Cost | None = None
        self.headline, self.misses = Label(role="heading", wrap=True), Label(wrap=True)
        self.by = Options(
            "Difference by", {"causes": "Cause", "projects": "Project", "models": "Model"}
        )
        self.by.changed.connect(self._show_differences)
        self.last_month = Button("Last month", show_last_month, "link")
        self.differences = Table("The difference", _DIFFERENCES, lambda each: each.key)
        self.charges = Table("Dollars by bucket", _CHARGES, lambda each: each.label)
        self._spent = Card("", self.charges, foot=self.misses)
        cards = (
            Card("What explains the difference", self.differences, self.last_month, self.by),
            self._spent,
        )
        panes = split("why", dict.fromkeys(cards, 1), down=True)
        fill(self, column(self.headline, panes, gap=10, grow=panes))

    def show_cost(self, cost: Cost | None, dated: bool = False, empty: str = "") -> None:
        """`dated` says that `cost` covers just the period that its change is about."""
        self._cost, change = cost, cost.change if cost else None
        self.headline.say(change.headline if change else None)
        self._spent.title.say(words.joined("Where the dollars went", None if dated else "all time"))
        self.last_month.setVisible(cost is not None and not dated)
        self.misses.say(cost.cache_misses.text if cost and cost.usd else None)
        before = change.before.by_bucket if change and dated else {}
        spent, total = (cost.by_bucket, cost.usd) if cost else ({}, None)
        charges = [
            Charge(label, usd, usd / total if total else 0, before.get(key))
            for key, label in CHARGES.items()
            if (usd := spent.get(key, 0)) or before.get(key)
        ]
        self.charges.show_columns(len(_CHARGES) - (not before))
        nothing = empty or "No priced request in this range."
        self.charges.show_rows(sorted(charges, key=lambda each: -each.usd), nothing)
        self.differences.empty = empty or ("Nothing to compare." if dated else _NO_PERIOD)
        self._show_differences()

    def _show_differences(self) -> None:
        change = self._cost.change if self._cost else None
        self.differences.show_rows(getattr(change, self.by.value) if change else ())
