"""What a replay reads from the ledger."""

from collections.abc import Collection
from typing import NamedTuple

import msgspec

from brimful.model.limit import Compaction
from brimful.model.request import Request
from brimful.store.among import AMONG, among
from brimful.store.database import Database

_OF_SESSIONS = f"session {AMONG}"


class File(NamedTuple):
    session: str
    agent: str
    path: str
    client: str
    stamp: str
    size: int


def requests(
    ledger: Database, session: str, since: float | None, until: float | None
) -> list[Request]:
    """In order of time. One with no time is within no range of dates."""
    rows = ledger.query(
        """SELECT agent, model, time, context, input, cache_read, cache_write_5m, cache_write_1h,
            output, searches, fast, flex, us_only, extra FROM requests
        WHERE session = ?1 AND (?2 IS NULL OR time >= ?2) AND (?3 IS NULL OR time < ?3)
        ORDER BY time, rowid""",
        (session, since, until),
    )
    return [
        Request(
            id="", key="", session=session, agent=agent, model=model, time=time, context=context,
            reply=out, input=plain, cache_read=read, cache_write_5m=short, cache_write_1h=hour,
            output=out, searches=searches, fast=fast, flex=flex, us_only=us, extra=extra,
        )
        for (
            agent, model, time, context, plain, read, short, hour, out, searches, fast, flex, us,
            extra,
        ) in rows
    ]  # fmt: skip


def compactions(ledger: Database, ids: Collection[str]) -> dict[str, list[Compaction]]:
    """Each session's own."""
    names = Compaction.__struct_fields__
    sql = f"SELECT session, {', '.join(names)} FROM compactions WHERE NOT copied AND {_OF_SESSIONS}"
    found: dict[str, list[Compaction]] = {}
    for session, *values in ledger.query(sql, (among(ids),)):
        found.setdefault(session, []).append(msgspec.convert(values, Compaction, strict=False))
    return found


def files(ledger: Database, ids: Collection[str]) -> list[File]:
    sql = f"""SELECT session, agent, path, client, stamp, offset FROM files
        WHERE error IS NULL AND {_OF_SESSIONS} ORDER BY offset, path"""
    return list(map(File._make, ledger.query(sql, (among(ids),))))


def formats(ledger: Database) -> object:
    """Changes once a newer translator has read the transcripts again."""
    return ledger.query("SELECT client, max(format) FROM files GROUP BY 1")


def stamp(ledger: Database) -> object:
    """Changes whenever a transcript has been read further, or a session has come or gone."""
    return ledger.query(
        """SELECT (SELECT count(*) || ':' || total(offset) || ':' || total(format) FROM files),
            (SELECT count(*) || ':' || total(updated) FROM sessions),
            (SELECT max(rowid) FROM requests)"""
    )
