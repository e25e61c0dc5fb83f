"""What Codex's tools do, read from their names and inputs.

One call can be several things to Brimful. A patch changes any number of files, and in *code mode*
the model calls `exec` with a script that calls any number of tools. Each becomes a `Call` of its
own, with its share of the text.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from brimful.clients import shell_reads
from brimful.clients.decoding import typed
from brimful.model.attention import Wait
from brimful.model.part import Action, Call, Edit, Task

ACTIONS = {
    tool: action
    for action, tools in {
        Action.SHELL: "exec_command shell shell_command local_shell container.exec",
        Action.READ: "read_file view_image",
        Action.SEARCH: "grep_files list_dir",
        Action.EDIT: "apply_patch",
        Action.DELEGATE: "spawn_agent",
        Action.LOAD: "tool_search",
        Action.TASK: "update_plan",
    }.items()
    for tool in tools.split()
}
_SUBJECTS = ("cmd", "command", "pattern", "url", "query", "task_name", "path", "file_path")
_PATCHED_FILE = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?"
_SCRIPT_CALL = r"\btools\.(\w+)\("
_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_WHOLE_FILE = r"(?:cat|nl -ba) +([\w./@+~-]+)"
_SKILL_FILE = r"([\w.:-]+)[/\\]SKILL\.md$"
_MOST_CALLS = 50

Called = tuple[Call, str]  # a call and its text


def mcp_server(tool: str) -> str | None:
    return tool.split("__")[1] if tool.startswith("mcp__") else None


def full_name(namespace: str | None, tool: str) -> str:
    """An MCP tool's server is its namespace. Other namespaces only group the client's tools."""
    is_mcp = namespace and namespace.startswith("mcp__") and not tool.startswith("mcp__")
    return f"{namespace.rstrip('_')}__{tool}" if namespace and is_mcp else tool


def _subject(arguments: dict[str, Any]) -> str:
    for key in _SUBJECTS:
        value = arguments.get(key)
        if isinstance(value, list):  # a command as its words, usually `bash -lc SCRIPT`
            words = list(map(str, value))
            return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)
        if value and isinstance(value, str):
            return value
    return ""


def _read_shell(call: Call) -> None:
    """Codex has no tool for reading files or starting skills. It uses the shell for both."""
    shell_reads.note_reads(call)
    if whole := re.fullmatch(_WHOLE_FILE, call.subject):
        call.action, call.subject, call.file = Action.READ, whole[1], whole[1]
    skills = (re.search(_SKILL_FILE, word) for word in call.reads if word.endswith("SKILL.md"))
    if skill := next(filter(None, skills), None):
        call.action, call.starts = Action.SKILL, skill[1]


def _plan(steps: Any) -> list[Task]:
    return [
        Task(f"step {number}", str(step.get("step")), str(step.get("status")))
        for number, step in enumerate(steps)
        if isinstance(step, dict)
    ]


def _questions(asked: Any) -> list[str]:
    listed = asked if isinstance(asked, list) else ()
    return [str(each.get("question") or "") for each in listed if isinstance(each, dict)]


def _call(id: str | None, tool: str, arguments: dict[str, Any]) -> Call:
    action = ACTIONS.get(tool, Action.OTHER)
    call = Call(id, tool, action, arguments, _subject(arguments), server=mcp_server(tool))
    if action is Action.SHELL:
        _read_shell(call)
    elif action is Action.READ:
        call.file = call.subject
    elif action is Action.DELEGATE:
        call.starts = str(arguments.get("agent_type") or "default")
        call.subject = call.subject or str(arguments.get("message") or "")
    elif action is Action.TASK and isinstance(steps := arguments.get("plan"), list):
        call.tasks, call.replaces_tasks = _plan(steps), True
    elif tool == "request_user_input":
        call.questions = _questions(arguments.get("questions"))
        call.asks, call.subject = Wait.QUESTION, next(iter(call.questions), "")
    return call


def _pieces(text: str, marks: list[re.Match[str]]) -> list[str]:
    """The text, cut before each mark but the first."""
    cuts = [0, *(mark.start() for mark in marks[1:]), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def _patch(id: str | None, patch: str) -> Iterator[Called]:
    files = list(re.finditer(_PATCHED_FILE, patch))[:_MOST_CALLS]
    if not files:
        yield Call(id, "apply_patch"), patch
        return
    for found, piece in zip(files, _pieces(patch, files), strict=True):
        action, file = Action.WRITE if found[1] == "Add" else Action.EDIT, found[2].strip()
        lines = piece.partition(found[0])[2].splitlines()
        diff = "\n".join(line for line in lines if not line.startswith("*** "))
        yield Call(id, "apply_patch", action, {}, file, file, edits=[Edit(file, diff=diff)]), piece


def _unquoted(literal: str) -> str:
    """The value of a JavaScript string."""
    value: str | None = typed(literal.encode(errors="replace"), str)
    escaped = {"n": "\n", "t": "\t"}
    return value or re.sub(r"\\(.)", lambda match: escaped.get(match[1], match[1]), literal[1:-1])


def _script_arguments(source: str) -> dict[str, Any]:
    """The strings that a script gives to a tool by name, and the steps of a plan."""
    pairs = re.findall(rf"""(?s)\b(\w{{1,40}})["']?\s*:\s*({_STRING})""", source)
    values = [(key, _unquoted(literal)) for key, literal in pairs]
    arguments: dict[str, Any] = dict(reversed(values))
    if "step" in arguments:
        steps, states = ([v for key, v in values if key == name] for name in ("step", "status"))
        arguments["plan"] = [{"step": a, "status": b} for a, b in zip(steps, states, strict=False)]
    return arguments


def _script(id: str | None, script: str) -> Iterator[Called]:
    marks = list(re.finditer(_SCRIPT_CALL, script))[:_MOST_CALLS]
    if not marks:
        yield Call(id, "exec", subject=script), script
        return
    for mark, piece in zip(marks, _pieces(script, marks), strict=True):
        # A patch is often put in a variable first, so it can be anywhere before the call.
        patches = mark[1] == "apply_patch" and [
            literal
            for literal in re.findall(f"(?s){_STRING}", script[: mark.start()] + piece)
            if "*** Begin Patch" in literal
        ]
        if patches:
            yield from _patch(id, _unquoted(patches[-1]))
        else:
            yield _call(id, mark[1], _script_arguments(piece.partition(mark[0])[2])), piece


def read_calls(id: str | None, tool: str, text: str) -> list[Called]:
    """`text` is the call's input: JSON, a patch or a script."""
    if tool == "exec":
        return list(_script(id, text))
    arguments = typed(text.encode(errors="replace"), dict[str, Any]) or {}
    if tool == "apply_patch":
        return list(_patch(id, str(arguments.get("input") or text)))
    return [(_call(id, tool, arguments), text)]
