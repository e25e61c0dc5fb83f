"""The worker behind the tray. It owns the files and the ledger, and hands out snapshots.

Everything runs on the thread that calls `run`. Other threads use `post` and `stop` alone.
Live sessions come first; all other work is a generator that gets a slice at a time behind them.
"""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from brimful import heap, paths, settings
from brimful.analysis.meter.status import choose_active
from brimful.clients.claude import roots
from brimful.errors import BrimfulError, StoreBusy
from brimful.logs import unexpected
from brimful.model.alert import Alert
from brimful.model.status import Status
from brimful.services.monitor.backlog import Backlog
from brimful.services.monitor.live import LiveSessions
from brimful.services.monitor.watcher import Watcher, is_remote
from brimful.services.session.meter import Meter
from brimful.services.workspace import Workspace
from brimful.settings import Settings
from brimful.store import feed
from brimful.store.feed import PlanUsage
from brimful.store.indexer import SLICE

TICK = 5.0
_POLL = 1.0  # between looks at live sessions where changes raise no events
_SETTLE = 1.0  # between writes to the ledger, and between searches for clues
_RESCAN, _POLLED_RESCAN = 600.0, 10.0
_FIRST_PIE = 0.05  # for the interface to draw it, before a long read competes for the interpreter
_QUIET = 3.0  # without work, after which its memory is given back
_GIVE_WAY = 0.02  # to the interface, between looks at the live sessions
_PROBLEM_LASTS = 60.0
_FILES_PER_SLICE = 100
# A window that follows a busy session always has work, and must not starve alerts and history.
_PATIENCE, _OWN_SLICES = 2.0, 50


class Glance(Struct, frozen=True):
    """Everything that the tray shows."""

    live: tuple[Status, ...] = ()
    shown: Status | None = None  # the active session, or else the last one, which is not live
    pinned: str | None = None
    indexed: float | None = None  # the share of history read so far; None once it is whole
    revision: int = 0  # rises whenever history has changed
    plan: PlanUsage | None = None
    problem: str | None = None
    settings_problem: str | None = None
    stale: bool = False  # the figures may be out of date
    settings: Settings = Settings()
    roots: tuple[str, ...] = ()


