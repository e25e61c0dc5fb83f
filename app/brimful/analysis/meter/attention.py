"""Works out a live session's state from what its client says and how its last turn ended."""

from brimful.analysis.meter.metered import metered
from brimful.analysis.meter.thread import Thread
from brimful.model.attention import Attention, Ending, SessionState
from brimful.model.status import Presence
from brimful.model.time import seconds

_FAILURES = (Ending.ERROR, Ending.USAGE_LIMIT)


def attention_of(thread: Thread, presence: Presence) -> Attention:
    """The client's own word wins. Where it gives none, the transcript decides."""
    thread = metered(thread)
    began, ended = seconds(thread.turn_began_at), seconds(thread.turn_ended_at)
    if presence.activity == "waiting":
        since = presence.since or seconds(thread.updated)
        return Attention(state=SessionState.WAITING, since=since, waiting_for=presence.waiting_for)
    if presence.activity == "busy" or (presence.activity is None and began and not thread.ending):
        # A client is busy anew after each permission, so the turn's start says more.
        return Attention(
            state=SessionState.WORKING, since=(None if ended else began) or presence.since
        )
    return Attention(
        state=SessionState.FAILED if thread.ending in _FAILURES else SessionState.DONE,
        since=ended or presence.since or seconds(thread.updated),
        ending=thread.ending,
        turn_seconds=max(0, ended - began) if began and ended else None,
    )
