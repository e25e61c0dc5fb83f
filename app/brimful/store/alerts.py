"""Which alerts have been shown."""

from collections.abc import Sequence

from brimful.store.ledger import Ledger

_REARM = 1.25  # a limit this much higher than the one warned of deserves its own warning


def claim_alert(
    ledger: Ledger, session_id: str, keys: Sequence[str], limit: int | None, now: float
) -> bool:
    """True for the one caller that may send the alert `keys[0]`. The others are spent too."""
    spent = 'SELECT 1 FROM alerts WHERE session = ? AND key = ? AND NOT ifnull(? > "limit" * ?, 0)'
    which = (session_id, keys[0], limit, _REARM)
    if ledger.query(spent, which):
        return False
    with ledger.transaction() as db:
        if db.execute(spent, which).fetchone():
            return False
        rows = [(session_id, key, limit, now) for key in keys]
        db.executemany("INSERT OR REPLACE INTO alerts VALUES (?, ?, ?, ?)", rows)
    return True


def last_alert(ledger: Ledger, session_id: str, prefix: str) -> float:
    sql = "SELECT ifnull(max(time), 0) FROM alerts WHERE session = ? AND instr(key, ?) = 1"
    return float(ledger.query(sql, (session_id, prefix))[0][0])
