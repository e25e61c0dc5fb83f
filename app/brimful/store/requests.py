"""The ledger's requests. Each has one row, which ends the same in whatever order files are read."""

import sqlite3
from collections.abc import Collection, Sequence
from itertools import chain

from brimful.model.request import Request, credit, merge
from brimful.store.among import AMONG, among
from brimful.store.database import Database
from brimful.store.rows import REQUEST_COLUMNS, Stored, Update, Values, insert, request_row, stored

_SELECT = f"SELECT {', '.join(REQUEST_COLUMNS)} FROM requests"
# Nearly every request is new. For the rest, `clashed` notes the key and leaves the row alone.
# It takes bytes, because text would reach it cut off at a NUL.
_INSERT = f"""{insert("requests", REQUEST_COLUMNS)}
    ON CONFLICT DO UPDATE SET id = id WHERE clashed(CAST(id AS BLOB))"""
_UPDATE = f"UPDATE requests SET {', '.join(f'{c} = ?' for c in REQUEST_COLUMNS[1:])} WHERE id = ?"
_TRANSFERS = "transfers"


def _guests(db: sqlite3.Connection) -> set[str]:
    """The sessions that only roots given with `--root` hold."""
    if not db.execute("SELECT 1 FROM guests WHERE sure").fetchone():
        return set()
    sql = """SELECT session FROM places GROUP BY session
        HAVING min(root IN (SELECT root FROM guests WHERE sure))"""
    return {session for (session,) in db.execute(sql)}


def _read(row: Values, guests: Collection[str]) -> Stored:
    found = stored(row)
    found.request.guest = found.request.session in guests
    return found


def _drop_outdated(db: sqlite3.Connection, update: Update) -> None:
    """Remove what an older translator made of the part of a file that has just been read again.

    Requests from outside that span of time stay, since the file no longer holds them.
    """
    if session := update.session:
        db.execute(
            """DELETE FROM requests
            WHERE session = ? AND source = ? AND format < ? AND time BETWEEN ? AND ?""",
            (session.id, update.file.agent, update.file.format, session.started, session.updated),
        )


def _merge_clashes(
    db: sqlite3.Connection, rows: list[Values], outdated: Collection[tuple[str, str]]
) -> set[str]:
    """Merge rows with the stored ones of the same keys. Gives the sessions that this changes."""
    found = db.execute(f"{_SELECT} WHERE id {AMONG}", (among({row[0] for row in rows}),))
    before = {row[0]: row for row in found}
    merged: dict[str, Stored] = {}
    guests = _guests(db)
    for row in rows:
        if row[0] in merged or row != before[row[0]]:
            old, new = merged.get(row[0]) or _read(before[row[0]], guests), _read(row, guests)
            if old.format < new.format and (old.request.session, old.source) in outdated:
                merged[row[0]] = new  # its own file is to be read again, and has its say then
            else:
                owner = new if credit(new.request) < credit(old.request) else old
                merged[row[0]] = owner._replace(request=merge(old.request, new.request))
    sessions, transferred = set(), False
    for key, each in merged.items():
        if (row := request_row(*each)) != before[key]:
            db.execute(_UPDATE, (*row[1:], key))
            was = stored(before[key]).request.session
            sessions |= {was, each.request.session}
            transferred |= was != each.request.session
    if transferred:
        sql = "INSERT INTO facts VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1"
        db.execute(sql, (_TRANSFERS,))
    return sessions


def save(db: sqlite3.Connection, updates: Sequence[Update]) -> None:
    """Call this before the updates' files are saved, while those still tell their old format."""
    stale = {update.file.session for update in updates if update.requests or update.withdrawn}
    outdated: set[tuple[str, str]] = set()
    for client, format in {(update.file.client, update.file.format) for update in updates}:
        sql = "SELECT session, agent FROM files WHERE client = ? AND format < ?"
        outdated.update(db.execute(sql, (client, format)))
    for update in updates:
        session = update.file.session
        if (session, update.file.agent) in outdated:
            _drop_outdated(db, update)
            stale.add(session)
        for key in update.withdrawn:
            db.execute("DELETE FROM requests WHERE id = ? AND session = ?", (key, session))
    clashes: set[str] = set()
    db.create_function("clashed", 1, lambda key: clashes.add(key.decode()))
    rows = list(chain.from_iterable(update.requests for update in updates))
    db.executemany(_INSERT, rows)
    if clashes:
        stale |= _merge_clashes(db, [row for row in rows if row[0] in clashes], outdated)
    db.executemany("INSERT OR IGNORE INTO stale_spend (session) VALUES (?)", zip(stale))


def transfers(ledger: Database) -> int:
    """Rises whenever a request is credited to another session than before."""
    rows = ledger.query("SELECT value FROM facts WHERE name = ?", (_TRANSFERS,))
    return int(rows[0][0]) if rows else 0


def keys_of(ledger: Database, session_id: str) -> set[str]:
    rows = ledger.query("SELECT id FROM requests WHERE session = ?", (session_id,))
    return {key for (key,) in rows}


def find(ledger: Database, keys: Collection[str], format: int) -> list[Request]:
    """Without those that an older translator read from a file which is yet to be read again."""
    current = """(format >= ? OR (session, source) NOT IN
        (SELECT session, agent FROM files WHERE format < ?))"""
    sql = f"{_SELECT} WHERE id {AMONG} AND {current}"
    if not keys:
        return []
    with ledger.connect() as db:
        guests = _guests(db)
        return [
            _read(row, guests).request for row in db.execute(sql, (among(keys), format, format))
        ]
