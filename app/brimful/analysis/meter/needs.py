"""When a session needs the user enough to say so."""

from brimful.formats import duration
from brimful.model.alert import NEEDS_YOU, Alert
from brimful.model.attention import Ending, SessionState, Wait
from brimful.model.now import LiveRow
from brimful.settings import Notifications

PATIENCE = 10  # seconds for which a session may wait unannounced
LONG_TURN = 120
_NEWS = 10 * 60  # a stop that is older is not announced, as when Brimful has just started
_STILL_NEW = 3600  # and after this long, a finished turn no longer badges the pie


def key_of(row: LiveRow) -> str:
    """Tells one wait or stop from the session's others."""
    return f"{NEEDS_YOU}:{row.attention.state} {row.attention.since}"


def due_at(row: LiveRow, wanted: Notifications, now: float) -> float | None:
    """From when the session needs the user. None if it does not."""
    attention, since = row.attention, row.attention.since
    if since is None or row.status.headless:
        return None
    if attention.state is SessionState.WAITING:
        asks = attention.waiting_for is not Wait.DIALOG
        return since + PATIENCE if wanted.waiting and asks else None
    if row.seen:
        return None
    if attention.state is SessionState.FAILED:
        return since if wanted.failed else None
    long = attention.ending is Ending.FINISHED and (attention.turn_seconds or 0) >= LONG_TURN
    return since if wanted.finished and long and now - since < _STILL_NEW else None


def alert_of(row: LiveRow) -> Alert:
    attention, label = row.attention, row.label
    if attention.state is SessionState.WAITING:
        title, body = f"Needs you: {label}", row.state_text
    elif attention.state is SessionState.FAILED:
        title, body = f"Stopped: {label}", row.state_text
    else:
        title, body = f"Finished: {label}", f"Finished after {duration(attention.turn_seconds)}"
    return Alert(
        session_id=row.session_id,
        key=key_of(row),
        title=title,
        body=body,
        until=None if attention.state is SessionState.WAITING else (attention.since or 0) + _NEWS,
    )
