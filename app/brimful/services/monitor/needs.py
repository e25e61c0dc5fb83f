"""Which sessions need the user, leaving out those that the user is looking at."""

import logging
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from brimful.analysis.meter import needs
from brimful.model.alert import Alert
from brimful.model.attention import SessionState
from brimful.model.now import LiveRow, by_urgency
from brimful.services.monitor.live import LiveSessions
from brimful.services.monitor.scheduler import Scheduler
from brimful.services.monitor.sent_alerts import SentAlerts
from brimful.services.workspace import Place, Workspace
from brimful.store.shown_alerts import SEEN

log = logging.getLogger(__name__)
_LONGEST_REST = 120  # seconds between looks at a terminal. They begin a tick apart, and slow down.


def _is_in_front(workspace: Workspace, place: Place) -> bool | None:
    from brimful.services.session import focus  # most trays are idle for long before this

    return focus.is_in_front(workspace, place)


@dataclass
class _Look:
    """What is known of the terminal of a session that needs the user."""

    began: float
    again_at: float | None = 0  # None while a look is under way
    away: bool = False  # the last look did not find it in front


class Needs:
    def __init__(self, workspace: Workspace, live: LiveSessions, scheduler: Scheduler) -> None:
        self._workspace, self._live, self._scheduler = workspace, live, scheduler
        self._seen = SentAlerts(workspace, SEEN)
        self._looks: dict[tuple[str, str], _Look] = {}
        # Looking starts programs and waits for them, which the worker must not do.
        self._looker = ThreadPoolExecutor(1, "terminals")
        self.is_in_front: Callable[[Workspace, Place], bool | None] = _is_in_front
        self.rows: tuple[LiveRow, ...] = ()  # of every live session, most urgent first
        self.alerts: tuple[Alert, ...] = ()  # all that hold now, whether or not they were shown

    def never_look(self) -> None:
        """For sessions that are made up, and so have no terminal."""
        self.is_in_front = lambda workspace, place: None

    def update(self) -> None:
        now, wanted = time.time(), self._workspace.settings.notifications
        self.rows = by_urgency(self._with_seen(self._live.rows))
        looks, alerts = {}, []
        for row in self.rows:
            if (due := needs.due_at(row, wanted, now)) is None:
                continue
            if due > now:
                self._scheduler.wake(due - now)
                continue
            key = row.session_id, needs.key_of(row)
            look = looks[key] = self._looks.get(key) or _Look(time.monotonic())
            self._look_if_due(row, look)
            if look.away:
                alerts.append(needs.alert_of(row))
        self._looks, self.alerts = looks, tuple(alerts)

    def _with_seen(self, rows: Iterable[LiveRow]) -> Iterable[LiveRow]:
        return (replace(r, seen=self._seen.has(r.session_id, needs.key_of(r))) for r in rows)

    def mark_seen(self, session_id: str) -> None:
        """The user has been to this session. A wait goes on until it is answered."""
        for row in self.rows:
            if row.session_id == session_id:
                self._note_seen(row)

    def _note_seen(self, row: LiveRow) -> None:
        if row.attention.state in (SessionState.DONE, SessionState.FAILED):
            self._seen.record(needs.alert_of(row), time.time())

    def _look_if_due(self, row: LiveRow, look: _Look) -> None:
        session = self._live.sessions.get(row.session_id)
        if session and look.again_at is not None and look.again_at <= time.monotonic():
            look.again_at = None
            self._looker.submit(self._look, session.place, partial(self._looked, row, look))

    def _look(self, place: Place, then: Callable[[bool], object]) -> None:
        """Runs on the looker's thread."""
        in_front = False
        try:
            in_front = bool(self.is_in_front(self._workspace, place))
        except Exception as error:  # it must not cost the user a notification
            log.warning("Could not look at a terminal: %s", type(error).__name__)
        self._scheduler.post(partial(then, in_front))

    def _looked(self, row: LiveRow, look: _Look, in_front: bool) -> None:
        now, tick = time.monotonic(), self._scheduler.timing.tick
        look.away = not in_front
        look.again_at = now + min(max(tick, (now - look.began) / 10), _LONGEST_REST)
        if in_front:
            self._note_seen(row)

    def tidy(self) -> None:
        self._seen.flush()
        self._seen.keep_only(self._live.sessions)

    def close(self) -> None:
        self._looker.shutdown(wait=False, cancel_futures=True)
