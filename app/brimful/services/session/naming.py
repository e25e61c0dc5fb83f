"""A session's project, under the name that history gives it."""

from contextlib import suppress

from brimful.errors import StoreError
from brimful.services.history.projects import Projects, Start
from brimful.services.history.upkeep import roots_in_view
from brimful.services.workspace import Workspace
from brimful.store import repositories


def project_name(
    workspace: Workspace, session_id: str, folder: str, branch: str | None
) -> str | None:
    """None while the ledger cannot be read. The name depends on which other projects there are."""
    with suppress(StoreError), workspace.ledger.hurried():
        rows = repositories.folders(workspace.ledger)
        wanted = roots_in_view(workspace, {root for root, *_ in rows})
        others = [Start(id, cwd, bool(git)) for root, id, cwd, git in rows if root in wanted]
        projects = Projects(workspace.ledger, [*others, Start(session_id, folder, bool(branch))])
        return projects.labels[projects.of(session_id)]
    return None
