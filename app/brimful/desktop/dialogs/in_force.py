"""Lists the limits or the prices that hold now, each with a link that starts changing it."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QGridLayout

from brimful.desktop.dialogs.controls import button, label
from brimful.desktop.dialogs.tables import Rows, Table
from brimful.desktop.window.widgets import Label
from brimful.formats import UNKNOWN
from brimful.services.in_force import InForce


def limit_cells(found: InForce) -> list[str]:
    return [str(found.limit), found.limit.explanation]


def price_cells(buckets: Sequence[str], found: InForce) -> list[str]:
    return [_rate(found.rates[bucket]) for bucket in buckets]


def _rate(usd: float | None) -> str:
    if usd is None:
        return UNKNOWN
    return f"${usd:.2f}" if usd == round(usd, 2) else f"${usd:g}"


class InForceList(Rows):
    """`headings` gives each column's least width. `editor` is where a value is changed."""

    def __init__(
        self, editor: Table, headings: dict[str, int], cells: Callable[[InForce], list[str]]
    ) -> None:
        super().__init__()
        self._editor, self._headings, self._cells = editor, headings, cells

    def show_models(self, models: Sequence[InForce]) -> None:
        self.redraw(self._fill, models)

    def _fill(self, grid: QGridLayout, models: Sequence[InForce]) -> None:
        if not models:
            grid.addWidget(label("Each model appears here once a session has used it.", "muted"))
            return
        grid.addWidget(label("Model", "caption"), 0, 0)
        for column, (heading, width) in enumerate(self._headings.items(), 1):
            grid.addWidget(label(heading, "caption"), 0, column)
            grid.setColumnMinimumWidth(column, width)
        for row, found in enumerate(models, 1):
            grid.addWidget(name := Label(), row, 0)
            name.say(found.model, found.model)
            for column, text in enumerate(self._cells(found), 1):
                grid.addWidget(label(text), row, column)
            change = button("Change", partial(self._editor.start, found.model), "link")
            change.setAccessibleName(f"Change {found.model}")
            grid.addWidget(change, row, len(self._headings) + 1)
