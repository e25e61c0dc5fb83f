"""The repository that each session ran in. It is kept because worktrees and clones get deleted."""

from collections.abc import Mapping

from brimful.store.ledger import Ledger


def unseen(ledger: Ledger, session_id: str | None = None) -> list[tuple[str, str]]:
    """The sessions whose folder has never been looked at, each with that folder."""
    sql = """SELECT id, project FROM sessions
        WHERE project NOT NULL AND id NOT IN (SELECT session FROM repositories)"""
    return ledger.query(f"{sql} AND id = ?", (session_id,)) if session_id else ledger.query(sql)


def folders(ledger: Ledger) -> list[tuple[str, str, str, int]]:
    """A root, one of its sessions, the folder it began in, and whether that was in git.

    One session stands for all that share its folder and its repository.
    """
    return ledger.query(
        """SELECT root, min(id), project, count(branch) FROM sessions
        JOIN places ON places.session = id LEFT JOIN repositories ON repositories.session = id
        WHERE project NOT NULL GROUP BY root, project, top"""
    )


def known(ledger: Ledger) -> dict[str, tuple[str, str]]:
    """The top of each session's checkout, and its project."""
    rows = ledger.query("SELECT session, top, main FROM repositories WHERE top NOT NULL")
    return {session: (top, main) for session, top, main in rows}


def save(ledger: Ledger, found: Mapping[str, tuple[str, str] | None]) -> None:
    """None notes that a session's folder showed no repository."""
    if found:
        # The condition leaves out a session that was forgotten in the meantime.
        sql = "INSERT OR REPLACE INTO repositories SELECT id, ?, ? FROM sessions WHERE id = ?"
        with ledger.transaction() as db:
            db.executemany(sql, [(*(each or (None, None)), id) for id, each in found.items()])
