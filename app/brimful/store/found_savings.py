"""The savings last found, so that asking again costs nothing. It may be deleted."""

from contextlib import suppress
from datetime import date
from pathlib import Path

import msgspec
from msgspec import Struct

from brimful import paths
from brimful.clients.files import read_json
from brimful.model.saving import Savings

_KEPT = 6


class Kept(Struct, frozen=True):
    stamp: str  # of all that it was worked out from
    filter: tuple[str | None, date | None, date | None, str | None]
    savings: Savings


def file() -> Path:
    return paths.cache_file("found-savings.json")


def threads_file() -> Path:
    """It holds the sizes and times of each thread's requests, and what its replays gave."""
    return paths.cache_file("replays.bin")


def load() -> list[Kept]:
    """Latest first."""
    return read_json(file(), list[Kept]) or []


def keep(found: Kept) -> None:
    others = [each for each in load() if each.filter != found.filter]
    with suppress(OSError, UnicodeError):
        paths.write_atomically(file(), msgspec.json.encode([found, *others][:_KEPT]))
