"""The clues of a thread, grouped by kind, each with its evidence and its action."""

from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from brimful import formats, palette
from brimful.desktop.window import words
from brimful.desktop.window.links import Links, to_items
from brimful.desktop.window.widgets import Button, Card, Frame, Label, column, fill, row, tip
from brimful.model.report import Clue, Report
from brimful.services.monitor import open_session

_MORE = 10  # clues of one kind that each click on "more" adds
_LOOKING = "Clues follow once the earlier cycles have been read."
_NONE = "Nothing to act on. A clue appears here when something wastes room or money."


class ClueCard(QWidget):
    """Cards are used again for other clues, so that an update moves neither focus nor scroll."""

    def __init__(self, panel: "Clues") -> None:
        super().__init__()
        self._panel = panel
        self.clue: Clue | None = None
        self._state: object = None
        self.mark, self.kind, self.stake = Label(), Label(role="caption"), Label(role="caption")
        self.title, self.detail = Label("", "heading", True), Label("", "muted", True)
        self.action = Label(wrap=True)
        self.copy = Button("Copy", self._copy, "link")
        self.evidence = Button("Evidence", self._open, "link")
        self.dismiss = Button("", self._dismiss, "link")
        self.more = Button("", self._show_more, "link")
        text = column(
            Frame("rule"),
            row(self.mark, self.kind, None, self.stake, gap=5),
            self.title,
            self.detail,
            self.action,
            gap=4,
        )
        text.insertSpacing(1, 3)
        text.setContentsMargins(4, 0, 4, 0)
        buttons = row(self.copy, self.evidence, self.dismiss, None, self.more, gap=4)
        fill(self, column(text, buttons, gap=4), 4, 0, 4, 8)

    def show_clue(self, clue: Clue, more: int) -> None:
        self.clue = clue
        if self._state == (state := (clue, more)):
            return
        self._state, (mark, level) = state, words.SEVERITY[clue.severity]
        self.mark.say(mark, f"{clue.severity.capitalize()} severity")
        self.mark.setAccessibleName(f"{clue.severity} severity")
        if (sheet := f"QLabel {{ color: {palette.LEVEL[level]} }}") != self.mark.styleSheet():
            self.mark.setStyleSheet(sheet)
        self.kind.say(words.kind(clue.kind))
        stake = words.joined(
            words.size(clue.tokens, clue.basis) if clue.tokens else None,
            formats.dollars(clue.usd) if clue.usd else None,
        )
        self.stake.say(stake, f"The tokens and dollars at stake ({clue.basis})")
        self.title.say(clue.title)
        self.detail.say(clue.detail)
        self.action.say(f"→ {clue.action}")
        self.copy.setVisible(bool(clue.paste))
        tip(self.copy, f"To paste into the session:\n{clue.paste}")
        self.evidence.setVisible(bool(clue.evidence))
        self.dismiss.say("Restore" if clue.dismissed else "Dismiss")
        self.more.setVisible(bool(more))
        self.more.say(f"{more} more", "More clues of this kind")

    def _copy(self) -> None:
        if self.clue and self.clue.paste:
            self.copy.copy(self.clue.paste)

    def _open(self) -> None:
        if self.clue:
            scope = to_items(words.kind(self.clue.kind), self.clue.evidence)
            self._panel.links.reading_asked.emit(scope)

    def _dismiss(self) -> None:
        if self.clue:
            self._panel.dismiss(self.clue)

    def _show_more(self) -> None:
        if self.clue:
            self._panel.expand(self.clue.kind)


class Clues(Card):
    def __init__(self, links: Links) -> None:
        self.dismissed = Button("", role="segment", hover="Show the dismissed clues instead")
        self.dismissed.setCheckable(True)
        self.none = Label(role="muted", wrap=True)
        self.none.setContentsMargins(8, 4, 8, 0)
        self._list, inside = column(self.none, None, gap=0), QWidget()
        inside.setProperty("role", "bare")
        fill(inside, self._list)
        self.area = QScrollArea(widgetResizable=True)
        self.area.setAccessibleName("Clues")
        self.area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.area.setWidget(inside)
        super().__init__("Clues", self.area, self.dismissed)
        self.setMinimumWidth(250)
        self.links = links
        self.entries: list[ClueCard] = []
        self._report: Report | None = None
        self._shown: dict[str, int] = {}  # how many of a kind, where the user asked for more
        self.dismissed.clicked.connect(lambda: self.show_report(self._report))

    def show_report(self, report: Report | None) -> None:
        self._report, clues = report, report.clues if report else ()
        if report is None:
            self._shown.clear()
            self.area.verticalScrollBar().setValue(0)
        hidden = sum(clue.dismissed for clue in clues)
        self.dismissed.setVisible(bool(hidden))
        self.dismissed.setChecked(bool(hidden) and self.dismissed.isChecked())
        self.dismissed.say(f"{hidden} dismissed", "Show the dismissed clues, to restore them")
        wanted = [clue for clue in clues if clue.dismissed == self.dismissed.isChecked()]
        rows: list[tuple[Clue, int]] = []
        for kind, group in groupby(wanted, key=lambda clue: clue.kind):
            same = list(group)
            *first, last = same[: self._shown.get(kind, 1)]
            rows += [*((clue, 0) for clue in first), (last, len(same) - len(first) - 1)]
        while len(self.entries) < len(rows):
            self.entries.append(ClueCard(self))
            self._list.insertWidget(len(self.entries), self.entries[-1])
        for number, entry in enumerate(self.entries):
            if number < len(rows):
                entry.show_clue(*rows[number])
            entry.setVisible(number < len(rows))
        self.none.say(None if rows else _LOOKING if report and report.present_only else _NONE)

    def expand(self, kind: str) -> None:
        self._shown[kind] = self._shown.get(kind, 1) + _MORE
        self.show_report(self._report)

    def dismiss(self, clue: Clue) -> None:
        if self._report:
            session_id = self._report.status.session_id
            self.links.worker.ask(
                lambda monitor: open_session.dismiss(
                    monitor, session_id, clue.id, not clue.dismissed
                ),
                failed=self.links.failed.emit,
            )
