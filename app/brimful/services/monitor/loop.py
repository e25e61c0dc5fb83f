"""The worker behind the tray. It owns the files and the ledger, and hands out snapshots.

Everything runs on the thread that calls `run`. Other threads use `post`, `answer` and `stop` alone.
Each turn reads the live sessions, publishes the pie and the alerts, and only then gives one slice
to other work.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from brimful import settings
from brimful.analysis.meter.status import choose_active
from brimful.errors import BrimfulError, StoreBusy
from brimful.model.alert import Alert
from brimful.model.source import Source
from brimful.services import upkeep
from brimful.services.monitor.backlog import Backlog
from brimful.services.monitor.changes import Changes
from brimful.services.monitor.discovery import Discovery
from brimful.services.monitor.glance import Glance
from brimful.services.monitor.listing import Listing
from brimful.services.monitor.live import LiveSessions
from brimful.services.monitor.needs import Needs
from brimful.services.monitor.outbox import Outbox
from brimful.services.monitor.problems import Problems, explain
from brimful.services.monitor.scheduler import Priority, Scheduler, Timing
from brimful.services.monitor.sent_alerts import SentAlerts
from brimful.services.monitor.session import read_status
from brimful.services.monitor.usage import UsageWatch
from brimful.services.workspace import Place, Workspace
from brimful.settings import Settings
from brimful.store import cache, feed, shown_alerts

_FIRST_PIE = 0.05  # for the interface to draw it, before a long read competes for the interpreter


def roots_of_launch(given: Iterable[str | Path]) -> list[Path]:
    """The roots that a worker started by this process would watch."""
    try:
        workspace = Workspace(given)
    except BrimfulError:  # the settings file is bad, which the running Brimful says
        workspace = Workspace(given, Settings())
    with workspace:
        return workspace.roots


class Monitor:
    def __init__(
        self,
        given: Iterable[str | Path],
        publish: Callable[[Glance | Alert], None],
        timing: Timing | None = None,
    ) -> None:
        """Whoever is handed an Alert by `publish` must `answer` it."""
        self._publish, self._timing = publish, timing or Timing()
        self._problems = Problems()
        self.scheduler = Scheduler(self._timing, self._guard)
        # A lock on either store must never hold up the pie: what it stops is tried again later.
        self.workspace = Workspace(given, Settings(), wait=False)
        self.changes = Changes()
        self.live = LiveSessions(self.workspace, self.scheduler, self._problems.report)
        self.needs = Needs(self.workspace, self.live, self.scheduler)
        self._usage = UsageWatch(self.workspace, self.live)
        sent = SentAlerts(self.workspace)
        self.outbox = Outbox(self.live, sent, self.scheduler, publish, self._other_alerts)
        self._discovery = Discovery(self.workspace, self.scheduler, self)
        self._backlog = Backlog(self.workspace, self._problems.report)
        self._pinned: str | None = None
        self._glance: Glance | None = None
        self._sum_at = 0.0
        self._settings_text: str | None = None
        self._bad_settings: str | None = None
        self._clock = time.time()

    def post(self, call: Callable[[], object]) -> None:
        self.scheduler.post(call)

    def answer(self, alert: Alert, shown: bool) -> None:
        self.post(partial(self.outbox.answer, alert, shown))

    def stop(self) -> None:
        self.scheduler.stop()

    def pin(self, session_id: str | None) -> None:
        self._pinned = session_id

    def place_of(self, session_id: str) -> Place:
        session = self.live.sessions.get(session_id)
        return session.place if session else self.workspace.locate(session_id)

    def add_roots(self, roots: Iterable[Path]) -> None:
        """Watch these too, without counting them in history."""
        self.workspace.add_roots([root for root in roots if root not in self.workspace.roots])
        self.changed(())

    def changed(self, paths: Iterable[str]) -> None:
        """Files have changed. With none, any may have."""
        self._discovery.changed(paths)

    def run(self) -> None:
        with cache.never_waiting():
            try:
                with self._guard(stale=True):
                    self._begin()
                while self.scheduler.take_calls(wait=bool(self._glance) and not self.live.behind):
                    self._turn()
            finally:
                self._discovery.stop()
                self.needs.close()
                self.scheduler.close()
                with self._guard():
                    self._save()
                self.workspace.ledger.close()

    @contextmanager
    def _guard(self, stale: bool = False) -> Iterator[None]:
        """`stale` is for work that the pie depends on."""
        try:
            yield
        except StoreBusy:
            self._discovery.rescan_in(self._timing.tick)
        except BrimfulError as error:
            self._problems.report(error)
            self._discovery.rescan_in(6 * self._timing.tick)  # for whatever could not be stored
        except Exception as error:
            self._problems.note(explain(error), stale)
            time.sleep(0.05)  # a fault that repeats must not spin

    def _begin(self) -> None:
        self.scheduler.later(self._tick, 0.2)  # the first pie does not wait for the watcher
        self._discovery.rescan_in(0.05)
        self.reload_settings()
        self.live.look()
        if any(session.glimpse for session in self.live.sessions.values()):
            self._show()
            time.sleep(_FIRST_PIE)

    def _turn(self) -> None:
        with self._guard(stale=True):
            self.live.read()
        with self._guard(stale=True):
            self._show()
        with self._guard():
            self.outbox.send()
        self.scheduler.run_timers()
        if not self.live.behind:
            self.scheduler.run_slice()

    def _other_alerts(self, now: float) -> list[Alert]:
        return [*self.needs.alerts, *self._usage.alerts(now)]

    def sum_up(self) -> None:
        """Bring today's spend up to date, once history has been read."""
        revision, usage = self._backlog.revision, self._usage
        if self._backlog.done is None and usage.is_behind(revision):
            self._sum_at = time.monotonic() + self._timing.sums
            self.scheduler.start(usage, usage.sum_up(revision), Priority.HISTORY)

    def _show(self) -> None:
        self.needs.update()
        live = [row.status for row in self.needs.rows]
        before, errors = self._glance, self.live.errors
        current = before.shown.session_id if before and before.shown else None
        pinned = next((status for status in live if status.session_id == self._pinned), None)
        shown = pinned or choose_active(live, current)
        unread = next((f"A live session cannot be read: {why}" for why in errors.values()), None)
        glance = Glance(
            rows=self.needs.rows,
            needs=tuple((alert.session_id, alert.key) for alert in self.needs.alerts),
            shown=shown or self.live.last,
            pinned=self._pinned,
            indexed=self._backlog.done,
            revision=self._backlog.revision,
            today=self._usage.today,
            plans=self._usage.plans,
            problem=self._bad_settings or unread or self._problems.text,
            settings_problem=self._bad_settings,
            stale=self._problems.stale or (shown.session_id in errors if shown else bool(errors)),
            settings=self.workspace.settings,
            roots=tuple(map(str, self.workspace.roots)),
        )
        if glance != before:
            self._glance = glance
            self._publish(glance)
            if before:
                earlier = before.live
                differ = [s for s in (*live, *earlier) if s not in live or s not in earlier]
                same = before.settings == glance.settings
                self.changes.announce({status.session_id for status in differ} if same else None)

    def reload_settings(self) -> None:
        """Apply the settings file if it has changed. If it is bad, the last good one stays."""
        try:
            if (text := settings.read_text()) != self._settings_text:
                self.workspace.use(settings.parse(text))
                self._settings_text = text
                self.scheduler.later(self._tick, 0.2 if self._glance is None else 0)
            self._bad_settings = None
        except BrimfulError as error:
            self._bad_settings = str(error)

    def tick_soon(self) -> None:
        self.scheduler.later(self._tick, 0)

    def _tick(self) -> None:
        """The regular check, for all that raises no event."""
        timing, ledger = self._timing, self.workspace.ledger
        self.scheduler.later(self._tick, timing.tick)
        slept, self._clock = abs(time.time() - self._clock) > 6 * timing.tick, time.time()
        with self._guard():
            self.reload_settings()
            self._discovery.watch()
            if self._discovery.blind:
                self.scheduler.later(self._tick, timing.poll)
        with self._guard(stale=True):
            self.live.look()
        with self._guard():
            self._usage.read()
        if time.monotonic() >= self._sum_at:
            self.sum_up()
        self.outbox.tidy()
        self.needs.tidy()
        upkeep.prune_handoffs()
        if news := ledger.news:
            self._problems.note(news)
            ledger.news = None
        if slept or news or ledger.close_if_replaced():
            self._discovery.rescan_in(0)
        if self.live.unsettled:
            self.scheduler.later(self._settle, 0)

    def written(self, source: Source, root: Path) -> None:
        self._backlog.add(source, root)
        self.live.written(source, root)
        self.scheduler.later(self._settle, self._timing.settle)
        # A live session's new status tells of its main transcript.
        if source.agent or source.session_id not in self.live.sessions:
            self.changes.announce({source.session_id})

    def listed(self, listings: dict[Path, Listing]) -> Iterator[None]:
        last: Place | None = None
        for root, listing in listings.items():
            for sources in listing.newest_first():
                places = [Place(source, root) for source in sources if not source.agent]
                for place in places:
                    self.live.written(place.source, root)
                if not (self.live.sessions or self.live.last):
                    last = self.workspace.latest([last, *places] if last else places)
                yield None
        self._backlog.add_roots(listings)
        self.scheduler.later(self._settle, 0)
        self.changes.announce(None)
        feed.prune()
        shown_alerts.prune()
        if last and not (self.live.sessions or self.live.last):
            self.live.last = yield from read_status(self.workspace, last)

    def _settle(self) -> None:
        """What can wait a moment after a change: clues, history and the ledger."""
        scheduler = self.scheduler
        for source, root in self.live.ended:  # in case it was not read to its end
            self._backlog.add(source, root)
        for priority, work in (Priority.CLUES, self.live.inspect), (Priority.HISTORY, self._index):
            if scheduler.is_running(priority):
                scheduler.later(self._settle, self._timing.settle)
            else:
                scheduler.start(priority, work(), priority)
        if not self.live.behind:
            self._save()

    def _index(self) -> Iterator[None]:
        yield from self._backlog.work({s.place.source.path for s in self.live.sessions.values()})

    def _save(self) -> None:
        for saved in self.live.save():
            self._backlog.revision += saved
