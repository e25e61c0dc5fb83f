"""The task list that the model keeps."""

from brimful.model.part import Call, Part
from brimful.redact import head, preview


class Tasks:
    def __init__(self) -> None:
        self._tasks: dict[str, tuple[str, str]] = {}  # text and status, by the task's id

    def called(self, call: Call) -> None:
        if call.replaces_tasks:
            self._tasks = {}
        for task in call.tasks:
            text, status = self._tasks.get(task.id, (None, None))
            if (text := task.text or text) and (status := task.status or status):
                self._tasks[task.id] = head(text), status

    def answered(self, result: Part) -> None:
        """A new task goes by its call's id until the result gives it one of its own."""
        if result.tool_use_id in self._tasks:
            task = self._tasks.pop(result.tool_use_id)
            if result.task_id:
                self._tasks[result.task_id] = task

    def open(self) -> tuple[str, ...]:
        """The tasks that are not done, those in progress first."""
        tasks = self._tasks.values()
        doing = [
            f"{preview(text)} (in progress)" for text, status in tasks if status == "in_progress"
        ]
        return (*doing, *(preview(text) for text, status in tasks if status == "pending"))
