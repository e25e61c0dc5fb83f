"""The repository that each session ran in. It is kept because worktrees and clones get deleted."""

from collections.abc import Mapping
from typing import NamedTuple

from brimful.store.ledger import Ledger


def unseen(ledger: Ledger, session_id: str | None = None) -> list[tuple[str, str]]:
    """The sessions whose folder has never been looked at, each with that folder."""
    sql = """SELECT id, project FROM sessions
        WHERE project NOT NULL AND id NOT IN (SELECT session FROM repositories)"""
    return ledger.query(f"{sql} AND id = ?", (session_id,)) if session_id else ledger.query(sql)


class Folder(NamedTuple):
    """Where sessions of one root began."""

    root: str
    session: str  # one that stands for all that share the folder and its repository
    path: str
    in_git: bool  # one of them recorded a branch
    main: str | None  # the repository, where it was seen on disk


def folders(ledger: Ledger) -> list[Folder]:
    sql = """SELECT root, min(id), project, count(branch) > 0, repositories.main FROM sessions
        JOIN places ON places.session = id LEFT JOIN repositories ON repositories.session = id
        WHERE project NOT NULL GROUP BY root, project, top"""
    return list(map(Folder._make, ledger.query(sql)))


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
