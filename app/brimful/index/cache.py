"""The evidence cache: a redacted digest of each session that has been looked into.

It can be deleted at any time, and forgets a session when its transcript goes.
"""

from collections.abc import Container
from contextlib import suppress

from brimful import paths
from brimful.errors import StoreReplaced
from brimful.index.database import Database

_SCHEMA = (
    "CREATE TABLE digests (session TEXT PRIMARY KEY, stamp TEXT NOT NULL, digest BLOB NOT NULL)"
)


class Cache(Database):
    def __init__(self) -> None:
        super().__init__(paths.cache_file("evidence.db"), (_SCHEMA,), durable=False)

    def get(self, session_id: str, stamp: str) -> bytes | None:
        with suppress(StoreReplaced):
            sql = "SELECT digest FROM digests WHERE session = ? AND stamp = ?"
            for (digest,) in self.query(sql, (session_id, stamp)):
                return bytes(digest)
        return None

    def put(self, session_id: str, stamp: str, digest: bytes) -> None:
        with suppress(StoreReplaced), self.transaction() as db:
            db.execute(
                "INSERT OR REPLACE INTO digests VALUES (?, ?, ?)", (session_id, stamp, digest)
            )

    def keep_only(self, session_ids: Container[str]) -> None:
        if not self.path.exists():
            return
        with suppress(StoreReplaced):
            if gone := [
                row
                for row in self.query("SELECT session FROM digests")
                if row[0] not in session_ids
            ]:
                with self.transaction() as db:
                    db.executemany("DELETE FROM digests WHERE session = ?", gone)
                self.scrub()
