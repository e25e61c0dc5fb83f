"""Handoffs that wait to be carried over, in owner-only files named `<purpose>.<session id>.md`."""

import os
import time
from contextlib import suppress
from pathlib import Path

from brimful import paths

FOLDER = "handoffs"
FRESH = 15 * 60  # seconds; writing a summary takes a few minutes at most


def file(purpose: str, session_id: str) -> Path:
    return paths.state_file(FOLDER) / f"{purpose}.{Path(session_id).name}.md"


def waiting(purpose: str = "") -> list[Path]:
    """The files whose names start so."""
    try:
        return [
            each for each in paths.state_file(FOLDER).iterdir() if each.name.startswith(purpose)
        ]
    except OSError:
        return []


def _age(path: Path) -> float:
    return abs(time.time() - os.lstat(path).st_mtime)  # a clock set back must not keep it for ever


def take(path: Path, within: float = FRESH) -> str | None:
    """Delete a file, and give its text if it was young enough. Only one caller ever gets it."""
    try:
        text = path.read_text(encoding="utf-8") if _age(path) <= within else None
        path.unlink()  # fails for all callers but the first
    except FileNotFoundError:
        return None
    return text


def prune() -> None:
    for path in waiting():
        with suppress(OSError):
            if _age(path) > FRESH:
                path.unlink()
