"""The rows of live sessions: one at a time for the tray, and all at once for a command."""

import time
from contextlib import suppress

from msgspec.structs import replace

from brimful import clients
from brimful.analysis.meter import needs
from brimful.analysis.meter.attention import attention_of
from brimful.errors import BrimfulError
from brimful.model.attention import Attention, SessionState
from brimful.model.now import LiveRow, by_urgency
from brimful.model.status import Status
from brimful.services.session.asking import with_question
from brimful.services.session.meter import Meter, read_meter
from brimful.services.workspace import Place, Workspace, live_places
from brimful.store.shown_alerts import SEEN, ShownAlerts, identify

_TRAIL = 40
_WRITTEN_BY = 30  # seconds


class Rows:
    """Makes one session's row. It reads what the session asks only when that may have changed."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._asked: tuple[object, Attention] | None = None

    def row(self, status: Status) -> LiveRow:
        reading, gauge = self._meter.reading, self._meter.gauge
        attention = attention_of(reading.thread, gauge.presence)
        if attention.state is SessionState.WAITING:
            key = attention, reading.cursor.offset
            # A subagent's call may be written a moment after its client begins to wait.
            young = time.time() - (attention.since or 0) < _WRITTEN_BY
            if not self._asked or self._asked[0] != key or (young and not self._asked[1].asks):
                self._asked = key, with_question(attention, gauge.place.source)
            attention = self._asked[1]
        trail = tuple(request.context for request in reversed(reading.thread.recent(_TRAIL)))
        return LiveRow(
            status=status,
            attention=attention,
            root=str(gauge.place.root),
            product=clients.named(status.client).words.product,
            trail=trail,
        )


def read_rows(workspace: Workspace) -> list[tuple[LiveRow, Place]]:
    """Most urgent first, in the tray's order."""
    running, rows = workspace.clients(), []
    places = {p.session_id: p for p in live_places(workspace, running, workspace.places())}
    for id, place in places.items():
        with suppress(BrimfulError):  # its transcript has just gone
            meter = read_meter(workspace, place, running)
            row = Rows(meter).row(meter.status())
            seen = [shown.id for shown in ShownAlerts(id, SEEN).read()]
            rows.append(replace(row, seen=identify(needs.key_of(row)) in seen))
    return [(row, places[row.session_id]) for row in by_urgency(rows)]
