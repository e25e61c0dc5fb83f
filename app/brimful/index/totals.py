"""Questions about history, answered from the ledger."""

from typing import NamedTuple

from brimful.analysis.prices import BUCKETS, Prices
from brimful.index.ledger import Ledger

SLOT = 900
_SUMS = ", ".join(f"sum({bucket})" for bucket in BUCKETS)


class Spend(NamedTuple):
    session: str
    slot: int
    model: str
    requests: int
    unpriced: int
    usd: float | None
    input: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int
    output: int


class Known(NamedTuple):
    id: str
    cwd: str | None
    branch: str | None
    title: str | None
    version: str | None
    started: float | None
    updated: float | None
    first: int | None
    peak: int | None
    limit: int | None


def sum_up(ledger: Ledger, prices: Prices) -> None:
    """Bring `spend` up to date. With nothing new, nothing is written."""
    ledger.reprice(prices)
    if ledger.query("SELECT 1 FROM stale_spend LIMIT 1"):
        with ledger.transaction() as db:
            db.execute("DELETE FROM spend WHERE session IN stale_spend")
            db.execute(
                f"""INSERT INTO spend
                SELECT session, ifnull(CAST(time / {SLOT} AS INTEGER), 0), model, sum(NOT extra),
                    sum(usd IS NULL), sum(usd), {_SUMS}
                FROM requests WHERE session IN stale_spend GROUP BY 1, 2, 3"""
            )
            db.execute("DELETE FROM stale_spend")


def spend(ledger: Ledger, since: float | None, until: float | None) -> list[Spend]:
    """Requests with no time are in slot 0, and within no range of dates."""
    first = 0 if since is None and until is None else max(1, (since or 0) // SLOT)
    span = (first, (until or 1e12) // SLOT)
    return list(
        map(Spend._make, ledger.query("SELECT * FROM spend WHERE slot >= ? AND slot < ?", span))
    )


def sessions(ledger: Ledger) -> list[Known]:
    columns = 'id, project, branch, title, version, started, updated, first, peak, "limit"'
    return list(map(Known._make, ledger.query(f"SELECT {columns} FROM sessions")))


def roots_of_sessions(ledger: Ledger) -> list[tuple[str, str]]:
    return ledger.query("SELECT root, session FROM places")


def transcripts(ledger: Ledger) -> dict[str, tuple[str, str, int]]:
    """The path, stamp and skipped lines of each session whose transcript still exists."""
    rows = ledger.query(
        "SELECT session, path, stamp, skipped FROM files WHERE agent = '' ORDER BY offset"
    )
    return {session: (path, stamp, skipped) for session, path, stamp, skipped in rows}


def troubles(ledger: Ledger) -> list[tuple[str, int, str | None]]:
    """Files with unreadable lines, and files that could not be read."""
    return ledger.query(
        "SELECT path, skipped, error FROM files WHERE skipped OR error NOT NULL ORDER BY path"
    )


def compaction_counts(ledger: Ledger) -> dict[str, tuple[int, int]]:
    """All of each session's own compactions, and the automatic ones."""
    rows = ledger.query(
        "SELECT session, count(*), sum(auto) FROM compactions WHERE NOT copied GROUP BY 1"
    )
    return {session: (count, auto) for session, count, auto in rows}


def trajectory(ledger: Ledger, session_id: str) -> list[tuple[float | None, int]]:
    """The time and context of each request of a session's main thread."""
    sql = """SELECT time, context FROM requests
        WHERE session = ? AND agent = '' AND NOT extra ORDER BY time, rowid"""
    return ledger.query(sql, (session_id,))
