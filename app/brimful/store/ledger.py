"""The durable store: a row per request, session and compaction, file offsets and fired alerts.

It outlives the transcripts, and holds none of their text beyond a redacted title.
"""

import sqlite3
from collections.abc import Collection, Iterable
from itertools import chain

from brimful import paths
from brimful.model.cost import BUCKETS
from brimful.store.database import Database
from brimful.store.forgotten import digest
from brimful.store.forgotten import digests as forgotten_digests
from brimful.store.reading import Update
from brimful.store.schema import MIGRATIONS

_USAGE = f"model, fast, us_only, context, searches, {', '.join(BUCKETS)}"


def _take(columns: str, condition: str) -> str:
    return ", ".join(f"{c} = iif({condition}, excluded.{c}, {c})" for c in columns.split(", "))


# Whatever order files come in, a request ends with its fullest usage and its best claimant.
_FULLER = "(excluded.output, excluded.context) > (output, context)"
_BETTER = """(excluded.claim, excluded.born, excluded.session, excluded.agent)
    < (claim, born, session, agent)"""
# `stale` notes the session that loses or changes a request. A trigger would slow every insert.
_SAVE_REQUEST = f"""
    INSERT INTO requests VALUES ({", ".join("?" * 17)}) ON CONFLICT (id) DO UPDATE SET
    {_take(_USAGE, _FULLER)}, {_take("session, agent, claim, born", _BETTER)},
    time = coalesce(min(time, excluded.time), time, excluded.time)
    WHERE iif({_FULLER} OR {_BETTER} OR excluded.time < time, stale(session), FALSE)"""
_SAVE_COMPACTION = f"INSERT OR REPLACE INTO compactions VALUES ({', '.join('?' * 15)})"
_SAVE_SESSION = f"""
    INSERT INTO sessions VALUES ({", ".join("?" * 11)}) ON CONFLICT DO UPDATE SET
    (main, project, branch, title, version, started, updated, first, peak, "limit") = (
        excluded.main, excluded.project, excluded.branch, excluded.title, excluded.version,
        excluded.started, excluded.updated, excluded.first, excluded.peak, excluded."limit")
    WHERE (excluded.main, ifnull(excluded.updated, 0)) >= (main, ifnull(updated, 0))"""


def _save(db: sqlite3.Connection, entries: list[Update]) -> None:
    files = [entry.file for entry in entries]
    db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", files)
    db.executemany("INSERT OR IGNORE INTO places VALUES (?, ?)", [file[1:3] for file in files])
    db.executemany(_SAVE_SESSION, [entry.session for entry in entries if entry.session])
    db.executemany(_SAVE_COMPACTION, chain.from_iterable(entry.compactions for entry in entries))
    stale = {entry.session_id for entry in entries if entry.requests}
    db.create_function("stale", 1, lambda id: stale.add(id) is None)  # type: ignore[func-returns-value]
    db.executemany(_SAVE_REQUEST, chain.from_iterable(entry.requests for entry in entries))
    db.executemany("INSERT OR IGNORE INTO stale_spend VALUES (?)", zip(stale))


class Ledger(Database):
    def __init__(self, wait: bool = True) -> None:
        super().__init__(paths.data_file("ledger.db"), MIGRATIONS, durable=True, wait=wait)

    def stamps(self, root: str) -> dict[str, str]:
        return dict(self.query("SELECT path, stamp FROM files WHERE root = ?", (root,)))

    def stamps_of(self, files: Iterable[str]) -> dict[str, str]:
        sql = "SELECT path, stamp FROM files WHERE path = ?"
        return dict(row for path in files for row in self.query(sql, (path,)))

    def checkpoint(self, path: str) -> bytes | None:
        rows = self.query("SELECT checkpoint FROM files WHERE path = ?", (path,))
        return rows[0][0] if rows else None

    def save(self, entries: Iterable[Update]) -> bool:
        """Store entries with their offsets, all or none.

        False means that one built on rows which have gone: its file must be read from the top.
        """
        with self.transaction() as db:
            entries = list(entries)
            forgotten = self.forgotten(entry.session_id for entry in entries)
            wanted = [entry for entry in entries if entry.session_id not in forgotten]
            sound = [e for e in wanted if not e.resumes or self.stamps_of([e.file[0]])]
            _save(db, sound)
        return len(sound) == len(wanted)

    def drop_files(self, gone: Collection[str]) -> None:
        """Transcripts have gone. What they cost stays."""
        with self.transaction() as db:
            db.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])

    def dismissed(self, session_id: str) -> set[str]:
        return {
            clue
            for (clue,) in self.query("SELECT clue FROM dismissed WHERE session = ?", (session_id,))
        }

    def dismiss(self, session_id: str, clue: str, dismissed: bool) -> None:
        with self.transaction() as db:
            db.execute("DELETE FROM dismissed WHERE session = ? AND clue = ?", (session_id, clue))
            if dismissed:
                db.execute("INSERT INTO dismissed VALUES (?, ?)", (session_id, clue))

    def forgotten(self, session_ids: Iterable[str]) -> set[str]:
        digests = forgotten_digests() | {d for (d,) in self.query("SELECT digest FROM forgotten")}
        return {id for id in session_ids if digest(id) in digests} if digests else set()
