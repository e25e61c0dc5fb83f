"""The durable store: a row per request, session and compaction, file offsets and fired alerts.

It outlives the transcripts, and holds none of their text beyond a redacted title.
"""

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import chain

from brimful import paths
from brimful.analysis.limit import Precedent, is_telling
from brimful.analysis.models import model_key
from brimful.analysis.prices import BUCKETS
from brimful.analysis.thread import Compaction
from brimful.index.database import Database
from brimful.index.reading import Entry
from brimful.index.schema import MIGRATIONS

_RECENT = 30 * 86_400
_REARM = 1.25  # a limit this much higher than the one warned of deserves its own warning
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


def _digest(session_id: str) -> str:
    import hashlib

    return hashlib.sha256(session_id.encode(errors="replace")).hexdigest()


def _save(db: sqlite3.Connection, entries: list[Entry]) -> None:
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

    def save(self, entries: Iterable[Entry]) -> bool:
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

    def precedent(
        self, root: str, session_id: str, project: str | None, model: str, long: bool, now: float
    ) -> Precedent:
        """What other sessions of a project did with a model, in the month up to `now`."""
        rows = self.query(
            """SELECT c.* FROM compactions c JOIN sessions s ON s.id = c.session
            JOIN places p ON p.session = s.id AND p.root = ?
            WHERE s.project = ? AND s.id != ? AND c.auto AND c.long = ? AND c.time BETWEEN ? AND ?
            ORDER BY c.time DESC""",
            (root, project, session_id, long, now - _RECENT, now),
        )
        compactions = (Compaction(*row[1:]) for row in rows)
        same = (
            c for c in compactions if is_telling(c) and model_key(c.model or "") == model_key(model)
        )
        latest = next(same, None)
        overruns = self.query(
            """SELECT tokens, time FROM overruns
            WHERE (project, model, long) = (?, ?, ?) AND time > ?""",
            (project, model_key(model), long, now - _RECENT),
        )
        return Precedent(latest, *(overruns[0] if overruns else ()))

    def note_overrun(self, project: str, model: str, long: bool, tokens: int, now: float) -> None:
        with self.transaction() as db:
            row = (project, model_key(model), long, tokens, now)
            db.execute("INSERT OR REPLACE INTO overruns VALUES (?, ?, ?, ?, ?)", row)

    def claim_alert(
        self, session_id: str, keys: Sequence[str], limit: int | None, now: float
    ) -> bool:
        """True for the one caller that may send the alert `keys[0]`. The others are spent too."""
        spent = (
            'SELECT 1 FROM alerts WHERE session = ? AND key = ? AND NOT ifnull(? > "limit" * ?, 0)'
        )
        which = (session_id, keys[0], limit, _REARM)
        if self.query(spent, which):
            return False
        with self.transaction() as db:
            if db.execute(spent, which).fetchone():
                return False
            rows = [(session_id, key, limit, now) for key in keys]
            db.executemany("INSERT OR REPLACE INTO alerts VALUES (?, ?, ?, ?)", rows)
        return True

    def last_alert(self, session_id: str, prefix: str) -> float:
        sql = "SELECT ifnull(max(time), 0) FROM alerts WHERE session = ? AND instr(key, ?) = 1"
        return float(self.query(sql, (session_id, prefix))[0][0])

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
        digests = {digest for (digest,) in self.query("SELECT digest FROM forgotten")}
        return {id for id in session_ids if _digest(id) in digests} if digests else set()

    def forget(self, session_ids: Collection[str] | None) -> None:
        """Remove sessions, and keep them from being read in again. None empties the ledger."""
        tables = (
            "files",
            "places",
            "requests",
            "spend",
            "stale_spend",
            "compactions",
            "alerts",
            "dismissed",
        )
        with self.transaction() as db:
            if session_ids is None:
                for table in (*tables, "sessions", "overruns", "forgotten"):
                    db.execute(f"DELETE FROM {table}")
            else:
                ids = [(id,) for id in session_ids]
                for table in tables:
                    db.executemany(f"DELETE FROM {table} WHERE session = ?", ids)
                db.executemany("DELETE FROM sessions WHERE id = ?", ids)
                db.execute(
                    "DELETE FROM overruns WHERE project NOT IN (SELECT project FROM sessions)"
                )
                db.executemany(
                    "INSERT OR IGNORE INTO forgotten VALUES (?)",
                    [(_digest(id),) for id in session_ids],
                )
        self.query("VACUUM")
        self.scrub()
        if session_ids is None:
            for copy in (
                *self.path.parent.glob("ledger.v*.backup"),
                *self.path.parent.glob("ledger.damaged-*"),
            ):
                with suppress(OSError):
                    copy.unlink()
