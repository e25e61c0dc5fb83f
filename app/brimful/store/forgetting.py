"""Removes sessions from the ledger."""

from collections.abc import Collection
from contextlib import suppress

from brimful.store.ledger import Ledger, digest


def forget(ledger: Ledger, session_ids: Collection[str] | None) -> None:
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
    with ledger.transaction() as db:
        if session_ids is None:
            for table in (*tables, "sessions", "overruns", "forgotten"):
                db.execute(f"DELETE FROM {table}")
        else:
            ids = [(id,) for id in session_ids]
            for table in tables:
                db.executemany(f"DELETE FROM {table} WHERE session = ?", ids)
            db.executemany("DELETE FROM sessions WHERE id = ?", ids)
            db.execute("DELETE FROM overruns WHERE project NOT IN (SELECT project FROM sessions)")
            db.executemany(
                "INSERT OR IGNORE INTO forgotten VALUES (?)",
                [(digest(id),) for id in session_ids],
            )
    ledger.query("VACUUM")
    ledger.scrub()
    if session_ids is None:
        for copy in (
            *ledger.path.parent.glob("ledger.v*.backup"),
            *ledger.path.parent.glob("ledger.damaged-*"),
        ):
            with suppress(OSError):
                copy.unlink()
