"""Redacts stored text again when the rules have changed, and leaves no trace of the old text.

Two rows of `facts` hold the version of the rules: one once the rows are rewritten, and one once
the file, its log and its backups are clean. A step that cannot be done now, on a locked file or a
full disk, is tried again when the store is next opened.
"""

import sqlite3
from contextlib import closing, suppress

from brimful.redact import MARK, RULES_VERSION, preview, redact, shown
from brimful.store.database import Database

_REWRITTEN, _SCRUBBED = "redacted by", "scrubbed by"
# Columns of these names hold text from a transcript, in any table and any format of the ledger.
_TEXT_COLUMNS = frozenset({"title", "branch", "project", "model", "version"})
_TITLE_WIDTH = 80
_RANDOM_ENDING = "Xq7Zk2Vw9Jt4Qz8Kx3Wv"


class RedactedDatabase(Database):
    """A store with a `facts` table. One that is not laid out as the ledger overrides `_rewrite`."""

    def _rewrite(self, db: sqlite3.Connection) -> None:
        """Bring the rows of the store, or of a backup of it, up to the current rules."""
        _rewrite_ledger(db)

    def _open(self) -> sqlite3.Connection:
        db = super()._open()
        sql = "SELECT name FROM facts WHERE name IN (?, ?) AND value >= ?"
        done = {name for (name,) in db.execute(sql, (_REWRITTEN, _SCRUBBED, RULES_VERSION))}
        # The status line and hooks, which wait for nothing, leave the slow step to others.
        scrubs = _SCRUBBED not in done and self._wait > 0
        if scrubs or _REWRITTEN not in done:
            with suppress(sqlite3.OperationalError), self.hurried():
                if self._is_new:
                    _note(db, _REWRITTEN)
                elif _REWRITTEN not in done:
                    self._rewrite_at_once(db)
                if scrubs and self._scrub_every_copy(db):
                    _note(db, _SCRUBBED)
        return db

    def _rewrite_at_once(self, db: sqlite3.Connection) -> None:
        with db:
            db.execute("BEGIN IMMEDIATE")
            self._rewrite(db)
            _note(db, _REWRITTEN)

    def _scrub_every_copy(self, db: sqlite3.Connection) -> bool:
        for path in self.path.parent.glob(f"{self.path.stem}.v*.backup"):
            try:
                with closing(
                    sqlite3.connect(path, timeout=self._wait, isolation_level=None)
                ) as backup:
                    self._rewrite_at_once(backup)
                    backup.execute("VACUUM")
            except sqlite3.OperationalError:
                raise
            except sqlite3.DatabaseError:
                continue  # a damaged backup cannot be rewritten, and says nothing of the store
        if self._is_new:
            return True
        db.execute("VACUUM")
        is_busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_busy


def _note(db: sqlite3.Connection, fact: str) -> None:
    db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (fact, RULES_VERSION))


def _rewrite_ledger(db: sqlite3.Connection) -> None:
    # A checkpoint holds the same text. Without one, a transcript that grows is read from the top.
    db.execute("UPDATE files SET checkpoint = NULL WHERE checkpoint IS NOT NULL")
    columns = db.execute(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table'"
    ).fetchall()
    for table, column in columns:
        if column in _TEXT_COLUMNS:
            _rewrite_column(db, table, column)


def _rewrite_column(db: sqlite3.Connection, table: str, column: str) -> None:
    again = _title_again if column == "title" else shown
    texts = db.execute(f"SELECT DISTINCT {column} FROM {table} WHERE typeof({column}) = 'text'")
    changed = {old: new for (old,) in texts.fetchall() if old and (new := again(old)) != old}
    if not changed:
        return
    db.create_function("again", 1, changed.get)
    which = f"WHERE again({column}) IS NOT NULL"
    if table == "spend":  # two models may become one, so their sums are made again
        db.execute(f"INSERT OR IGNORE INTO stale_spend SELECT session FROM spend {which}")
    db.execute(f"UPDATE OR REPLACE {table} SET {column} = again({column}) {which}")


def _title_again(title: str) -> str:
    """A title's last word may be the start of a secret, cut too short to look like one."""
    if title.endswith("…") and not redact(title[:-1] + _RANDOM_ENDING).endswith(_RANDOM_ENDING):
        title = redact(title[:-1] + _RANDOM_ENDING).removesuffix(MARK) + "…"
    return preview(title, _TITLE_WIDTH)
