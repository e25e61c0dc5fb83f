"""Names the project of a folder from its path alone."""

import re

_WORKTREE = r"[/\\]\.(?:claude[/\\])?worktrees[/\\].*"


def repository(folder: str) -> str:
    """The folder itself, or for a worktree inside a repository, that repository."""
    return re.sub(_WORKTREE, "", folder)
