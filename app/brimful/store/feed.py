"""What only the status line hears, left in small files for the tray: no lock is ever taken."""

import time
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from brimful import paths
from brimful.clients.files import read_json
from brimful.model.limit import Feed
from brimful.model.plan import Allowance

_KEEP = 7 * 86_400


def folder() -> Path:
    return paths.state_file("feeds")


def _file(session_id: str) -> Path:
    return folder() / f"session-{Path(session_id).name}.json"


def mark_file(session_id: str) -> Path:
    """Where the status line keeps its place in the evidence fold."""
    return folder() / f"mark-{Path(session_id).name}.msgpack"


def next_listing_file(session_id: str) -> Path:
    """Holds the time before which the root's other sessions are not looked at again."""
    return folder() / f"listing-{Path(session_id).name}.json"


def read_feed(session_id: str) -> Feed | None:
    return read_json(_file(session_id), Feed)  # type: ignore[no-any-return]


def _plan_file(root: Path) -> Path:
    return folder() / f"plan-{zlib.crc32(bytes(root)):08x}.json"


def read_plan(root: Path) -> list[Allowance]:
    return read_json(_plan_file(root), list[Allowance]) or []


def write_feed(session_id: str, feed: Feed) -> None:
    known = read_feed(session_id)
    if known is None or msgspec.structs.replace(known, time=feed.time) != feed:
        with suppress(OSError):
            paths.write_atomically(_file(session_id), msgspec.json.encode(feed))


def write_plan(root: Path, allowances: list[Allowance]) -> None:
    with suppress(OSError):
        paths.write_atomically(_plan_file(root), msgspec.json.encode(allowances))


def wake_tray() -> None:
    """A running tray watches this folder, also where it has to poll the roots."""
    with suppress(OSError):
        paths.write_atomically(folder() / "wake", b"")


def prune() -> None:
    with suppress(OSError):
        for path in folder().iterdir():
            if path.stat().st_mtime < time.time() - _KEEP:
                path.unlink()
