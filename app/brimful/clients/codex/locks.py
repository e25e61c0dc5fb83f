"""Which threads a running Codex holds: the `Processes` of its entry in the table of clients.

The owner of a thread holds a lock on a file of that name. To try the lock could make the client
fail, so this only reads Linux's table of locks. On other systems nothing is found here, and a
session counts as live while it is being written to.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from brimful.clients import files
from brimful.clients.codex import header, rollouts, roots, tail, titles
from brimful.clients.codex.homes import LOCKS
from brimful.model.process import Process, Registration
from brimful.model.source import Source
from brimful.model.status import Presence
from brimful.mounts import is_remote

_TABLE = Path("/proc/locks")
_HELD = r"(?m)^\d+: FLOCK +\w+ +WRITE +(\d+) ([0-9a-f]+):([0-9a-f]+):(\d+) "
_LOCKS_SINCE = [0, 147]
_SCRIPTED = "codex_exec"


def _has_open(pid: int, lock: os.DirEntry[str]) -> bool:
    """Some file systems give the table another device number than they give `stat`."""
    for descriptor in files.entries(f"/proc/{pid}/fd"):
        with suppress(OSError):
            if Path(descriptor.path).readlink().name == lock.name:
                return True
    return False


def _owners(root: Path) -> dict[str, int]:
    """The process that holds each thread. The file alone may be left from a killed one."""
    locks = {each.inode(): each for each in files.entries(str(root / LOCKS))}
    found = {}
    with suppress(OSError):
        for pid, major, minor, inode in re.findall(_HELD, _TABLE.read_text()) if locks else ():
            if (lock := locks.get(int(inode))) and int(pid) and not lock.name.startswith("."):
                device = os.makedev(int(major, 16), int(minor, 16))
                if (root / LOCKS).stat().st_dev == device or _has_open(int(pid), lock):
                    found[lock.name.removesuffix(".lock")] = int(pid)
    return found


def entries(root: Path) -> list[Registration]:
    """Only for main threads that have had a prompt: Codex also locks threads that no user sees."""
    if not (owners := _owners(root)):
        return []
    latest = {r.thread: r for r in sorted(r for r in rollouts.in_root(root) if r.thread in owners)}
    return [
        Registration(
            pid=owners[thread],
            session_id=thread,
            cwd=found.cwd,
            entrypoint=found.originator,
            status="busy" if tail.is_mid_turn(rollout.path) else "idle",
            name=titles.of(root, thread),
        )
        for thread, rollout in latest.items()
        if roots.session_id(rollout) == thread and (found := header.read(rollout.path))
    ]


def check(entry: Registration) -> Process:
    """An entry is made from a lock that is held now, and the system frees a dead process's."""
    return Process.ALIVE


def presence(entry: Registration) -> Presence:
    headless = entry.entrypoint == _SCRIPTED
    return Presence(live=True, activity=entry.status, name=entry.name, headless=headless)


def would_have_entry(root: Path, source: Source) -> bool:
    if not (os.path.lexists(root / LOCKS) and _TABLE.exists()) or is_remote(root):
        return False
    found = header.read(source.path)
    numbers = re.findall("[0-9]{1,6}", (found and found.cli_version) or "")
    return list(map(int, numbers[:2])) >= _LOCKS_SINCE


def calling_session() -> str | None:
    return os.environ.get("CODEX_THREAD_ID")
