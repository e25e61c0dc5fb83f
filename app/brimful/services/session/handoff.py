"""A session's handoff, as a command or as a note, and saving it where the user asks."""

from contextlib import suppress
from pathlib import Path

from brimful import paths
from brimful.analysis.report.handoff import compact_command, note
from brimful.errors import BrimfulError
from brimful.model.report import Report
from brimful.store import handoffs

__all__ = ["ask", "compact_command", "note", "save"]
ASKED = "asked"


def ask(report: Report) -> None:
    """The user has asked for this session's note, so a /clear that follows soon carries one."""
    if not report.status.agent:
        with suppress(OSError):  # they have the note itself all the same
            paths.write_atomically(handoffs.file(ASKED, report.status.session_id), b"")


def save(path: Path, text: str) -> None:
    try:
        paths.write_atomically(path, text.encode())
    except OSError as error:
        raise BrimfulError(f"Cannot write {path}: {error.strerror}") from None
