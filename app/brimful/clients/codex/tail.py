"""What the end of a rollout tells, without reading the rest."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from brimful.clients.codex.records import LINES, Record
from brimful.model.time import seconds

_TURN_EVENTS = ("task_started", "task_complete", "turn_aborted")


def _backwards(path: str, word: bytes) -> Iterator[tuple[int, Record]]:
    with suppress(OSError):
        for offset, records in LINES.rfind(path, word):
            yield from ((offset, record) for record in reversed(records))


def last_time(path: str) -> float | None:
    times = (seconds(record.timestamp) for _, record in _backwards(path, b'"timestamp"'))
    return next(filter(None, times), None)


def is_mid_turn(path: str) -> bool:
    kinds = (r.payload.type for _, r in _backwards(path, b'"event_msg"') if r.payload)
    return next((kind for kind in kinds if kind in _TURN_EVENTS), None) == "task_started"


def compaction_offset(path: str, back: int) -> int:
    found = (at for at, record in _backwards(path, b'"compacted"') if record.type == "compacted")
    return next(islice(found, back, None), 0)
