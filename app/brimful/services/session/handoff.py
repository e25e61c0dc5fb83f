"""A session's handoff, as a command or as a note, and saving it where the user asks."""

from pathlib import Path

from brimful import paths
from brimful.analysis.report.handoff import compact_command, note
from brimful.errors import BrimfulError

__all__ = ["compact_command", "note", "save"]


def save(path: Path, text: str) -> None:
    try:
        paths.write_atomically(path, text.encode())
    except OSError as error:
        raise BrimfulError(f"Cannot write {path}: {error.strerror}") from None
