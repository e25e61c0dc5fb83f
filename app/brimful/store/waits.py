"""Which sessions have asked for a permission, for a client that tells that only to its hooks."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from brimful import paths
from brimful.clients.files import read_json
from brimful.store import feed

# The response that made the call can still be written after the client has asked.
_STILL_WRITING = 10  # seconds


class _Wait(msgspec.Struct, frozen=True):
    since: float
    transcript: str  # of the thread that asks, which may be a subagent
    call: int | None  # a checksum of the call, so that no command is stored


def _file(session_id: str) -> Path:
    return feed.folder() / f"wait-{Path(session_id).name}.json"


def begin(session_id: str, transcript: str, call: int | None) -> None:
    wait = _Wait(time.time(), transcript, call)
    with suppress(OSError):
        paths.write_atomically(_file(session_id), msgspec.json.encode(wait))


def end(session_id: str) -> None:
    with suppress(OSError):
        _file(session_id).unlink()


def end_if_about(session_id: str, call: int | None) -> None:
    """A call has finished. One that ran beside the call that waits changes nothing."""
    if (wait := read_json(_file(session_id), _Wait)) and wait.call == call:
        end(session_id)


def since(session_id: str) -> float | None:
    """When the session began to wait. None if it is not waiting.

    No hook tells that the user has answered, but the thread then writes to its transcript again.
    """
    wait: _Wait | None = read_json(_file(session_id), _Wait)
    with suppress(OSError):
        if wait and Path(wait.transcript).stat().st_mtime < wait.since + _STILL_WRITING:
            return wait.since
    return None
