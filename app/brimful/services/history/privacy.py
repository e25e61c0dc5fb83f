"""Taking things out: of Brimful's own stores, and of a transcript that is to be shared."""

import shutil
from collections.abc import Collection
from contextlib import suppress

from brimful import paths
from brimful.services.history import history
from brimful.services.workspace import Workspace
from brimful.store import feed, forgetting

HANDOFFS = "handoffs"  # a folder of state files, each named `<anything>.<session id>.md`


def forget(workspace: Workspace, session_ids: Collection[str] | None) -> None:
    """Remove sessions, or with None everything, from every store. Claude Code's files stay."""
    forgetting.forget(workspace.ledger, session_ids)
    history.prune_cache(workspace)
    if session_ids is None:
        for folder in feed.folder(), paths.state_file(HANDOFFS):
            shutil.rmtree(folder, ignore_errors=True)
        return
    for session_id in session_ids:
        feed.drop_feed(session_id)
    with suppress(FileNotFoundError):
        for path in paths.state_file(HANDOFFS).iterdir():
            if path.stem.rpartition(".")[2] in session_ids:
                path.unlink()
