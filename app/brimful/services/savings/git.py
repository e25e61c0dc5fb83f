"""Asks git whether a file that Brimful is about to write could end up in a commit."""

from pathlib import Path


def would_commit(path: Path) -> bool:
    """True in a repository, unless git says that it ignores the file, which need not exist yet."""
    from brimful.terminals.base import Unreachable, run

    top = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    if top is None:
        return False
    # A repository's own settings could name a program for git to start as its file monitor.
    git = ["git", "-C", str(top), "-c", "core.fsmonitor=false"]
    try:
        run([*git, "check-ignore", "-q", "--", path.relative_to(top).as_posix()], timeout=5)
    except Unreachable:
        return True
    return False
