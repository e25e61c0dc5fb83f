"""The clients that are running, from `sessions/<pid>.json` and the process table."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from brimful.clients.claude import tail
from brimful.clients.claude.records import version
from brimful.clients.files import read_json
from brimful.model.attention import Wait
from brimful.model.process import Process, Registration
from brimful.model.source import Source
from brimful.model.status import Presence

# The earliest client that is known to register itself.
REGISTERS_SINCE = (2, 1, 240)
_CLOCK_SLACK = 60.0
# With "shell", the turn is over and only a background command still runs.
_ACTIVITIES = {"busy": "busy", "waiting": "waiting", "idle": "idle", "shell": "idle"}
_WAITS = {
    "permission prompt": Wait.PERMISSION,
    "sandbox request": Wait.PERMISSION,
    "input needed": Wait.QUESTION,
    "dialog open": Wait.DIALOG,
}


def entries(root: Path) -> list[Registration]:
    found = []
    with suppress(OSError):
        for path in (root / "sessions").iterdir():
            # The same folder holds key files, which are never opened.
            if path.suffix == ".json" and path.stem.isdigit():
                found.append(read_json(path, Registration))
    return [entry for entry in found if entry and 0 < entry.pid < 2**31]


def _is_foreign(domain: str) -> bool:
    if not domain.startswith("linux:") or sys.platform != "linux":
        return domain.startswith("linux:") != (sys.platform == "linux")
    machine = ""
    with suppress(OSError):
        machine = Path("/etc/machine-id").read_text().strip()
    return machine not in domain or not domain.endswith(str(Path("/proc/self/ns/pid").readlink()))


def check(entry: Registration) -> Process:
    if entry.pid_domain and _is_foreign(entry.pid_domain):
        return Process.FOREIGN
    import psutil

    try:
        process = psutil.Process(entry.pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return Process.GONE
        created = process.create_time()
    except psutil.AccessDenied:
        return Process.ALIVE
    except psutil.NoSuchProcess:
        return Process.GONE
    if sys.platform == "linux" and str(entry.proc_start).isdigit():
        # Ticks since boot, which no change of the wall clock can move.
        ticks = int(str(entry.proc_start)[:20]) / os.sysconf("SC_CLK_TCK")
        same = abs(created - psutil.boot_time() - ticks) < 1.5
    else:
        same = entry.started is None or created <= entry.started + _CLOCK_SLACK
    return Process.ALIVE if same else Process.GONE


def presence(entry: Registration) -> Presence:
    return Presence(
        live=True,
        activity=_ACTIVITIES.get(entry.status or ""),
        since=entry.status_updated_at / 1000 if entry.status_updated_at else None,
        waiting_for=_WAITS.get(entry.waiting_for or ""),
        name=entry.name if entry.name_source == "user" else None,
        headless=(entry.entrypoint or "").startswith("sdk"),
    )


def would_have_entry(root: Path, source: Source) -> bool:
    with suppress(OSError):
        if (root / "sessions").is_dir() and (row := tail.last_row(source.path)):
            return version(row.version) >= REGISTERS_SINCE
    return False


def calling_session() -> str | None:
    return os.environ.get("CLAUDE_CODE_SESSION_ID")
