"""What Claude Code's tools do, read from their names and inputs."""

import re
from typing import Any

from brimful.clients.claude import speech
from brimful.clients.shell_reads import note_reads
from brimful.model.attention import Wait
from brimful.model.part import CHANGES, Action, Call, Edit, Task

ACTIONS = {
    tool: action
    for action, tools in {
        Action.SHELL: "Bash PowerShell",
        Action.READ: "Read NotebookRead",
        Action.SEARCH: "Grep Glob LS LSP",
        Action.EDIT: "Edit MultiEdit NotebookEdit",
        Action.WRITE: "Write",
        Action.DELEGATE: "Agent Task",
        Action.SKILL: "Skill",
        Action.LOAD: "ToolSearch",
        Action.TASK: "TodoWrite TaskCreate TaskUpdate",
    }.items()
    for tool in tools.split()
}
# Looking an enum's member up is slow.
_OTHER, _READ, _SHELL = Action.OTHER, Action.READ, Action.SHELL
_DELEGATE, _SKILL, _TASK = Action.DELEGATE, Action.SKILL, Action.TASK
_RANGES = ("offset", "limit", "pages")
_SPILL = r"[/\\](?:tool-results[/\\]([\w-]+)\.\w+|tasks[/\\]([\w-]+)\.output)"
_SUBJECTS = ("command", "pattern", "url", "query", "skill", "description", "subject", "path")


def action_of(tool: str) -> Action:
    return ACTIONS.get(tool, _OTHER)


def mcp_server(tool: str) -> str | None:
    return tool.split("__")[1] if tool.startswith("mcp__") else None


def server_name(name: str) -> str:
    """A server's name as it stands in the names of its tools."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _string(arguments: dict[str, Any], *keys: str) -> str:
    for key in keys:
        if isinstance(value := arguments.get(key), str) and value:
            return value
    return ""


def _read_tasks(call: Call) -> None:
    get = call.arguments.get
    if call.tool == "TodoWrite" and isinstance(todos := get("todos"), list):
        call.replaces_tasks = True
        call.tasks = [
            Task(f"todo {number}", str(todo.get("content")), str(todo.get("status")))
            for number, todo in enumerate(todos)
            if isinstance(todo, dict)
        ]
    elif call.tool == "TaskCreate" and get("subject"):  # its result gives its real id
        call.tasks = [Task(call.id or "", str(get("subject")), "pending")]
    elif call.tool == "TaskUpdate":
        text, status = (_string(call.arguments, key) or None for key in ("subject", "status"))
        call.tasks = [Task(str(get("taskId")), text, status)]


def _edit(file: str, change: dict[str, Any]) -> Edit:
    new = _string(change, "new_string", "content", "new_source")
    return Edit(file, _string(change, "old_string"), new)


def edits(call: Call) -> list[Edit]:
    if not (call.file and call.action in CHANGES):
        return []
    if isinstance(listed := call.arguments.get("edits"), list):
        return [_edit(call.file, change) for change in listed if isinstance(change, dict)]
    return [_edit(call.file, call.arguments)]


def created_task(result: str) -> str | None:
    """The id that a result gives to a new task."""
    found = re.match(r"Task #([0-9]+)", result) if result.startswith("Task #") else None
    return found[1] if found else None


def _first_question(arguments: dict[str, Any]) -> str:
    match arguments.get("questions"):
        case [{"question": str(question)}, *_]:
            return question
    return ""


def _spill_in(text: str) -> str | None:
    found = re.search(_SPILL, text)
    return found[1] or found[2] if found else None


def spill_of(result: str) -> str | None:
    """The name of the file to which a result says that a long or background output was sent."""
    head = result[:600]
    said = "saved to" in head or "written to" in head or "output_file" in head
    return _spill_in(head) if said else None


def read_call(id: str | None, tool: str, arguments: dict[str, Any]) -> Call:
    action, file = ACTIONS.get(tool, _OTHER), arguments.get("file_path")
    if not (file and isinstance(file, str)):
        file = _string(arguments, "notebook_path")
    call = Call(id, tool, action, arguments, file or _string(arguments, *_SUBJECTS), file)
    if file:
        if action is _READ:
            call.ranged = any(map(arguments.get, _RANGES))
            if "tool-results" in file or file.endswith(".output"):
                call.spill = _spill_in(file)
    elif action is _SHELL:
        note_reads(call)
    elif action is _DELEGATE:
        call.starts = _string(arguments, "subagent_type") or "general-purpose"
    elif action is _SKILL:
        call.starts = _string(arguments, "skill", "command").lstrip("/")
    elif action is _TASK:
        _read_tasks(call)
    if action is _OTHER:
        call.server, call.questions = mcp_server(tool), speech.questions(tool, arguments)
        if tool == "ExitPlanMode":
            call.asks, call.plan = Wait.PLAN, _string(arguments, "plan")
        elif tool == "AskUserQuestion":
            call.asks, call.subject = Wait.QUESTION, _first_question(arguments)
    return call
