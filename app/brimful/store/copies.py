"""The transcripts in the ledger that are, or may be, a sync tool's conflict copies."""

from brimful.model.source import SYNC_COPY
from brimful.store.ledger import Ledger


def doubtful(ledger: Ledger) -> list[tuple[str, str, str]]:
    """The path, root and agent of each copy, and of main files that share a session."""
    return ledger.query(
        """SELECT path, root, agent FROM files WHERE instr(agent, ?) = 1
        UNION ALL SELECT path, root, agent FROM (
            SELECT root, session FROM files WHERE agent = '' GROUP BY 1, 2 HAVING count(*) > 1
        ) CROSS JOIN files USING (root, session) WHERE agent = '' """,
        (SYNC_COPY,),
    )
