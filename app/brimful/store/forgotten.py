"""The sessions that must never be read in again.

Their digests are kept in a file beside the ledger, so that they outlast a ledger that is rebuilt.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from brimful import paths
from brimful.errors import StoreError
from brimful.store.database import Database


def file() -> Path:
    return paths.data_file("forgotten.txt")


def digest(session_id: str) -> str:
    import hashlib

    return hashlib.sha256(session_id.encode(errors="replace")).hexdigest()


def digests() -> set[str]:
    try:
        return set(file().read_text(encoding="utf-8-sig", errors="replace").split())
    except FileNotFoundError:
        return set()
    except OSError as error:
        raise StoreError(f"Cannot read {file()}: {error.strerror}") from error


def add(more: Iterable[str]) -> None:
    if new := set(more) - digests():
        try:
            paths.make_private(file().parent)
            # Appending loses nothing when two commands run at once.
            with open(
                file(), "a", opener=lambda name, flags: os.open(name, flags, 0o600)
            ) as stream:
                stream.write("".join(f"\n{each}" for each in sorted(new)))
        except OSError as error:
            raise StoreError(f"Cannot write {file()}: {error.strerror}") from error


def take_from(ledger: Database) -> None:
    """Format 1 kept the digests in the ledger alone."""
    add(each for (each,) in ledger.query("SELECT digest FROM forgotten"))
