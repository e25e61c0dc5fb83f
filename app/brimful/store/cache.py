"""The evidence cache: a redacted digest, outline and trail of each session that was looked into.

It can be deleted at any time, and forgets a session when its transcript goes.
"""

import os
import sqlite3
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from brimful import paths
from brimful.errors import StoreReplaced
from brimful.store.redacting import RedactedDatabase

_TABLES = "digests", "skims", "trails", "loadouts", "memos", "loadout_folds"
DIGESTS, OUTLINES, TRAILS, LOADOUTS, MEMOS, LOADOUT_FOLDS = _TABLES
_MIGRATIONS = (
    "CREATE TABLE digests (session TEXT PRIMARY KEY, stamp TEXT NOT NULL, digest BLOB NOT NULL)",
    "CREATE TABLE skims (session TEXT PRIMARY KEY, stamp TEXT NOT NULL, skim BLOB NOT NULL)",
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE trails (session TEXT PRIMARY KEY, stamp TEXT NOT NULL, trail BLOB NOT NULL)",
    "CREATE TABLE loadouts (session TEXT PRIMARY KEY, stamp TEXT NOT NULL, loadout BLOB NOT NULL)",
    "CREATE TABLE memos (session TEXT PRIMARY KEY, stamp TEXT NOT NULL, memo BLOB NOT NULL)",
    "CREATE TABLE loadout_folds (session TEXT PRIMARY KEY, stamp TEXT NOT NULL, folds BLOB)",
)
_may_wait = ContextVar("may_wait", default=True)


@contextmanager
def never_waiting() -> Iterator[None]:
    """On this thread, a locked cache raises StoreBusy at once, whoever opens it."""
    token = _may_wait.set(False)
    try:
        yield
    finally:
        _may_wait.reset(token)


class Cache(RedactedDatabase):
    def __init__(self, wait: bool = True) -> None:
        wait = wait and _may_wait.get()
        super().__init__(paths.cache_file("evidence.db"), _MIGRATIONS, durable=False, wait=wait)

    def _rewrite(self, db: sqlite3.Connection) -> None:
        for table in _TABLES:  # each row is made again when it is next needed
            db.execute(f"DELETE FROM {table}")

    def get(self, table: str, session_id: str, stamp: str) -> bytes | None:
        if not (self._connection or os.path.lexists(self.path)):  # only a write makes the file
            return None
        with suppress(StoreReplaced):
            sql = f"SELECT * FROM {table} WHERE session = ? AND stamp = ?"
            for _, _, data in self.query(sql, (session_id, stamp)):
                return bytes(data)
        return None

    def get_all(self, table: str) -> dict[tuple[str, str], bytes]:
        """By session and stamp."""
        with suppress(StoreReplaced):
            return {(id, stamp): data for id, stamp, data in self.query(f"SELECT * FROM {table}")}
        return {}

    def put(self, table: str, session_id: str, stamp: str, data: bytes) -> None:
        self.put_all(table, [(session_id, stamp, data)])

    def put_all(self, table: str, rows: list[tuple[str, str, bytes]]) -> None:
        with suppress(StoreReplaced), self.transaction() as db:
            db.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", rows)

    def sessions(self) -> set[str]:
        with suppress(StoreReplaced):
            return {id for table in _TABLES for (id,) in self.query(f"SELECT session FROM {table}")}
        return set()

    def keep_only(self, session_ids: Container[str]) -> None:
        with suppress(StoreReplaced):
            for table in _TABLES:
                stored = self.query(f"SELECT session FROM {table}")
                if gone := [row for row in stored if row[0] not in session_ids]:
                    with self.transaction() as db:
                        db.executemany(f"DELETE FROM {table} WHERE session = ?", gone)
                    self.scrub()
