"""The task list that the model keeps."""

from collections.abc import Collection

from brimful.model.part import Kind, Part
from brimful.redact import preview


class Tasks:
    def __init__(self) -> None:
        self._tasks: dict[str, tuple[str, str]] = {}  # text and status, by the task's id
        self.refs: dict[str, int] = {}  # the last row that tells of each

    def take(self, part: Part, ref: int) -> None:
        if call := part.call:
            if call.replaces_tasks:
                self._tasks, self.refs = {}, {}
            for task in call.tasks:
                text, status = self._tasks.get(task.id, (None, None))
                if (text := task.text or text) and (status := task.status or status):
                    self._tasks[task.id], self.refs[task.id] = (text, status), ref
        elif part.kind is Kind.TOOL_RESULT and part.tool_use_id in self._tasks:
            # A new task goes by its call's id until the result gives it one of its own.
            new = self._tasks.pop(part.tool_use_id)
            if part.task_id:
                self._tasks[part.task_id], self.refs[part.task_id] = new, ref

    def open(self, closed: Collection[str]) -> tuple[str, ...]:
        """The tasks that are neither done nor among the `closed`, those in progress first."""
        tasks = [task for id, task in self._tasks.items() if id not in closed]
        doing = [
            f"{preview(text)} (in progress)" for text, status in tasks if status == "in_progress"
        ]
        return (*doing, *(preview(text) for text, status in tasks if status == "pending"))
