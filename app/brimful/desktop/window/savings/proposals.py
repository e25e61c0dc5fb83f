"""The savings in order, with the chosen one explained below, and its Apply or Undo."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from brimful import formats
from brimful.desktop.dialogs.wiring import Confirmation
from brimful.desktop.window import cells
from brimful.desktop.window.links import Links
from brimful.desktop.window.savings.curve import HOLLOW, CurvePlot
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.widgets import Button, Card, Frame, Label, column, fill, row, split
from brimful.model.saving import Saving, SavingState, explanation, share_text, worth
from brimful.services.savings import changes
from brimful.services.savings.changes import Change

_STATES = {
    SavingState.APPLIED: Cell("Applied", "Waiting for later sessions", tone="accent"),
    SavingState.CONFIRMED: Cell("✓ Confirmed", "Later sessions show it", tone="accent"),
    SavingState.REFUTED: Cell("✗ Refuted", "Later sessions do not show it", tone="danger"),
}


def _dollars(saving: Saving) -> Cell:
    if saving.upper_bound:
        hover = "The most that it can save. The total leaves it out."
        return Cell(f"up to {formats.dollars(saving.usd)}", hover, tone="muted")
    return Cell(formats.dollars(saving.usd))


def _state(saving: Saving) -> Cell:
    return _STATES.get(saving.state) or Cell(
        "Ready" if saving.can_apply else "By hand", tone="muted"
    )


_COLUMNS: list[Column[Saving]] = [
    Column("Change", lambda saving: saving.title, lambda saving: saving.title),
    Column("Saves", _dollars, lambda saving: saving.usd, 12, True, "At API list prices"),
    cells.figure("Of usage", lambda s: s.share, share_text, 8, "What counts on a subscription"),
    cells.figure(
        "Tokens", lambda s: s.tokens_per_request, lambda n: formats.tokens(n, True), 7,
        "Taken out of every request",
    ),
    Column("State", _state, lambda saving: saving.state, 12),
]  # fmt: skip


class Proposals(QWidget):
    changed = Signal()  # one was applied or undone

    def __init__(self, links: Links) -> None:
        super().__init__()
        self._links = links
        self.dialog: Confirmation | None = None
        self.table = Table("Savings, largest first", _COLUMNS, lambda saving: saving.id)
        self.title, self.worth = Label(role="heading", wrap=True), Label(role="figure")
        self.detail, self.how = Label(wrap=True), Label(role="muted", wrap=True)
        self.source = Label(role="caption")
        self.button = Button("Apply…", self._plan, "primary")
        self.undo = Button("Undo…", self._plan)
        buttons = row(self.button, self.undo, None)
        text, scroll = QWidget(), QScrollArea(widgetResizable=True)
        text.setProperty("role", "bare")
        fill(text, column(self.title, self.worth, self.detail, self.how, self.source, None))
        scroll.setWidget(text)
        scroll.setAccessibleName("About this saving")
        self.about = Frame("card", column(scroll, buttons, grow=scroll), 14, 12, 8, 12)
        self.plot = CurvePlot()
        self.chart = Card(
            "Cost against compactions a day", self.plot, foot=Label(HOLLOW, "caption")
        )
        self.below = split("savings-below", {self.about: 1, self.chart: 1})
        listed = Frame("card", column(self.table), 4, 4, 4, 4)
        fill(self, column(split("savings", {listed: 4, self.below: 5}, down=True)), 0, 10, 0, 0)
        self.table.picked.connect(self._explain)
        self.table.opened.connect(lambda _: self._plan())

    def show_savings(self, savings: tuple[Saving, ...], empty: str) -> None:
        self.table.show_rows(savings, empty)
        if savings and self.table.current is None:
            self.table.selectRow(0)
        self._explain()

    def _explain(self) -> None:
        saving = self.table.current
        self.below.setVisible(saving is not None)
        if saving is None:
            return
        self.title.say(saving.title)
        self.worth.say(("Predicted: " if saving.effect else "") + worth(saving))
        self.detail.say(explanation(saving))
        self.how.say(None if saving.effect else saving.switch.how)
        self.source.say(saving.source and f"From: {saving.source}", saving.source)
        self.button.setVisible(saving.can_apply)
        self.undo.setVisible(saving.effect is not None)
        self.chart.setVisible(saving.curve is not None)
        self.plot.show_curve(saving.curve)

    def _plan(self) -> None:
        saving = self.table.current
        if saving and saving.effect:
            plan = partial(changes.plan_undo, saving.id)
        elif saving and saving.can_apply:
            plan = partial(changes.plan_apply, saving)
        else:
            return
        links = self._links
        links.worker.ask(lambda _: plan(), self._confirm, key=self, failed=links.failed.emit)

    def _confirm(self, change: Change) -> None:
        def carry_out() -> None:
            self._links.worker.ask(
                lambda _: changes.carry_out(change),
                lambda _: self.changed.emit(),
                failed=self._links.failed.emit,
            )

        self.dialog = dialog = Confirmation(change, self)
        dialog.setWindowTitle("Undo this saving?" if change.undoes else "Apply this saving?")
        dialog.accepted.connect(carry_out)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
