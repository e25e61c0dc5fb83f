"""A session's project, under the name that history gives it."""

import os
from contextlib import suppress
from pathlib import Path

from brimful.errors import StoreError
from brimful.formats import basename
from brimful.model.project import repository
from brimful.services.workspace import Workspace
from brimful.store import repositories
from brimful.store.repositories import Folder


def _is_within(folder: str, other: str) -> bool:
    return folder.startswith((f"{other}/", f"{other}\\"))


def _plain_name(folder: str, known: list[Folder]) -> str | None:
    """The name, if nothing could make it other than its folder's. That saves `status` a tenth."""
    mains = {each.main for each in known if each.path == folder} - {None}
    project = mains.pop() if mains else None
    if project is None:
        project, path = repository(folder), Path(folder)
        on_disk = any(os.path.lexists(each / ".git") for each in (path, *path.parents))
        around = (repository(each.path) for each in known if each.in_git or each.main)
        if on_disk or any(_is_within(project, other) for other in around):
            return None
    name = basename(project)
    others = {each.main or repository(each.path) for each in known} - {project}
    rests = (
        other.removeprefix(project) if _is_within(other, project) else other for other in others
    )
    shared = any(name in rest.replace("\\", "/").split("/") for rest in rests)
    return None if mains or shared else name


def _name_in_history(workspace: Workspace, own: Folder, known: list[Folder]) -> str:
    from brimful.services.history.projects import Launched, Projects
    from brimful.services.history.upkeep import roots_in_view

    wanted = roots_in_view(workspace, {each.root for each in known})
    folders = (*(each for each in known if each.root in wanted), own)
    projects = Projects(workspace.ledger, [Launched(f.session, f.path, f.in_git) for f in folders])
    return projects.labels[projects.of(own.session)]


def project_name(
    workspace: Workspace, session_id: str, folder: str, branch: str | None
) -> str | None:
    """None while the ledger cannot be read. The name depends on which other projects there are."""
    with suppress(StoreError), workspace.ledger.hurried():
        known = repositories.folders(workspace.ledger)
        own = Folder(root="", session=session_id, path=folder, in_git=bool(branch), main=None)
        return _plain_name(folder, known) or _name_in_history(workspace, own, known)
    return None
