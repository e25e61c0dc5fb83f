"""The task list that the model keeps with TodoWrite, TaskCreate and TaskUpdate."""

import re

from brimful.model.part import Part
from brimful.redact import head, preview


class Tasks:
    def __init__(self) -> None:
        self._tasks: dict[str, tuple[str, str]] = {}  # text and status, by the task's id

    def called(self, call: Part) -> None:
        get = (call.input or {}).get
        if call.name == "TodoWrite" and isinstance(todos := get("todos"), list):
            self._tasks = {
                f"todo {number}": (head(str(todo.get("content"))), str(todo.get("status")))
                for number, todo in enumerate(todos)
                if isinstance(todo, dict)
            }
        elif call.name == "TaskCreate" and get("subject"):
            self._tasks[call.tool_use_id or ""] = head(str(get("subject"))), "pending"
        elif call.name == "TaskUpdate" and (task := self._tasks.get(id := str(get("taskId")))):
            self._tasks[id] = head(str(get("subject") or task[0])), str(get("status") or task[1])

    def answered(self, result: Part) -> None:
        """A new task learns its id from the result."""
        if result.tool_use_id in self._tasks:
            task = self._tasks.pop(result.tool_use_id)
            if number := re.search(r"#([0-9]+)", result.text[:100]):
                self._tasks[number[1]] = task

    def open(self) -> tuple[str, ...]:
        """The tasks that are not done, those in progress first."""
        tasks = self._tasks.values()
        doing = [
            f"{preview(text)} (in progress)" for text, status in tasks if status == "in_progress"
        ]
        return (*doing, *(preview(text) for text, status in tasks if status == "pending"))
