"""Reads what the user decided out of the wording that Claude Code puts around it."""

import re
from typing import Any

from brimful.model.part import Decision

_ANSWERED = ("User has answered your question", "Your questions have been", "The user answered")
_NUMBERED = "User responses:"  # from a host application's own tool for questions
_APPROVED = ("User has approved your plan", "User has approved the plan")
_REFUSED = ("The user doesn't want", "Permission for this tool use was denied")
_STARTS = (*_ANSWERED, _NUMBERED, *_APPROVED, *_REFUSED)
_RAW_STARTS = tuple(f'"{start}'.encode() for start in _STARTS)
_ANSWER = (
    r'(?s)"(.{1,1000}?)"="(.{0,4000}?)"(?: selected preview:.*?)?(?: user notes: (.*?))?'
    r'(?=, "[^\n]{1,1000}?"="|\. (?:You can now|Read the answers)|\.?\s*$)'
)
_LONGEST_ANSWERS = 12_000
_PLAN = "Implement the following plan:"
_AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode"
_ENDS_GOAL = ("clear", "stop", "off", "reset", "none", "cancel")
# Prompts that a hook, another agent or the client itself wrote.
RELAYED = (
    "Stop hook feedback", "This session is being continued from", "<teammate-message",
    "<user-prompt-submit-hook", "<post-tool-use-hook", "<session-start-hook", "<task-notification",
    "Unknown skill:", "Unknown slash command", "Continue from where you left off",
    "Another Claude session sent a message", "Tool loaded.",
)  # fmt: skip


def is_users(origin: Any) -> bool:
    """Whether a prompt came from a person. Older clients do not say."""
    return not isinstance(origin, dict) or origin.get("kind", "human") == "human"


def may_decide(start: bytes) -> bool:
    """Whether a result whose JSON starts so may hold a decision. It costs no decoding."""
    if start[:1] == b"[":
        start = start[start.find(b'"text":') + 7 :].lstrip()
    return start.startswith(_RAW_STARTS)


def questions(tool: str, arguments: dict[str, Any]) -> list[str]:
    asked = arguments.get("questions") if tool.endswith("AskUserQuestion") else None
    if not isinstance(asked, list):
        return []
    return [str(each.get("question", "")) if isinstance(each, dict) else "" for each in asked]


def _without_reminder(text: str) -> str:
    return text.partition("<system-reminder>")[0].partition("\n\nNote: The user's next")[0].strip()


def in_result(text: str, error: bool) -> Decision | None:
    if not text.startswith(_STARTS):
        return None
    text = _without_reminder(text)
    if error:
        reason = text.partition("the user said:")[2].strip()
        return Decision(refusal=reason) if reason else None
    if text.startswith(_APPROVED):
        plan = re.search(r"(?s)## Approved Plan[^\n]*\n(.*)", text)
        return Decision(plan=plan[1] if plan else "")
    if text.startswith(_NUMBERED):
        return Decision(answers=[("", each) for each in re.split(r"\n[0-9]+\. ", text)[1:]])
    found = re.findall(_ANSWER, text[:_LONGEST_ANSWERS])
    return Decision(
        answers=[
            (question, f"{answer.removesuffix(' (Recommended)')} {notes}".strip())
            for question, answer, notes in found
        ]
    )


def in_prompt(words: str) -> Decision | None:
    if words.startswith(_PLAN):
        return Decision(plan=words.removeprefix(_PLAN).partition(_AFTER_PLAN)[0])
    if words.startswith("/goal "):
        goal = words.removeprefix("/goal ").strip()
        return Decision(goal="" if goal.lower() in _ENDS_GOAL else goal)
    return None
