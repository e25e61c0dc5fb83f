"""What Brimful does on each of a client's hook events."""

from typing import Any

from brimful import clients
from brimful.clients import hook_calls
from brimful.model.hook import HookCall, Moment
from brimful.services.embedded import caller, messages
from brimful.services.workspace import Place, Workspace
from brimful.store import feed, waits

_SPEAKS_AT = (Moment.PROMPT, Moment.AFTER_CALL, Moment.TURN_END)


def _note_waiting(call: HookCall) -> None:
    """A subagent that asks makes its whole session wait."""
    if not call.session_id:
        return
    if call.moment is Moment.ASKING and call.transcript_path:
        waits.begin(call.session_id, call.transcript_path, call.call)
    elif call.moment is Moment.AFTER_CALL:
        waits.end_if_about(call.session_id, call.call)
    elif call.moment in (Moment.PROMPT, Moment.TURN_END) and not call.in_subagent:
        waits.end(call.session_id)


def _carry_over(workspace: Workspace, place: Place, call: HookCall) -> str | None:
    from brimful.services.embedded import handoffs

    project = caller.project_of(place, call)
    match call.moment:
        case Moment.BEFORE_COMPACTION if clients.named(place.source.client).hooks.steers_summary:
            return handoffs.before_compaction(workspace, place, project)
        case Moment.AFTER_COMPACTION:
            return handoffs.after_compaction(workspace, place, project)
        case Moment.RESUME:
            handoffs.prepare(workspace, place)
        case Moment.BEFORE_CLEAR:
            handoffs.before_clear(workspace, place, project)
        case Moment.AFTER_CLEAR:
            return handoffs.after_clear(place, project)
    return None


def handle(data: bytes) -> dict[str, Any] | str | None:
    """The answer for the client, if there is one: JSON, or plain text for the summarizer."""
    if (call := hook_calls.parse(data)) is None:
        return None
    _note_waiting(call)
    if call.in_subagent or call.moment is Moment.ASKING:
        return None
    workspace, _ = caller.open_workspace()
    with workspace:
        wanted, place = workspace.settings.hooks, caller.place_of(workspace, call)
        if wanted.wake_tray:
            feed.wake_tray()
        if call.moment in (Moment.START, Moment.RESUME):
            feed.prune()
        if call.moment in _SPEAKS_AT:
            # A resumed session may be nearly full, so a prompt does not leave a backlog for later.
            whole = call.moment is Moment.PROMPT
            text = wanted.messages and messages.due(workspace, place, whole)
            return hook_calls.message_for_user(text) if text else None
        note = wanted.handoff and _carry_over(workspace, place, call)
        if call.moment is Moment.BEFORE_COMPACTION:
            return note or None
        return hook_calls.context_at_start(note) if note else None
