"""What only the status line hears, left in small files for the tray: no lock is ever taken."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from brimful import paths
from brimful.clients.files import read_json
from brimful.model.limit import Feed

_KEEP = 7 * 86_400


class Allowance(msgspec.Struct, frozen=True):
    used_percentage: float
    resets_at: float | None = None


class PlanUsage(msgspec.Struct, frozen=True):
    """A subscription's usage of its 5-hour and 7-day allowances."""

    five_hour: Allowance | None = None
    seven_day: Allowance | None = None

    def text(self, now: float) -> str | None:
        """ "5-hour 24% · 7-day 41%", without those that have been reset since."""
        named = (("5-hour", self.five_hour), ("7-day", self.seven_day))
        current = [(name, a) for name, a in named if a and (a.resets_at or now + 1) > now]
        return " · ".join(f"{name} {a.used_percentage:.0f}%" for name, a in current) or None


def folder() -> Path:
    return paths.state_file("feeds")


def _file(session_id: str) -> Path:
    return folder() / f"session-{Path(session_id).name}.json"


def mark_file(session_id: str) -> Path:
    """Where the status line keeps its place in the evidence fold."""
    return folder() / f"mark-{Path(session_id).name}.msgpack"


def survey_file(session_id: str) -> Path:
    """Holds the time before which the root's other sessions are not looked at again."""
    return folder() / f"survey-{Path(session_id).name}.json"


def read_feed(session_id: str) -> Feed | None:
    return read_json(_file(session_id), Feed)  # type: ignore[no-any-return]


def read_plan() -> PlanUsage | None:
    return read_json(folder() / "plan.json", PlanUsage)  # type: ignore[no-any-return]


def write_feed(session_id: str, feed: Feed) -> None:
    known = read_feed(session_id)
    if known is None or msgspec.structs.replace(known, time=feed.time) != feed:
        with suppress(OSError):
            paths.write_atomically(_file(session_id), msgspec.json.encode(feed))


def write_plan(plan: PlanUsage) -> None:
    if plan != read_plan():
        with suppress(OSError):
            paths.write_atomically(folder() / "plan.json", msgspec.json.encode(plan))


def drop_feed(session_id: str) -> None:
    _file(session_id).unlink(missing_ok=True)
    mark_file(session_id).unlink(missing_ok=True)
    survey_file(session_id).unlink(missing_ok=True)


def wake_tray() -> None:
    """A running tray watches this folder, also where it has to poll the roots."""
    with suppress(OSError):
        paths.write_atomically(folder() / "wake", b"")


def prune() -> None:
    with suppress(OSError):
        for path in folder().iterdir():
            if path.stat().st_mtime < time.time() - _KEEP:
                path.unlink()
