"""Subagents share their session's task list, so their files may show that a task is over."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from brimful.clients.claude import content, roots
from brimful.clients.claude.records import LINES, Record
from brimful.clients.files import open_shared
from brimful.model.part import Task
from brimful.model.source import Cursor, Replaced, Source, is_thread


class _Updates:
    """Each change of a task's status in one file, with its time. Only new lines are read."""

    def __init__(self, path: str) -> None:
        self._path, self._cursor = path, Cursor()
        self._found: list[tuple[str, Task]] = []

    def _add(self, record: Record, ref: int) -> None:
        tasks = (task for call in content.calls(record) for task in call.tasks)
        self._found += [(record.timestamp or "", task) for task in tasks if task.status]

    def up_to(self, stamp: str) -> list[tuple[str, Task]]:
        if stamp != self._cursor.stamp:
            with suppress(OSError):
                try:
                    LINES.read(self._path, self._cursor, self._add, wanted=_may_update)
                except Replaced:
                    self._cursor, self._found = Cursor(), []
                    return self.up_to(stamp)
        return self._found


def _may_update(line: bytes) -> bool:
    return b'"TaskUpdate"' in line


_updates_in = lru_cache(maxsize=512)(_Updates)


def _time_at(path: str, ref: int) -> str:
    with open_shared(path) as stream:
        return max((record.timestamp or "" for record in LINES.records_at(stream, ref)), default="")


def closed_by_subagents(main: Source, tasks: Mapping[str, int], before: int | None) -> set[str]:
    if not any(map(str.isdigit, tasks)):  # only numbered tasks are shared, and not a to-do list
        return set()
    files = (source for source in roots.side_sources(main) if is_thread(source.agent))
    updates = [each for source in files for each in _updates_in(source.path).up_to(source.stamp)]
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
