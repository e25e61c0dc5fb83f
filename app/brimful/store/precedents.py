"""What the ledger holds about the limits of earlier sessions."""

import time
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from brimful import clients
from brimful.analysis.meter.limit import facts_of, resolve
from brimful.analysis.meter.thread import Thread
from brimful.model.catalog import model_key
from brimful.model.client import Setup
from brimful.model.limit import Compaction
from brimful.store.database import Database

RECENT = 30 * 86_400


class Earlier(Struct, frozen=True):
    """A session in the ledger."""

    id: str
    folder: str | None  # redacted
    version: str | None


def compactions(ledger: Database, root: str, until: float) -> list[tuple[Earlier, Compaction]]:
    """A root's automatic compactions in the month up to a time, the newest first."""
    rows = ledger.query(
        """SELECT s.project, c.* FROM compactions c CROSS JOIN sessions s ON s.id = c.session
        CROSS JOIN places p ON p.session = s.id AND p.root = ?
        WHERE c.auto AND c.time BETWEEN ? AND ? ORDER BY c.time DESC""",
        (root, until - RECENT, until),
    )
    found = [(row, Compaction(*row[2:])) for row in rows]
    return [(Earlier(row[1], row[0], each.version), each) for row, each in found]


def larger_sessions(
    ledger: Database, root: str, after: tuple[Earlier, Compaction], tokens: int
) -> list[Earlier]:
    """The sessions that began after a compaction, or made it, and held more than `tokens`.

    The largest come first. One that was running already may have had other controls.
    """
    session, compaction = after
    rows = ledger.query(
        """SELECT s.id, s.project, s.version FROM sessions s
        CROSS JOIN places p ON p.session = s.id AND p.root = ?
        WHERE s.peak > ? AND (s.started > ? OR s.id = ?) ORDER BY s.peak DESC""",
        (root, tokens, compaction.time, session.id),
    )
    return [Earlier(*row) for row in rows]


def passed(ledger: Database, session: Earlier, since: float, until: float) -> dict[str, int]:
    """For each model, the largest context that a session sent on from without compacting."""
    rows = ledger.query(
        """SELECT model, max(context) FROM (
            SELECT model, context, lead(context) OVER later AS next, lead(model) OVER later AS same
            FROM requests WHERE session = ? AND agent = '' AND NOT extra AND time > ? AND time <= ?
            WINDOW later AS (ORDER BY time, rowid)
        ) WHERE next >= context AND same = model GROUP BY model""",
        (session.id, since, until),
    )
    return dict(rows)


def transcripts(ledger: Database, root: str) -> dict[str, str]:
    """The path of each session's main transcript."""
    return dict(
        ledger.query("SELECT session, path FROM files WHERE root = ? AND agent = ''", (root,))
    )


def explained(ledger: Database) -> set[tuple[str, str]]:
    """The compactions that a setting or a flag was seen to cause, by session and id."""
    return set(ledger.query("SELECT session, compaction FROM explained"))


def note_explained(ledger: Database, session_id: str, compaction_id: str) -> None:
    row = session_id, compaction_id
    if not ledger.query("SELECT 1 FROM explained WHERE (session, compaction) = (?, ?)", row):
        with ledger.transaction() as db:
            db.execute("INSERT OR IGNORE INTO explained VALUES (?, ?)", row)


def overrun(ledger: Database, folder: str | None, model: str, long: bool, now: float) -> int:
    """How far a session in a folder ran past the default, within the last month."""
    rows = ledger.query(
        "SELECT tokens FROM overruns WHERE (project, model, long) = (?, ?, ?) AND time > ?",
        (folder, model_key(model), long, now - RECENT),
    )
    return rows[0][0] if rows else 0


def note_overrun(ledger: Database, folder: str, model: str, long: bool, tokens: int) -> None:
    with ledger.transaction() as db:
        row = (folder, model_key(model), long, tokens, time.time())
        db.execute("INSERT OR REPLACE INTO overruns VALUES (?, ?, ?, ?, ?)", row)


@lru_cache(maxsize=256)
def _setup(client: str, root: str, folder: str | None, moment: int) -> Setup:
    """`moment` only ends the cached one's life."""
    setup = clients.named(client).limits.setup(Path(root))
    setup.read(folder)
    return setup


def history_limit(client: str, root: str, thread: Thread) -> int | None:
    """A thread's limit by its own transcript and today's settings: cheap enough for any number."""
    setup = _setup(client, root, thread.cwd, int(time.monotonic() / 10))
    return resolve(thread, setup.beliefs(facts_of(thread))).limit.tokens
