"""Saves a note where the user asks for it."""

from pathlib import Path

from brimful import paths
from brimful.errors import BrimfulError


def save(path: Path, note: str) -> None:
    try:
        paths.write_atomically(path, note.encode())
    except OSError as error:
        raise BrimfulError(f"Cannot write {path}: {error.strerror}") from None
