"""Subagents share their session's task list, so their files may show that a task is over."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from brimful.clients.claude import content, roots
from brimful.clients.claude.records import LINES, Record
from brimful.clients.files import open_shared
from brimful.model.part import Task
from brimful.model.source import Cursor, Source, is_thread


@lru_cache(maxsize=512)
def _updates(path: str, stamp: str) -> list[tuple[str, Task]]:
    """Each change of a task's status, with its time. `stamp` only ends the cached answer's life."""
    found: list[tuple[str, Task]] = []

    def add(record: Record, ref: int) -> None:
        tasks = (task for call in content.calls(record) for task in call.tasks)
        found.extend((record.timestamp or "", task) for task in tasks if task.status)

    with suppress(OSError):
        LINES.read(path, Cursor(), add, wanted=lambda line: b'"TaskUpdate"' in line)
    return found


def _time_at(path: str, ref: int) -> str:
    with open_shared(path) as stream:
        return max((record.timestamp or "" for record in LINES.records_at(stream, ref)), default="")


def closed_by_subagents(main: Source, tasks: Mapping[str, int], before: int | None) -> set[str]:
    files = (source for source in roots.side_sources(main) if is_thread(source.agent))
    updates = [each for source in files for each in _updates(source.path, source.stamp)]
    if updates and before is not None:
        until = _time_at(main.path, before)
        updates = [each for each in updates if each[0] <= until]
    updates.sort(key=lambda each: each[0])
    latest = {task.id: (time, task) for time, task in updates if task.id in tasks}
    return {
        id
        for id, (time, task) in latest.items()
        if task.is_over and time > _time_at(main.path, tasks[id])
    }
