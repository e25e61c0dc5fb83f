"""What to carry past a compaction or into a fresh session: as a /compact command, or a note."""

import re

from msgspec import Struct

from brimful.model.item import Item, State
from brimful.model.part import CHANGES, Action, Kind
from brimful.model.report import Report
from brimful.redact import preview

LONGEST = 9_500  # a hook's output over 10,000 characters is swapped for a file path
_SUBSTANTIAL = 40  # characters: a shorter prompt is "yes" or "go on", not a goal
_BRIEF = 15  # the latest prompt counts from this length
_SCRATCH = r"(?i)^/(private/)?tmp/|^/var/folders/|[/\\](scratchpad|AppData.Local.Temp)[/\\]"
_FAILURE_SPAN = 30  # requests after which a failure is old news


class Handoff(Struct, frozen=True):
    goal: str | None
    requests: tuple[str, ...]  # the user's latest, oldest first
    tasks: tuple[str, ...]
    edited: tuple[str, ...]  # latest first
    read: tuple[str, ...]
    failure: str | None
    last_reply: str | None


def _words(item: Item, width: int) -> str:
    return preview(item.raw_words, width)


def _relative(path: str, project: str | None) -> str:
    return (
        path[len(project) + 1 :]
        if project and path.startswith((project + "/", project + "\\"))
        else path
    )


def _files(items: list[Item], actions: tuple[Action, ...], project: str | None) -> list[str]:
    used = (i for i in reversed(items) if i.kind is Kind.TOOL_RESULT and i.action in actions)
    files = dict.fromkeys(_relative(i.name, project) for i in used if i.is_file and not i.error)
    return [file for file in files if not re.search(_SCRATCH, file)]


def _failure(items: list[Item], since: int) -> str | None:
    """The last command that failed, unless it has worked since, or the user has moved on."""
    worked: set[str] = set()
    prompts = 0
    for item in reversed(items):
        prompts += item.kind is Kind.PROMPT
        if item.first < since or prompts > 1:
            break
        if item.kind is Kind.TOOL_RESULT and item.action is Action.SHELL:
            last = item.raw_name.rpartition("&&")[2].strip()
            program = " ".join(last.split()[:2])
            if not item.error:
                worked.add(program)
            elif item.failed and program not in worked:
                return f"`{preview(item.name, 120)}`: {preview(item.raw_head, 240)}"
    return None


def gather(report: Report) -> Handoff:
    held, project = report.in_context(), report.status.project
    # Just after a compaction the work in hand is what it dropped.
    if report.compactions and len(report.steps) - report.compactions[-1].request < _FAILURE_SPAN:
        held = [report.items[index] for index in sorted(report.compactions[-1].dropped)] + held
    prompts = [i for n in report.prompts if (i := report.items[n]).state is not State.REWOUND]
    opening = [text for item in prompts[:10] if (text := _words(item, 400))]
    goal = next((text for text in opening if len(text) >= _SUBSTANTIAL), next(iter(opening), None))
    latest = list(dict.fromkeys(text for item in prompts[-20:] if (text := _words(item, 400))))
    requests = [
        t for t in latest if t != goal and len(t) >= (_BRIEF if t == latest[-1] else _SUBSTANTIAL)
    ]
    edited = _files(held, CHANGES, project)
    replies = [item for item in held if item.kind is Kind.REPLY and item.raw_head]
    return Handoff(
        goal=goal,
        requests=tuple(requests[-4:]),
        tasks=report.open_tasks[:15],
        edited=tuple(edited[:15]),
        read=tuple(file for file in _files(held, (Action.READ,), project) if file not in edited)[
            :8
        ],
        failure=_failure(held, len(report.steps) - _FAILURE_SPAN),
        last_reply=preview(replies[-1].raw_head, 400) if replies else None,
    )


def compact_command(report: Report) -> str:
    """One line, so that pasting it never sends half of it."""
    handoff = gather(report)
    current = next((text for text in reversed(handoff.requests) if len(text) >= _SUBSTANTIAL), "")
    keep = {
        "the goal": preview(handoff.goal or "", 200),
        "the current request": preview(current, 200),
        "open tasks": "; ".join(preview(task, 90) for task in handoff.tasks[:6]),
        "the state of the files being edited": ", ".join(handoff.edited[:8]),
        "the last failure": preview(handoff.failure or "", 240),
    }
    named = [f"Keep {what}: {text.rstrip('.')}." for what, text in keep.items() if text]
    return " ".join(
        [report.words.compact, *named, "Keep decisions and their reasons. Drop raw tool output."]
    )


def note(report: Report) -> str:
    """Markdown, worded as facts: the model should not take an old note for new orders."""
    handoff, status = gather(report), report.status
    where = ", on branch ".join(f"`{each}`" for each in (status.project, status.branch) if each)
    sections = {
        "Goal": [handoff.goal],
        "Latest requests": handoff.requests,
        "Open tasks": handoff.tasks,
        "Last failure": [handoff.failure],
        "Files being edited, latest first": [f"`{file}`" for file in handoff.edited],
        "Files read for reference": [f"`{file}`" for file in handoff.read],
        "How the last reply began": [handoff.last_reply],
    }
    text = f"# Handoff: {status.name}\n\nNotes from session {status.session_id}"
    text += f" in {where}.\n" if where else ".\n"
    for heading, lines in sections.items():
        if entries := "".join(f"- {line}\n" for line in lines if line):
            text += f"\n## {heading}\n\n{entries}"
    return text if len(text) <= LONGEST else text[:LONGEST].rpartition("\n")[0] + "\n"
