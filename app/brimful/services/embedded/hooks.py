"""What Brimful does on each of Claude Code's hook events."""

from typing import Any

from brimful.clients.claude import payloads
from brimful.clients.claude.payloads import Payload
from brimful.services.embedded import caller, messages
from brimful.services.workspace import Workspace
from brimful.store import feed

_SPEAKS_AT = ("UserPromptSubmit", "PostToolUse", "Stop")


def _carry_over(workspace: Workspace, payload: Payload) -> str | None:
    from brimful.services.embedded import handoffs

    place, project = caller.place_of(workspace, payload), caller.project_of(payload)
    match payload.event, payload.cause:
        case "PreCompact", _:
            return handoffs.before_compaction(workspace, place, project)
        case "SessionStart", "compact":
            return handoffs.after_compaction(workspace, place, project)
        case "SessionStart", "resume" | "fork":
            handoffs.prepare(workspace, place)
        case "SessionEnd", "clear":
            handoffs.before_clear(workspace, place, project)
        case "SessionStart", "clear":
            return handoffs.after_clear(place, project)
    return None


def handle(data: bytes) -> dict[str, Any] | str | None:
    """The answer for the client, if there is one: JSON, or plain text for the summarizer."""
    payload = payloads.parse(data)
    if not payload.event or payload.in_subagent:
        return None
    workspace, _ = caller.open_workspace()
    with workspace:
        wanted = workspace.settings.hooks
        if wanted.wake_tray:
            feed.wake_tray()
        if payload.event == "SessionStart":
            feed.prune()
        if payload.event in _SPEAKS_AT:
            text = wanted.messages and messages.due(workspace, payload)
            return payloads.message_for_user(text) if text else None
        note = wanted.handoff and _carry_over(workspace, payload)
        if payload.event == "PreCompact":
            return note or None
        return payloads.context_at_start(note) if note else None
