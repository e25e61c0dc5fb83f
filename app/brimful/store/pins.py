"""The user's pins, each in an owner-only JSON file of its own.

They cannot be made again, so they stay out of the ledger, which may be rebuilt. With a file for
each, two commands can add pins at once, and a damaged file costs no other pin.
"""

import os
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from brimful import paths
from brimful.errors import StoreError
from brimful.model.handoff import Pin

FORMAT = 1


class _Stored(Struct):
    format: int
    text: str
    project: str | None = None
    session: str | None = None


def folder() -> Path:
    return paths.data_file("pins")


def files() -> list[Path]:
    """Oldest first."""
    return sorted(folder().glob("[!.]*.json"))


def read(file: Path) -> Pin:
    """Raises StoreError."""
    try:
        stored = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=_Stored)
    except (OSError, ValueError) as error:
        raise StoreError(f"Cannot read the pin in {file}: {error}") from None
    if stored.format > FORMAT:
        raise StoreError(f"The pin in {file} was written by a newer Brimful")
    return Pin(id=file.stem, text=stored.text, project=stored.project, session=stored.session)


def load() -> tuple[list[Pin], list[str]]:
    """The pins, oldest first, and what is wrong with each file that cannot be read."""
    pins, problems = [], []
    for file in files():
        try:
            pins.append(read(file))
        except StoreError as error:
            problems.append(str(error))
    return pins, problems


def add(text: str, project: str | None, session: str | None) -> Pin:
    file = folder() / f"{time.time_ns():020}-{os.urandom(3).hex()}.json"
    stored = _Stored(FORMAT, text, project=project, session=session)
    try:
        paths.write_atomically(file, msgspec.json.encode(stored))
    except OSError as error:
        raise StoreError(f"Cannot write {file}: {error.strerror}") from None
    return read(file)


def remove(pin: Pin) -> None:
    file = folder() / f"{pin.id}.json"
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise StoreError(f"Cannot remove {file}: {error.strerror}") from None
