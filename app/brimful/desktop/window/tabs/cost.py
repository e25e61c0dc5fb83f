"""What the session has cost: over time, by bucket, model and subagent, and in cache misses."""

from typing import NamedTuple

from brimful import formats, palette
from brimful.desktop.window import cells, words
from brimful.desktop.window.inputs import Options
from brimful.desktop.window.links import Links, Selection
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Button, Card, Label, column, fill, split
from brimful.model.cost import CHARGES, LIST_PRICES, CacheMiss
from brimful.model.report import Report


class Line(NamedTuple):
    key: str
    label: str
    tokens: int | None
    usd: float | None
    price: str
    share: float | None


def lines(report: Report, by: str) -> list[Line]:
    cost, found = report.cost, []
    if by == "Bucket":
        for key, label in CHARGES.items():
            tokens, usd = getattr(cost.tokens, key, None), report.cost_by_bucket.get(key)
            if tokens or usd:
                found.append(
                    (key, label, tokens, usd, "unpriced" if usd is None else formats.dollars(usd))
                )
    else:
        rows = cost.rows if by == "Model" else report.cost_by_agent
        found = [(r.key, r.label, r.tokens.total, r.usd, words.price(r)) for r in rows]
    shared = [Line(*each, each[3] / cost.usd if each[3] and cost.usd else None) for each in found]
    return sorted(shared, key=lambda line: -(line.usd or 0))


def _share(line: Line) -> Cell:
    bar = None if line.share is None else (line.share, palette.CATEGORY["tool_results"])
    return Cell(formats.percent(line.share), tone="muted", bar=bar)


_LINES: list[Column[Line]] = [
    Column("Name", lambda line: line.label, lambda line: line.label),
    Column("Share", _share, None, 9, True),
    cells.figure(
        "Tokens", lambda line: line.tokens, formats.tokens, 6, "observed: the API's counts"
    ),
    Column("Cost", lambda line: line.price, lambda line: line.usd or 0, 8, True),
]
_MISSES: list[Column[CacheMiss]] = [
    cells.figure("#", lambda miss: miss.request + 1, width=4, hover="The request"),
    Column(
        "Cause",
        lambda m: Cell(
            m.cause[0].upper() + m.cause[1:],
            f"Request {m.request + 1:,}, {formats.moment(m.time)}\n{m.cause}",
        ),
    ),
    cells.figure(
        "Tokens", lambda miss: miss.tokens, formats.tokens, 6, "Cached already, and written again"
    ),
    cells.figure(
        "Extra", lambda m: m.usd, formats.dollars, 6, "More than reading them would have cost"
    ),
]


class Costs(Tab):
    title = "Cost"

    def __init__(self, links: Links) -> None:
        from brimful.desktop.window.tabs.spending import Spending

        super().__init__(links)
        self.plot, self.note = Spending(), Label(role="caption", wrap=True)
        self.prices = Button("Set prices…", self._set_prices, "link")
        self._chart = Card("", self.plot, self.plot.reset_button(), self.prices, foot=self.note)
        self.by = Options("Cost by", {name: name for name in ("Bucket", "Model", "Agent")})
        self.by.changed.connect(self._show_lines)
        self.lines = Table("Cost", _LINES, lambda line: line.key)
        self.lines.empty = "No request has been made yet."
        self.misses = Table("Cache misses", _MISSES, lambda miss: miss.request, links=True)
        self.misses.empty = "Nothing that was cached had to be written again."
        self.misses.opened.connect(
            lambda miss: links.evidence_asked.emit(Selection(request=miss.request))
        )
        self._misses = Card("", self.misses)
        below = split("cost-below", {Card("Cost by", self.lines, self.by): 1, self._misses: 1})
        fill(self, column(split("cost", {self._chart: 1, below: 1}, down=True)))

    def _set_prices(self) -> None:
        if self.report and (unpriced := self.report.cost.unpriced_models):
            self.links.settings_asked.emit(f"prices/{unpriced[0]}")

    def show_report(self, report: Report) -> None:
        cost, misses = report.cost, report.misses()
        self.plot.show_report(report, misses)
        self._chart.title.say(
            words.joined(words.price(cost), formats.count(cost.requests, "request"))
        )
        unbilled = report.unbilled_compactions
        notes = (
            report.inheritance.text if report.inheritance else "",
            "◆ marks a cache miss." if misses and cost.usd else "",
            f"{LIST_PRICES} Table of {cost.prices_dated}.",
            words.unpriced(cost),
            f"Leaves out {formats.count(unbilled, 'compaction call')} that this client did not "
            "record."
            if unbilled
            else "",
        )
        self.note.say(" ".join(filter(None, notes)))
        self.prices.setVisible(bool(cost.unpriced_models))
        wasted = sum(miss.usd or 0 for miss in misses)
        self._misses.title.say(
            words.joined("Cache misses", formats.dollars(wasted) if wasted else None)
        )
        self.misses.show_rows(sorted(misses, key=lambda miss: -miss.tokens))
        self._show_lines()

    def _show_lines(self) -> None:
        if self.report:
            self.lines.show_rows(lines(self.report, self.by.value))

    def clear(self) -> None:
        super().clear()
        self.plot.show_report(None, [])