class Monitor:
    def __init__(
        self, given: Iterable[str | Path], publish: Callable[[Glance | Alert], None]
    ) -> None:
        self._publish = publish
        self._inbox: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self.workspace = Workspace(given, Settings())
        self.live = LiveSessions(self.workspace)
        self.pinned: str | None = None
        # Cleared while the interface draws. Each of its calls into Python would otherwise wait for
        # this thread to hand the interpreter back.
        self.go_ahead = threading.Event()
        self.go_ahead.set()
        self.on_change: Callable[[set[str] | None], None] | None = (
            None  # with sessions' ids, or all
        )
        self._backlog = Backlog(self.workspace)
        self._watcher = Watcher((), self._heard)
        self._watched: dict[Path, int] = {}
        self._polled: list[Path] = []
        self._tasks: dict[object, Iterator[Any]] = {}
        self._waiting_since: float | None = None
        self._owed = 0
        self._glance: Glance | None = None
        self._last: Status | None = None
        self._plan: PlanUsage | None = None
        self._settings_text: str | None = None
        self._bad_settings: str | None = None
        self._problem: tuple[str, float, bool] | None = None  # text, when, and whether unexpected
        self._due: dict[Callable[[], None], float] = {}
        self._clock = time.time()

    def post(self, call: Callable[[], object]) -> None:
        """Run `call` on the worker's thread, from any thread."""
        self._inbox.put(call)

    def stop(self) -> None:
        self._inbox.put(None)

    def start_task(self, key: object, task: Iterator[Any]) -> None:
        """Run a generator behind the live sessions, in place of any other with that key."""
        self._tasks[key] = task

    def cancel_task(self, key: object) -> None:
        self._tasks.pop(key, None)

    def run(self) -> None:
        self._guarded(self._begin)
        try:
            with self.workspace.ledger.hurried():  # a lock must never hold up the pie
                while self._take_calls():
                    self._guarded(self._turn)
                    self._guarded(self._show)
        finally:
            self._watcher.stop()
            self._tasks.clear()
            self._guarded(self._save)
            self.workspace.ledger.close()

    def _guarded(self, call: Callable[[], object]) -> None:
        try:
            call()
        except StoreBusy:
            self._later(self._rescan, TICK)
        except BrimfulError as error:
            self._problem = str(error), time.monotonic(), False
            self._later(self._rescan, 6 * TICK)  # for whatever could not be stored
        except Exception as error:
            self._problem = unexpected(error), time.monotonic(), True
            self._later(self._tick, TICK)
            time.sleep(0.05)  # a fault that repeats must not spin

    def _take_calls(self) -> bool:
        busy = (
            self._tasks
            or self._glance is None
            or any(s.behind for s in self.live.sessions.values())
        )
        wait = 0 if busy else max(0, min(self._due.values(), default=0) - time.monotonic())
        with suppress(queue.Empty):
            while (call := self._inbox.get(timeout=wait)) is not None:
                self._guarded(call)
                self._due[heap.release] = time.monotonic() + _QUIET
                wait = 0
            return False
        return True

    def _later(self, call: Callable[[], None], seconds: float) -> None:
        due = time.monotonic() + seconds
        self._due[call] = min(due, self._due.get(call, due))

    def _begin(self) -> None:
        self._later(self._tick, 0.2)  # the first pie does not wait for the watcher
        self.reload_settings()
        self.live.look()
        if any(session.glimpse for session in self.live.sessions.values()):
            self._show()
            time.sleep(_FIRST_PIE)
        self._later(self._rescan, 0.05)

    def _turn(self) -> None:
        caught_up = self.live.read()
        self._show()
        for alert in self.live.meter_alerts():
            self._publish(alert)
        for call in [call for call, due in self._due.items() if due <= time.monotonic()]:
            if caught_up or call == self._tick:
                del self._due[call]
                self._guarded(call)
        if self._tasks and caught_up and self.go_ahead.wait(_GIVE_WAY):
            key = self._next_task()
            task = self._tasks.pop(key)
            self._due[heap.release] = time.monotonic() + _QUIET
            with suppress(StopIteration):
                next(task)
                self._tasks.setdefault(key, task)

    def _next_task(self) -> object:
        """The window's tasks go before the worker's own, whose keys are strings, for a while."""
        own = [key for key in self._tasks if isinstance(key, str)]
        asked = [key for key in self._tasks if key not in own]
        now = time.monotonic()
        if not (own and asked):
            self._waiting_since, self._owed = None, 0
        elif self._waiting_since is None:
            self._waiting_since = now
        elif now - self._waiting_since > _PATIENCE:
            self._waiting_since, self._owed = None, _OWN_SLICES
        if self._owed:
            self._owed -= 1
            return own[0]
        return (asked or own)[0]

    def _show(self) -> None:
        live, before = self.live.statuses, self._glance
        current = before.shown.session_id if before and before.shown else None
        shown = next((s for s in live if s.session_id == self.pinned), None) or choose_active(
            live, current
        )
        problem = (
            self._problem
            if self._problem and time.monotonic() - self._problem[1] < _PROBLEM_LASTS
            else None
        )
        unread = next(
            filter(None, (s.meter.reading.error for s in self.live.sessions.values())), None
        )
        glance = Glance(
            live=live,
            shown=shown or self._last,
            pinned=self.pinned,
            indexed=self._backlog.done,
            revision=self._backlog.revision,
            plan=self._plan,
            problem=self._bad_settings
            or (problem and problem[0])
            or (unread and f"A live session cannot be read: {unread}"),
            settings_problem=self._bad_settings,
            stale=bool(unread or (problem and problem[2])),
            settings=self.workspace.settings,
            roots=tuple(map(str, self.workspace.roots)),
        )
        if glance != before:
            self._glance = glance
            self._publish(glance)
            if self.on_change and before:
                differ = [s for s in (*live, *before.live) if s not in live or s not in before.live]
                same = before.settings == glance.settings
                self.on_change({status.session_id for status in differ} if same else None)

    def reload_settings(self) -> None:
        """Apply the settings file if it has changed. If it is bad, the last good one stays."""
        try:
            if (text := settings.read_text()) != self._settings_text:
                self.workspace.use(settings.parse(text))
                self._settings_text = text
                self._later(self._tick, 0.2 if self._glance is None else 0)
            self._bad_settings = None
        except BrimfulError as error:
            self._bad_settings = str(error)

    def _tick(self) -> None:
        blind = (
            self._polled
            or self._watcher.failed
            or not self.workspace.roots[0].joinpath("projects").exists()
        )
        self._later(self._tick, _POLL if blind else TICK)
        slept, self._clock = abs(time.time() - self._clock) > 6 * TICK, time.time()
        self.reload_settings()
        self._plan = feed.read_plan()
        self._watch()
        self.live.look()
        ledger = self.workspace.ledger
        if news := ledger.news:
            self._problem, ledger.news = (news, time.monotonic(), False), None
        if slept or news or ledger.close_if_replaced():
            self._later(self._rescan, 0)
        if self.live.ended or any(
            s.uninspected or s.meter.unsaved for s in self.live.sessions.values()
        ):
            self._later(self._settle, 0)

    def _watch(self) -> None:
        """Follow the folders that exist now. One that was replaced needs a new watch."""
        self.workspace.find_roots()
        wanted = {}
        own = (feed.folder(), paths.settings_file())
        for folder in (
            *(r / name for r in self.workspace.roots for name in ("projects", "sessions")),
            *own,
        ):
            with suppress(OSError):
                wanted[folder] = folder.stat().st_ino
        if wanted != self._watched:
            self._watched, self._polled = wanted, [folder for folder in wanted if is_remote(folder)]
            self._watcher.stop()
            self._watcher = Watcher(wanted.keys() - self._polled, self._heard)
            self._later(self._rescan, 0)
        if self._polled or self._watcher.failed:
            self._later(self._rescan, _POLLED_RESCAN)

    def _heard(self, changed: set[str]) -> None:
        self.post(partial(self.changed, changed))

    def changed(self, changed: Iterable[str]) -> None:
        """Files have changed. With none, any may have."""
        registry = not changed
        for path in map(Path, changed):
            root = next((root for root in self.workspace.roots if path.is_relative_to(root)), None)
            if root and (source := roots.source_at(path, root)):
                self._backlog.add(source, root)
                self.live.written(source, root)
                self._later(self._settle, _SETTLE)
                # A live session's new status tells of its main transcript.
                if self.on_change and (source.agent or source.session_id not in self.live.sessions):
                    self.on_change({source.session_id})
            elif root is None or path.parent.name == "sessions":
                registry = True
            elif not path.is_file():  # a file written just after its folder often raises no event
                self._later(self._rescan, 0.2 if path.is_dir() else TICK)
        if registry:
            self._later(self._tick, 0)
        if not changed:
            self._later(self._rescan, 0)

    def _rescan(self) -> None:
        self._later(self._rescan, _RESCAN)
        if "scan" in self._tasks:
            self._later(self._rescan, _SETTLE)
        else:
            self.start_task("scan", self._scan())

    def _scan(self) -> Iterator[None]:
        for root in self.workspace.roots:
            found, listing = [], roots.list_sources(root)
            while more := list(islice(listing, _FILES_PER_SLICE)):
                found += more
                yield None
            for number, source in enumerate(sorted(found, key=lambda source: -source.modified)):
                if not source.agent:
                    self.live.written(source, root)
                if not number % _FILES_PER_SLICE:
                    yield None
            self._backlog.add_root(root, found)
        self._later(self._settle, 0)
        if self.on_change:
            self.on_change(None)
        if not self.live.sessions and self._last is None and (place := self.workspace.latest()):
            meter = Meter(self.workspace, place)
            while not meter.reading.advance(SLICE):
                yield None
            self._last = meter.status()
        feed.prune()

    def _settle(self) -> None:
        """What can wait a moment after a change: clues, history and the ledger."""
        if "clues" not in self._tasks:
            self.start_task(
                "clues", (alert and self._publish(alert) for alert in self.live.inspect())
            )
        self._save()
        if "history" in self._tasks:
            self._later(self._settle, _SETTLE)
        else:
            self.start_task(
                "history",
                self._backlog.work(
                    {s.meter.reading.source.path for s in self.live.sessions.values()}
                ),
            )

    def _save(self) -> None:
        ended, self.live.ended = self.live.ended, []
        for session in ended:
            session.meter.reading.advance()
            self._last = None if session.meter.reading.error else session.meter.status()
        for session in (*ended, *self.live.sessions.values()):
            if session.meter.unsaved and not session.behind:
                session.meter.save()
                self._backlog.revision += 1
