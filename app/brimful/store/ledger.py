"""The durable store: a row per request, session and compaction, and how far each file was read.

It outlives the transcripts, and holds none of their text beyond a redacted title.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from brimful import paths
from brimful.model.source import Source
from brimful.store import requests
from brimful.store.among import AMONG, among
from brimful.store.forgotten import digest
from brimful.store.forgotten import digests as forgotten_digests
from brimful.store.redacting import RedactedDatabase
from brimful.store.rows import COMPACTION_COLUMNS, FileRow, SessionRow, Update, insert
from brimful.store.schema import MIGRATIONS

# A file keeps its old format until it has been read to its end, so that each part of it replaces
# what an older translator made of that part.
_FILE_FIELDS = ", ".join(f'"{c}" = excluded."{c}"' for c in FileRow._fields if c != "format")
_SAVE_FILE = f"""{insert("files", FileRow._fields)} ON CONFLICT DO UPDATE SET {_FILE_FIELDS},
    format = iif(excluded.stamp = '' OR excluded.error NOT NULL, format, excluded.format)"""
_SAVE_COMPACTION = insert("compactions", COMPACTION_COLUMNS, "INSERT OR REPLACE")
# Of a session's files, the main one that was written last describes it.
_SAVE_SESSION = f"""{insert("sessions", SessionRow._fields)} ON CONFLICT DO UPDATE SET
    {", ".join(f'"{c}" = excluded."{c}"' for c in SessionRow._fields)}
    WHERE (excluded.main, ifnull(excluded.updated, 0)) >= (main, ifnull(updated, 0))"""
_STAMPS = "SELECT path, stamp, format FROM files"


def _save(db: sqlite3.Connection, updates: list[Update]) -> None:
    files = [update.file for update in updates]
    places = [(file.root, file.session) for file in files]
    db.executemany("INSERT OR IGNORE INTO places (root, session) VALUES (?, ?)", places)
    requests.save(db, updates)
    db.executemany(_SAVE_FILE, files)
    db.executemany(_SAVE_SESSION, [update.session for update in updates if update.session])
    db.executemany(_SAVE_COMPACTION, chain.from_iterable(each.compactions for each in updates))


class Ledger(RedactedDatabase):
    def __init__(self, wait: bool = True) -> None:
        super().__init__(paths.data_file("ledger.db"), MIGRATIONS, durable=True, wait=wait)

    def stamps(self, root: str) -> dict[str, tuple[str, int]]:
        """Each known file's stamp, and the format of the translator that read it."""
        return {row[0]: row[1:] for row in self.query(f"{_STAMPS} WHERE root = ?", (root,))}

    def stamps_of(self, files: Iterable[str]) -> dict[str, tuple[str, int]]:
        rows = self.query(f"{_STAMPS} WHERE path {AMONG}", (among(files),))
        return {row[0]: row[1:] for row in rows}

    def paths_under(self, root: str) -> Iterator[list[str]]:
        """A root's known files, some at a time. The ledger may be written in between."""
        sql = "SELECT path FROM files WHERE path > ? AND +root = ? ORDER BY path LIMIT 1000"
        found = [""]
        while found := [path for (path,) in self.query(sql, (found[-1], root))]:
            yield found

    def sources(self) -> dict[str, list[Source]]:
        """Each session's files as they were last read. Its subagents' come before its own."""
        found: dict[str, list[Source]] = {}
        sql = """SELECT path, session, agent, stamp, offset, client FROM files
            ORDER BY agent = '', path"""
        for path, session, agent, stamp, size, client in self.query(sql):
            found.setdefault(session, []).append(
                Source(path, session, agent, stamp=stamp, size=size, modified=0, client=client)
            )
        return found

    def checkpoint(self, path: str) -> bytes | None:
        rows = self.query("SELECT checkpoint FROM files WHERE path = ?", (path,))
        return rows[0][0] if rows else None

    def save(self, updates: list[Update]) -> bool:
        """Store updates with their offsets, all or none.

        False means that one built on rows which have gone: its file must be read from the top.
        """
        with self.transaction() as db:
            forgotten = self.forgotten(update.file.session for update in updates)
            wanted = [update for update in updates if update.file.session not in forgotten]
            sound = [
                each for each in wanted if not each.resumes or self.stamps_of([each.file.path])
            ]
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
                db.execute(
                    "INSERT INTO dismissed (session, clue) VALUES (?, ?)", (session_id, clue)
                )

    def forgotten(self, session_ids: Iterable[str]) -> set[str]:
        digests = forgotten_digests() | {d for (d,) in self.query("SELECT digest FROM forgotten")}
        return {id for id in session_ids if digest(id) in digests} if digests else set()
