"""Removes sessions from a ledger of any format.

A table needs no code here: its rows go with the session that its `session` column names, with the
root in its `root` column, or else with the last session of the folder in its `project` column.
"""

import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct

from brimful.store import forgotten
from brimful.store.ledger import Ledger


class Selection(Struct, frozen=True, kw_only=True):
    """What is to be forgotten."""

    sessions: frozenset[str] = frozenset()
    roots: frozenset[str] = frozenset()  # every mention of these goes too
    project: str | None = None  # the folder of a project that goes as a whole
    everything: bool = False
    for_good: bool = False  # the sessions are not read in again


class Stored(NamedTuple):
    """A session as a ledger names it."""

    folder: str | None
    branch: str | None
    title: str | None


class Contents(NamedTuple):
    sessions: dict[str, Stored]
    places: list[tuple[str, str]]  # root and session
    checkouts: dict[str, tuple[str, str]]  # by session: the top of its checkout, and its project


def _tables(db: sqlite3.Connection) -> dict[str, set[str]]:
    tables: dict[str, set[str]] = {}
    sql = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table'"""
    for table, column in db.execute(sql).fetchall():
        tables.setdefault(table, set()).add(column)
    return tables


def contents(db: sqlite3.Connection) -> Contents:
    rows = db.execute("SELECT id, project, branch, title FROM sessions ORDER BY updated DESC")
    sessions = {id: Stored(*rest) for id, *rest in rows}
    places, checkouts = db.execute("SELECT root, session FROM places").fetchall(), {}
    if "repositories" in _tables(db):
        rows = db.execute("SELECT session, top, main FROM repositories WHERE top NOT NULL")
        checkouts = {id: (top, main) for id, top, main in rows}
    return Contents(sessions, places, checkouts)


def delete(db: sqlite3.Connection, selection: Selection) -> None:
    """Call it within a transaction."""
    tables = _tables(db)
    if selection.everything:
        for table in tables.keys() - {"facts"}:
            db.execute(f'DELETE FROM "{table}"')
        return
    db.create_function("chosen", 1, selection.sessions.__contains__)
    folders = {f for (f,) in db.execute("SELECT project FROM sessions WHERE chosen(id)")}
    db.execute("DELETE FROM sessions WHERE chosen(id)")
    folders -= {folder for (folder,) in db.execute("SELECT project FROM sessions")}
    for table, columns in tables.items():
        if "session" in columns:
            db.execute(f'DELETE FROM "{table}" WHERE chosen(session)')
        elif "project" in columns and table != "sessions":
            db.executemany(f'DELETE FROM "{table}" WHERE project = ?', zip(folders))
        if "root" in columns:
            db.executemany(f'DELETE FROM "{table}" WHERE root = ?', zip(selection.roots))


def remove(ledger: Ledger, selection: Selection) -> None:
    """Leaves no trace in the file or its log."""
    digests = [forgotten.digest(id) for id in selection.sessions if selection.for_good]
    forgotten.add(digests)
    with ledger.transaction() as db:
        delete(db, selection)
        db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", zip(digests))
    ledger.query("VACUUM")
    ledger.scrub()


def forget(ledger: Ledger, session_ids: Collection[str]) -> None:
    """Remove sessions from the ledger, and keep them from being read in again."""
    remove(ledger, Selection(sessions=frozenset(session_ids), for_good=True))
