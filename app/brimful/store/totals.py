"""Questions about history, answered from the ledger."""

from collections.abc import Collection
from typing import NamedTuple

from brimful.model.cost import BUCKETS, CHARGES, Misses, Sums, Tokens
from brimful.store.among import AMONG, among
from brimful.store.ledger import Ledger
from brimful.store.summing import PRICED, SLOT, sum_up, sums_of

__all__ = ["SLOT", "sum_up"]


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
    client: str


def _slots(since: float | None, until: float | None) -> tuple[float, float]:
    """Requests with no time are in slot 0, and within no range of dates."""
    first = 0 if since is None and until is None else max(1, (since or 0) // SLOT)
    return first, (until or 1e12) // SLOT


def _among(column: str, ids: Collection[str] | None) -> tuple[str, tuple[str, ...]]:
    """A condition with its parameters, for some sessions. None stands for all."""
    if ids is None:
        return "TRUE", ()
    return f"{column} {AMONG}", (among(ids),)


def spend(
    ledger: Ledger, since: float | None, until: float | None, only: Collection[str] | None = None
) -> list[Spend]:
    among, ids = _among("session", only)
    sql = f"SELECT {', '.join(Spend._fields)} FROM spend WHERE slot >= ? AND slot < ? AND {among}"
    return list(map(Spend._make, ledger.query(sql, (*_slots(since, until), *ids))))


def sums(
    ledger: Ledger, since: float | None, until: float | None, without: Collection[str]
) -> Sums:
    """Of the priced requests of all but some sessions."""
    sql = f"""SELECT {sums_of(("requests", *BUCKETS, *PRICED))} FROM spend
        WHERE slot >= ? AND slot < ? AND usd NOT NULL
        AND session NOT {AMONG}"""
    (row,) = ledger.query(sql, (*_slots(since, until), among(without)))
    if row[0] is None:
        return Sums(0, Tokens(), {}, Misses())
    requests, *rest = (round(value, 9) for value in row)
    tokens, money, misses = rest[: len(BUCKETS)], rest[len(BUCKETS) : -3], rest[-3:]
    return Sums(requests, Tokens(*tokens), dict(zip(CHARGES, money, strict=True)), Misses(*misses))


def sessions(ledger: Ledger, only: Collection[str] | None = None) -> list[Known]:
    among, ids = _among("id", only)
    columns = 'id, project, branch, title, version, started, updated, first, peak, "limit", client'
    return list(
        map(Known._make, ledger.query(f"SELECT {columns} FROM sessions WHERE {among}", ids))
    )


def session_count(ledger: Ledger) -> int:
    return int(ledger.query("SELECT count(*) FROM sessions")[0][0])


def title_of(ledger: Ledger, session_id: str) -> str | None:
    rows = ledger.query("SELECT title FROM sessions WHERE id = ?", (session_id,))
    return rows[0][0] if rows else None


def roots_of_sessions(ledger: Ledger, only: Collection[str] | None = None) -> list[tuple[str, str]]:
    among, ids = _among("session", only)
    return ledger.query(f"SELECT root, session FROM places WHERE {among}", ids)


def transcripts(
    ledger: Ledger, only: Collection[str] | None = None
) -> dict[str, tuple[str, str, int]]:
    """The path, stamp and skipped lines of each session whose transcript still exists."""
    among, ids = _among("session", only)
    # Of several files, the one written last is the transcript. A stamp is `<size>:<time>`.
    rows = ledger.query(
        f"""SELECT session, path, stamp, skipped FROM files WHERE agent = '' AND {among}
        ORDER BY CAST(substr(stamp, instr(stamp, ':') + 1) AS INTEGER), path""",
        ids,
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
