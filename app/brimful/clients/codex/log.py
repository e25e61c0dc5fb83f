"""The limit that Codex writes to its log after each response.

The log is a SQLite database with a write-ahead file. Even a read-only connection to such a
database takes locks and writes to its `-shm` file. So the database is opened as `immutable`, which
touches nothing but sees no recent rows, and those are found by searching the write-ahead file.
"""

import os
import re
import sqlite3
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from brimful.clients.files import entries, open_shared, plain
from brimful.clients.jsonl import stamp

_MARK = "post sampling token usage"
_NUMBER = "([0-9]{1,10})"
# A row's text, and then its `thread_id` and `process_uuid` columns, as they lie in a page.
_ROW = (
    rf"(?s){_MARK} turn_id=([0-9a-f]{{8}}-[0-9a-f]{{4}})\S* total_usage_tokens={_NUMBER}"
    rf" auto_compact_scope_tokens={_NUMBER}.{{0,80}}? auto_compact_scope_limit=Some\({_NUMBER}\)"
    rf".{{0,200}}? full_context_window_limit=Some\({_NUMBER}\)"
    rf".{{0,600}}?([0-9a-f-]{{36}})pid:{_NUMBER}"
)
_LATEST = """SELECT CAST(feedback_log_body || thread_id || process_uuid AS BLOB) FROM logs
    WHERE thread_id = ? AND instr(feedback_log_body, ?) ORDER BY ts DESC, ts_nanos DESC LIMIT 1"""
_SEARCHED = 16_000_000  # bytes of the write-ahead file, which is usually at most 4 MB


class Logged(Struct, frozen=True):
    time: float  # when that turn began
    limit: int
    window: int
    pid: int


def _rows(data: bytes) -> dict[str, Logged]:
    """The latest row of each thread."""
    found: dict[str, Logged] = {}
    for turn, total, in_scope, limit, window, thread, pid in re.findall(_ROW.encode(), data):
        time = int(turn.replace(b"-", b""), 16) / 1000  # a turn's id starts with its time
        # The limit can be set to count only what follows a cycle's first request.
        tokens = min(int(limit) + int(total) - int(in_scope), int(window))
        known = found.get(thread.decode())
        if tokens > 0 and (known is None or time >= known.time):
            found[thread.decode()] = Logged(time, tokens, int(window), int(pid))
    return found


@lru_cache(maxsize=2)
def _recent(path: str, version: str) -> dict[str, Logged]:
    with open_shared(path) as stream:
        return _rows(stream.read(_SEARCHED))


@lru_cache(maxsize=256)
def _stored(path: str, version: str, thread: str) -> Logged | None:
    with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro&immutable=1", uri=True)) as db:
        row = db.execute(_LATEST, (thread, _MARK)).fetchone()
    return _rows(row[0]).get(thread) if row and row[0] else None


def database(folder: Path) -> str | None:
    """The newest `logs_<number>.sqlite`."""
    names = (re.fullmatch(r"logs_([0-9]+)\.sqlite", entry.name) for entry in entries(str(folder)))
    newest = max(filter(None, names), key=lambda match: int(match[1]), default=None)
    return plain(str(folder / newest[0])) if newest else None


def latest(path: str, thread: str) -> Logged | None:
    found = []
    with suppress(OSError):
        found.append(_recent(f"{path}-wal", stamp(os.stat(f"{path}-wal"))).get(thread))  # noqa: PTH116
    # The client may be copying pages into the database just now, which the next look gets past.
    with suppress(OSError, ValueError, sqlite3.Error):
        found.append(_stored(path, stamp(os.stat(path)), thread))  # noqa: PTH116
    return max(filter(None, found), key=lambda logged: logged.time, default=None)
