"""A hook's input and its answers. Claude Code and Codex use the same format for both."""

import zlib
from typing import Any

from brimful.clients.decoding import Fields
from brimful.model.hook import HookCall, Moment

# By the event and its cause, or else by the event alone.
_MOMENTS = {
    "SessionStart": Moment.START,
    "SessionStart resume": Moment.RESUME,
    "SessionStart fork": Moment.RESUME,
    "SessionStart compact": Moment.AFTER_COMPACTION,
    "SessionStart clear": Moment.AFTER_CLEAR,
    "SessionEnd clear": Moment.BEFORE_CLEAR,
    "UserPromptSubmit": Moment.PROMPT,
    "PermissionRequest": Moment.ASKING,
    "PostToolUse": Moment.AFTER_CALL,
    "Stop": Moment.TURN_END,
    "PreCompact": Moment.BEFORE_COMPACTION,
}


def _checksum(fields: Fields) -> int | None:
    """A request for permission has no call id, so a call is known by its tool and its command."""
    if tool := fields.text("tool_name"):
        return zlib.crc32(ascii((tool, fields.text("tool_input.command"))).encode())
    return None


def parse(data: bytes) -> HookCall | None:
    fields = Fields(data)
    if not (event := fields.text("hook_event_name")):
        return None
    cause = fields.text("source") or fields.text("reason")
    return HookCall(
        session_id=fields.text("session_id"),
        transcript_path=fields.text("transcript_path"),
        cwd=fields.text("cwd"),
        moment=_MOMENTS.get(f"{event} {cause}") or _MOMENTS.get(event, Moment.OTHER),
        in_subagent=fields.text("agent_id") is not None,
        call=_checksum(fields),
    )


def message_for_user(text: str) -> dict[str, Any]:
    return {"systemMessage": text}


def context_at_start(text: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
