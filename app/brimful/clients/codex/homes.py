"""Finds Codex's config folders. This is all of Codex's code that runs where it is not installed."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from brimful import paths
from brimful.clients.files import entries

USUAL = ".codex"
SESSIONS, ARCHIVE, LOCKS = "sessions", "archived_sessions", "thread-writer-locks"


def default_root() -> tuple[Path, str]:
    if chosen := os.environ.get("CODEX_HOME"):
        return paths.real(chosen), "CODEX_HOME"
    return paths.real(f"~/{USUAL}"), "default"


def is_root(folder: Path) -> bool:
    # Claude Code has a `sessions` folder too, but with no folder for each year in it.
    years = (entry.name for entry in entries(str(folder / SESSIONS)))
    signs = (folder / name for name in (ARCHIVE, LOCKS, "config.toml", "hooks.json"))
    return any(map(str.isdigit, years)) or any(map(os.path.lexists, signs))


def other_roots() -> Iterator[tuple[Path, str]]:
    """People keep a second account in a folder such as `~/.codex-work`."""
    home = paths.expand("~")
    names = sorted(entry.name for entry in entries(str(home)) if entry.name.startswith(f"{USUAL}-"))
    found = [paths.real(home / name) for name in names if is_root(home / name)]
    # From within the second account, the first is one of the others.
    if found and default_root()[0] in found and is_root(home / USUAL):
        found.append(paths.real(home / USUAL))
    return ((root, "another account") for root in found)


def root_of(path: str) -> Path | None:
    """The root that a rollout lies in."""
    return _root_above(os.path.dirname(path))  # noqa: PTH120


@lru_cache(maxsize=256)
def _root_above(folder: str) -> Path | None:
    folders = Path(folder), *Path(folder).parents[:3]
    return next((each.parent for each in folders if each.name in (SESSIONS, ARCHIVE)), None)
