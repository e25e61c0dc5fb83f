"""Why the window is as full as it is, and what to do."""

from brimful import formats, palette
from brimful.desktop.window import cells, words
from brimful.desktop.window.inputs import Options
from brimful.desktop.window.links import Links, Selection, to_items
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.tabs.clues import Clues
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.widgets import Button, Card, Label, column, fill, row, split
from brimful.model.report import Grouping, Hog, Report

_GROUPINGS: dict[Grouping, str] = {
    "item": "Item",
    "tool": "Tool",
    "file": "File",
    "server": "Server",
}
_NOTHING = {
    "item": "Nothing",
    "tool": "No tool output",
    "file": "No file",
    "server": "No MCP server",
}


class Overview(Tab):
    title = "Overview"

    def __init__(self, links: Links) -> None:
        from brimful.desktop.window.tabs.trajectory import TrajectoryChart

        super().__init__(links)
        self._context = 1
        self.plot = TrajectoryChart(links)
        self.by_time = Options("Axis", {False: "Requests", True: "Time"})
        self.by_time.changed.connect(self._show_plot)
        reset = self.plot.reset_button()
        self.habits, self.cause = Label(role="caption"), Button("", self._open_cause, "link")
        chart = Card(
            "Context", self.plot, reset, self.by_time, foot=row(self.habits, None, self.cause)
        )

        self.grouping = Options("Group by", _GROUPINGS)
        self.grouping.changed.connect(self._show_largest)
        columns: list[Column[Hog]] = [
            Column("Name", self._name),
            Column("Share", self._share, None, 9, True, "Of the context"),
            Column("Tokens", self._size, lambda hog: hog.tokens, 6, True),
            cells.figure("Carrying", lambda h: h.carrying_usd, formats.dollars, 7, words.CARRYING),
        ]
        self.largest = Table("Largest items", columns, lambda hog: hog.items[0], links=True)
        self.largest.opened.connect(lambda h: links.evidence_asked.emit(to_items(h.label, h.items)))
        self._largest = Card("Largest", self.largest, self.grouping)
        self.clues = Clues(links)
        left = split("overview-left", {chart: 11, self._largest: 8}, down=True)
        fill(self, column(split("overview", {left: 13, self.clues: 8})))

    def _name(self, hog: Hog) -> Cell:
        by = self.grouping.value
        if by == "item" and self.report and hog.items[0] < len(self.report.items):
            return cells.item_name(self.report.items[hog.items[0]])
        note = formats.count(len(hog.items), "item")
        text = formats.basename(hog.label) if by == "file" else hog.label
        hover = words.lines(hog.label, words.joined(hog.category.label, note))
        return Cell(text, hover, note, swatch=palette.CATEGORY[hog.category])

    def _share(self, hog: Hog) -> Cell:
        share = hog.tokens / self._context
        text = formats.percent(share) if share >= 0.01 else "<1%"
        return Cell(text, tone="muted", bar=(share, palette.CATEGORY[hog.category]))

    def _size(self, hog: Hog) -> Cell:
        return Cell(words.size(hog.tokens, hog.basis), words.BASIS[hog.basis])

    def show_report(self, report: Report) -> None:
        self._show_plot()
        self._show_largest()
        self.clues.show_report(report)
        score, cause = report.status.habits, None
        if self.moment is not None:
            score = report.habits_at(self.moment, self.links.worker.glance.settings.habits)
            cause = report.steps[self.moment].cause
        if score:
            text = words.joined(f"Habits {score.score} of 100", words.signals(score))
            self.habits.say(text, words.lines(text, words.HABITS))
        else:
            self.habits.say(None)
        self.cause.setVisible(cause is not None)
        if cause is not None:
            self.cause.say("Read its largest addition ›", report.items[cause].label)

    def _show_plot(self) -> None:
        self.plot.show_report(self.report, self.moment, self.by_time.value)

    def _show_largest(self) -> None:
        if report := self.report:
            by, moment = self.grouping.value, self.moment
            context = (
                report.status.context.tokens if moment is None else report.steps[moment].context
            )
            self._context = context or 1
            self._largest.title.say(
                "Largest" if moment is None else f"Largest at request {moment + 1:,}"
            )
            hogs = report.largest(by, 30, report.in_context(moment))
            self.largest.show_rows(hogs, f"{_NOTHING[by]} is in the context.")

    def _open_cause(self) -> None:
        if self.report and self.moment is not None:
            self.links.reading_asked.emit(Selection(select=self.report.steps[self.moment].cause))

    def clear(self) -> None:
        super().clear()
        self._show_plot()
        self.clues.show_report(None)
