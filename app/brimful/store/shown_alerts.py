"""Which alerts have been shown.

Each is an empty file whose name is the whole record. That takes no lock and no room for data, so it
still works when the ledger is busy or damaged, or the disk is full. A name holds only checksums
and numbers.
"""

import os
import time
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from brimful import paths
from brimful.errors import StoreError
from brimful.model.alert import Mark, kind_of
from brimful.store.ledger import Ledger

EVERY_SESSION = ""  # stands for the session of an alert that is shown once for all of them
TRAY, HOOK = "tray", "hook"  # the channels, each of which shows an alert once
SEEN = "seen"  # a channel of its own, for the stops that the user has been to
_KEEP = 30 * 86_400


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def folder() -> Path:
    return paths.data_file("alerts")


def _names() -> list[str]:
    with suppress(OSError):
        return os.listdir(folder())  # noqa: PTH208  (every hook lists them, and paths are slow)
    return []


def identify(key: str) -> str:
    """What a record keeps of an alert's key."""
    return f"{kind_of(key)}-{_checksum(key)}"


class Shown(Struct, frozen=True):
    id: str  # from `identify`
    time: int
    mark: Mark | None

    @property
    def kind(self) -> str:
        return self.id.partition("-")[0]


class ShownAlerts:
    """The records of one session in one channel."""

    def __init__(self, session_id: str, channel: str) -> None:
        self._prefix = f"{_checksum(session_id)},{channel},"

    def _file(self, shown: Shown) -> Path:
        fields = (shown.id, shown.time, *(astuple(shown.mark) if shown.mark else ()))
        return folder() / (self._prefix + ",".join(map(str, fields)))

    def read(self) -> list[Shown]:
        found = []
        for name in _names():
            if name.startswith(self._prefix):
                with suppress(ValueError, IndexError):  # not one of ours
                    id, moment, *at = name.removeprefix(self._prefix).split(",")
                    mark = Mark(int(at[0]), float(at[1]), float(at[2])) if at else None
                    found.append(Shown(id, int(moment), mark))
        return found

    def add(self, shown: Shown) -> bool:
        """False if it could not be written, or another process has just written the same."""
        with suppress(OSError):
            paths.make_private(folder())
            paths.create(self._file(shown)).close()
            return True
        return False

    def remove(self, shown: Shown) -> None:
        with suppress(OSError):
            self._file(shown).unlink()


def prepare(ledger: Ledger) -> None:
    """Make the folder while there is room. The first time, take over what the ledger recorded."""
    if folder().is_dir():
        return
    with suppress(OSError, StoreError):
        paths.make_private(folder())
        for session_id, key, limit, moment in ledger.query("SELECT * FROM alerts"):
            records = ShownAlerts(session_id, HOOK if key.startswith("hook:") else TRAY)
            mark = Mark(limit, 1.0, moment) if limit else None
            records.add(Shown(identify(key.removeprefix("hook:")), int(moment), mark))


def prune() -> None:
    for name in _names():
        with suppress(OSError):
            old = (folder() / name).stat().st_mtime < time.time() - _KEEP
            if old and not name.startswith(_checksum(EVERY_SESSION)):
                (folder() / name).unlink()


def forget(session_ids: Collection[str] | None) -> None:
    """Remove the records of some sessions. None removes all."""
    prefixes = ("",) if session_ids is None else tuple(map(_checksum, session_ids))
    for name in _names():
        if name.startswith(prefixes):
            (folder() / name).unlink(missing_ok=True)
