"""The ledgers that were set aside as damaged, or backed up before a migration.

Each may be the only record of sessions whose transcripts have gone, so one session is taken out
of it and the others stay.
"""

import re
import sqlite3
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

from brimful.store import forgetting
from brimful.store.forgetting import Contents, Selection, Stored
from brimful.store.pages import Pages, RawRow

_COMPANIONS = ("-wal", "-shm", "-journal")
_SESSION_COLUMNS = 11  # in format 1. Later formats add theirs at the end.


def _is_folder(value: str | None) -> bool:
    return bool(value and re.match(r"[/\\]|[A-Za-z]:", value))


def _salvage(rows: list[RawRow]) -> Contents:
    """A page does not say which table it is of, so rows are told by their shape."""
    found = Contents({}, [], {})
    for values, _, _ in rows:
        if len(values) < 2 or not (first := values[0]) or "\0" in first:
            continue
        if _is_folder(first):
            if len(values) == 2 and values[1]:
                found.places.append((first, values[1]))
        elif len(values) >= _SESSION_COLUMNS and not values[1] and _is_folder(values[2]):
            found.sessions[first] = Stored(*values[2:5])
        elif len(values) == 3 and values[1] and values[2] and _is_folder(values[1]):
            found.checkouts[first] = values[1], values[2]
    return found


class LedgerCopy:
    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def _pages(self) -> Pages | None:
        """None for a sound backup. SQLite never opens a damaged one, lest it discard the log."""
        if self.path.suffix == ".backup":
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(self.path)) as db:
                if (
                    db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
                    and db.execute("SELECT 1 FROM sqlite_master WHERE name = 'sessions'").fetchone()
                ):
                    return None
        return Pages(self.path)

    @cached_property
    def contents(self) -> Contents:
        if self._pages:
            return _salvage(self._pages.rows)
        with closing(sqlite3.connect(self.path)) as db:
            return forgetting.contents(db)

    def mentions(self, selection: Selection) -> bool:
        if pages := self._pages:
            return any(map(pages.holds, selection.sessions | selection.roots))
        sessions, places, _ = self.contents
        named = {*sessions, *(each for place in places for each in place)}
        return bool(named & (selection.sessions | selection.roots))

    def delete(self) -> None:
        for suffix in *_COMPANIONS, "":
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def remove(self, selection: Selection, known: dict[str, Stored]) -> None:
        """`known` is what any ledger says of each session, in case this one's row is unreadable."""
        if self._pages:
            self._blank(self._pages, selection, known)
            return
        try:
            with closing(sqlite3.connect(self.path)) as db:
                with db:
                    forgetting.delete(db, selection)
                db.execute("VACUUM")
        except sqlite3.Error as error:
            raise OSError(0, str(error)) from error

    def _blank(self, pages: Pages, selection: Selection, known: dict[str, Stored]) -> None:
        ids, named = selection.sessions, [*known.items(), *self.contents.sessions.items()]
        going = [stored for id, stored in named if id in ids]
        folders = {each.folder for each in going} - {s.folder for id, s in named if id not in ids}
        folders -= {
            f for id, both in self.contents.checkouts.items() if id not in ids for f in both
        }
        marks = {*ids, *selection.roots, *filter(None, folders)}
        rows = [row for row in pages.rows if not marks.isdisjoint(row.values[:3])]
        # An index holds a file's path or a request's id once more, beside a row number.
        keys = {row.values[0] for row in rows}
        rows += [row for row in pages.rows if row.values[1:] == [None] and row.values[0] in keys]
        words = {*marks, *(each.title for each in going)}
        pages.blank(rows, ids, filter(None, words))
        pages.save()


def beside(ledger: Path) -> list[LedgerCopy]:
    found = (*ledger.parent.glob("ledger.v*.backup"), *ledger.parent.glob("ledger.damaged-*"))
    return [LedgerCopy(path) for path in sorted(found) if not path.name.endswith(_COMPANIONS)]
