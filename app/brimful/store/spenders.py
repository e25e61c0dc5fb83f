"""Which sessions of a root have cost most of late."""

from typing import NamedTuple

from brimful.store.ledger import Ledger
from brimful.store.totals import SLOT


class Spent(NamedTuple):
    session: str
    folder: str | None
    branch: str | None
    title: str | None
    usd: float


def since(ledger: Ledger, root: str, moment: float) -> list[Spent]:
    """Dearest first, to the quarter of an hour. `totals.sum_up` must have run."""
    sql = """SELECT id, project, branch, title, sum(usd) AS spent
        FROM places JOIN spend USING (session) JOIN sessions ON id = session
        WHERE root = ? AND slot >= ? GROUP BY id HAVING spent > 0 ORDER BY spent DESC"""
    return list(map(Spent._make, ledger.query(sql, (root, moment // SLOT))))
