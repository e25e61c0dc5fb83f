"""Searches the text of the sessions in range. Hits stream in, and each opens its item."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from brimful import formats, palette
from brimful.desktop.window import cells, words
from brimful.desktop.window.inputs import search_box
from brimful.desktop.window.links import Links
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Cell, Column
from brimful.desktop.window.widgets import Button, Card, column, fill, row
from brimful.model.item import category_of
from brimful.services.history import search
from brimful.services.history.history import Session
from brimful.services.history.search import Found, Hit

MOST = 2_000
_PROMPT = (
    "Find any text in the prompts, replies and tool output of the sessions in range. Transcripts "
    "are read as you search: no text is stored."
)


def _match(hit: Hit) -> Cell:
    hover = words.lines(
        words.joined(words.kind(hit.kind), "in a subagent" if hit.agent else None), hit.snippet
    )
    return Cell(hit.snippet, hover, swatch=palette.CATEGORY[category_of(hit.kind, "")])


def _session(hit: Hit) -> Cell:
    name = hit.title or formats.short_id(hit.session_id)
    return Cell(name, words.lines(name, hit.project), tone="muted")


_COLUMNS: list[Column[Hit]] = [
    Column("Match", _match, lambda hit: hit.kind),
    Column("Session", _session, lambda hit: hit.title or "", 18),
    cells.time("When", lambda hit: hit.time),
]


class Search(QWidget):
    def __init__(self, links: Links) -> None:
        super().__init__()
        self._links = links
        self.sessions: Sequence[Session] = ()
        self._hits: list[Hit] = []
        self._done: float | None = None  # None unless a search is running
        self.query = search_box("Search the text of all sessions")
        self.query.setMaxLength(search.LONGEST_QUERY)
        self.query.returnPressed.connect(self.start)
        self.button = Button("Search", self._press, "primary")
        self.table = Table("Matches", _COLUMNS, id, links=True)
        self.table.opened.connect(self._open)
        self.card = Card("", self.table)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(lambda: self._show(f"searching… {formats.percent(self._done)}"))
        fill(self, column(row(self.query, self.button, gap=6), self.card, gap=10), 0, 10, 0, 0)
        self.clear()

    def _open(self, hit: Hit) -> None:
        self._links.text_sought.emit(self.query.text().strip())
        self._links.session_asked.emit(hit.session_id, hit.agent, hit.offset)

    def _press(self) -> None:
        if self._done is None:
            self.start()
        else:
            self._end("stopped")

    def start(self) -> None:
        self.clear()
        if query := self.query.text().strip():
            sessions, self._done = self.sessions, 0
            self.button.say("Stop")
            self._show("searching…")
            self._timer.start()
            self._links.worker.ask(
                lambda monitor: search.search(monitor.workspace, sessions, query),
                lambda _: self._end(None), key=self, each=self._more, failed=self._end,
            )  # fmt: skip

    def _more(self, found: Found) -> None:
        self._hits += found.hits
        self._done = found.done
        if len(self._hits) >= MOST:
            del self._hits[MOST:]
            self._end("stopped there: narrow the search to see the rest")

    def _end(self, why: str | None) -> None:
        self._links.worker.cancel(self)
        self._timer.stop()
        self._done = None
        self.button.say("Search")
        self._show(why)

    def _show(self, state: str | None) -> None:
        self.card.title.say(words.joined(formats.count(len(self._hits), "hit"), state))
        empty = (
            "Nothing found. Try fewer words, or a wider range."
            if self._done is None
            else "Searching…"
        )
        self.table.show_rows(tuple(self._hits), empty)

    def clear(self) -> None:
        self._hits = []
        self._end(None)
        self.card.title.say("Matches")
        self.table.show_rows((), _PROMPT)
