"""The roots that were only looked at with `--root`, and so are no part of the default history."""

from collections.abc import Callable, Collection

from brimful.store.ledger import Ledger


def note(ledger: Ledger, roots: Collection[str]) -> None:
    """A root that the ledger already knows keeps its standing: it was a default one earlier."""
    known = """SELECT 1 FROM guests WHERE root = ?1
        UNION ALL SELECT 1 FROM places WHERE root = ?1 LIMIT 1"""
    if new := [(root,) for root in roots if not ledger.query(known, (root,))]:
        with ledger.transaction() as db:
            db.executemany("INSERT OR IGNORE INTO guests VALUES (?, TRUE)", new)


def settle(ledger: Ledger, defaults: Collection[str], is_gone: Callable[[str], bool]) -> set[str]:
    """The guests, once those that have become default roots are struck off.

    Format 1 did not record which roots were guests, so its migration lists them all as unsure.
    One that has gone stays in the default history, where format 1 showed it.
    """
    rows = ledger.query("SELECT root, sure FROM guests")
    found = {root for root, sure in rows if root not in defaults and (sure or not is_gone(root))}
    if changed := [(root,) for root, sure in rows if not (sure and root in found)]:
        with ledger.transaction() as db:
            db.executemany("DELETE FROM guests WHERE root = ?", changed)
            db.executemany("INSERT OR IGNORE INTO guests VALUES (?, TRUE)", zip(found))
    return found
