"""Handoffs that wait, in owner-only files, for the start that follows a compaction or /clear."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from brimful import paths
from brimful.analysis.report import handoff
from brimful.services.history.privacy import HANDOFFS
from brimful.services.session import inspection
from brimful.services.workspace import Place, Workspace

FRESH = 15 * 60  # seconds; writing a summary takes a few minutes at most


def _key(project: Path) -> str:
    return f"{zlib.crc32(os.fsencode(project)):08x}"


def _file(project: Path, session_id: str) -> Path:
    return paths.state_file(HANDOFFS) / f"{_key(project)}.{Path(session_id).name}.md"


def save(workspace: Workspace, place: Place, project: Path) -> None:
    if not place.source.size:
        return
    opened = inspection.inspect(workspace, place, recent=True)
    opened.advance()
    if (report := opened.report()).steps:
        paths.write_atomically(_file(project, place.session_id), handoff.note(report).encode())


def _waiting() -> dict[Path, float]:
    found = {}
    for path in paths.state_file(HANDOFFS).glob("*"):
        with suppress(OSError):
            found[path] = path.stat().st_mtime
    return found


def prune() -> None:
    for path, saved in _waiting().items():
        if abs(time.time() - saved) > FRESH:
            path.unlink(missing_ok=True)


def take(project: Path, session_id: str | None = None) -> str | None:
    """A session's own handoff, or else the project's latest. Only one caller ever gets it."""
    prune()
    waiting = _waiting()
    pattern = f"*.{session_id}.md" if session_id else f"{_key(project)}.*.md"
    fitting = [path for path in waiting if path.match(pattern)]
    for path in sorted(fitting, key=waiting.__getitem__, reverse=True):
        with suppress(FileNotFoundError):
            text = path.read_text(encoding="utf-8")
            path.unlink()  # fails for all callers but the first
            return text
    return None
