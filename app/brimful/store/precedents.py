"""What earlier sessions show about a limit."""

from brimful.analysis.meter.limit import Precedent, is_telling
from brimful.model.catalog import model_key
from brimful.model.limit import Compaction
from brimful.store.ledger import Ledger

_RECENT = 30 * 86_400


def precedent(
    ledger: Ledger,
    root: str,
    session_id: str,
    project: str | None,
    model: str,
    long: bool,
    now: float,
) -> Precedent:
    """What other sessions of a project did with a model, in the month up to `now`."""
    rows = ledger.query(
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
    overruns = ledger.query(
        """SELECT tokens, time FROM overruns
        WHERE (project, model, long) = (?, ?, ?) AND time > ?""",
        (project, model_key(model), long, now - _RECENT),
    )
    return Precedent(latest, *(overruns[0] if overruns else ()))


def note_overrun(
    ledger: Ledger, project: str, model: str, long: bool, tokens: int, now: float
) -> None:
    with ledger.transaction() as db:
        row = (project, model_key(model), long, tokens, now)
        db.execute("INSERT OR REPLACE INTO overruns VALUES (?, ?, ?, ?, ?)", row)
