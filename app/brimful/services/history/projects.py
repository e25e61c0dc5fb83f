"""Groups the folders that sessions started in into projects."""

import re
from collections.abc import Iterable

from brimful.model.project import repository

_HOME = r"(?i)(?:[a-z]:)?(?:[/\\](?:home|users)[/\\][^/\\]+|[/\\]root|[/\\]?)"


def group(folders: Iterable[tuple[str, bool]]) -> dict[str, str]:
    """The project of each folder, given whether its sessions recorded a git branch.

    A worktree belongs to the repository that holds it, and so does a subfolder of a repository.
    A home folder under version control holds other repositories, so it takes in nothing.
    """
    folders = set(folders)
    own = {folder: repository(folder) for folder, _ in folders}
    tracked = {own[folder] for folder, in_git in folders if in_git or own[folder] != folder}
    repositories = {folder for folder in tracked if not re.fullmatch(_HOME, folder)}

    def top(folder: str) -> str:
        above = (folder[: match.start()] for match in re.finditer(r"[/\\]", folder))
        return (
            next((each for each in above if each in repositories), folder)
            if folder in tracked
            else folder
        )

    return {folder: top(project) for folder, project in own.items()}


def labels(projects: Iterable[str]) -> dict[str, str]:
    """Each project's folder name, with as much of its path as it takes to tell it from the rest."""
    parts = {project: re.split(r"[/\\]", project.rstrip("/\\")) for project in projects}

    def label(project: str) -> str:
        own = parts[project]
        for length in range(1, len(own)):
            if sum(other[-length:] == own[-length:] for other in parts.values()) == 1:
                return "/".join(own[-length:])
        return project

    return {project: label(project) for project in parts}
