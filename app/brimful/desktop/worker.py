"""The QThread that runs the monitor, and the GUI thread's only way to files and stores."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QFileSystemWatcher, QThread, QTimer, Signal

from brimful.model.alert import Alert
from brimful.services.monitor.glance import Glance
from brimful.services.monitor.jobs import run_job
from brimful.services.monitor.loop import Monitor
from brimful.services.monitor.open_session import OpenSession
from brimful.services.monitor.scheduler import Priority

_PAINT_MS = 15  # within which Qt begins to paint what has changed
Callback = Callable[[Any], object]


class Worker(QThread):
    """Signals arrive on the GUI thread, and `glance` is the latest that has."""

    glanced = Signal(object)
    alerted = Signal(object)  # each must be given an `answer`
    failed = Signal(str)  # for jobs that handle no failure themselves
    _arrived = Signal(object)

    def __init__(self, roots: Iterable[str | Path] = ()) -> None:
        super().__init__()
        self.glance = Glance(indexed=0.0)
        self.roots = roots = tuple(roots)  # those that were given
        self._newest = self.glance  # set on the worker's thread
        self._monitor = Monitor(roots, self._publish)
        self._scheduler, self._open = self._monitor.scheduler, OpenSession(self._monitor)
        self._jobs: dict[object, object] = {}
        self._arrived.connect(self.run_ahead)
        self._drawn = QTimer(self, singleShot=True)
        self._drawn.timeout.connect(self._scheduler.go_ahead.set)
        # watchfiles finds what is new, a tenth of a second later. An append to a live transcript
        # should not wait, and this watcher reports it at once without waking up in between.
        self._live_files = QFileSystemWatcher(self)
        self._live_files.fileChanged.connect(self._written)

    def run(self) -> None:
        self._monitor.run()

    def stop(self) -> None:
        self._jobs.clear()
        self._monitor.stop()
        self.wait()

    def answer(self, alert: Alert, shown: bool) -> None:
        self._monitor.answer(alert, shown)

    def tell(self, call: Callable[[Monitor], object]) -> None:
        """Run a short `call` on the worker's thread, ahead of all jobs."""
        self._monitor.post(partial(call, self._monitor))

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Have the worker's slices wait while the GUI thread imports or draws."""
        go_ahead = self._scheduler.go_ahead
        outermost = go_ahead.is_set()
        go_ahead.clear()
        try:
            yield
        finally:
            if outermost:
                go_ahead.set()

    def run_ahead(self, call: Callable[[], object], wait_ms: int = 0) -> None:
        """Run `call` on the GUI thread, and hold the worker for the events that follow it."""
        self._scheduler.go_ahead.clear()
        try:
            call()
        finally:
            self._drawn.start(max(wait_ms, self._drawn.remainingTime()))

    def _written(self, path: str) -> None:
        self._monitor.post(partial(self._monitor.changed, {path}))

    def _watch(self, paths: set[str]) -> None:
        watched = set(self._live_files.files())
        for path in watched - paths:
            self._live_files.removePath(path)
        for path in paths - watched:
            self._live_files.addPath(path)

    def _publish(self, news: Glance | Alert) -> None:
        if isinstance(news, Glance):
            self._newest = news
        self._arrived.emit(partial(self._tell, news))

    def _tell(self, news: Glance | Alert) -> None:
        """On a busy machine glances queue up. Drawing each would hold up the alerts behind them."""
        if isinstance(news, Alert):
            self.alerted.emit(news)
        elif (newest := self._newest) is not self.glance:
            self.glance = newest
            self.glanced.emit(newest)
            self._watch({status.path for status in newest.live})

    def ask(
        self,
        job: Callable[[Monitor], Any],
        then: Callback | None = None,
        *,
        key: object = None,
        each: Callback | None = None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Run `job` on the worker's thread, and pass its result to `then` on the GUI thread.

        A job that returns a generator is run a slice at a time behind the live sessions: `each`
        gets what it yields, other than None, and `then` what it returns. A later job with the same
        `key` cancels it, and a cancelled job calls nothing back.
        """
        ticket = object()
        key = ticket if key is None else key
        self._jobs[key] = ticket

        def deliver(callback: Callback | None, value: object, last: bool) -> None:
            if self._jobs.get(key) is ticket:
                if last:
                    del self._jobs[key]
                if callback:
                    callback(value)

        def send(callback: Callback | None, value: object, last: bool = True) -> None:
            self._arrived.emit(partial(deliver, callback, value, last))

        slices = run_job(
            partial(job, self._monitor),
            each=each and partial(send, each, last=False),
            then=partial(send, then),
            failed=partial(send, failed or self.failed.emit),
        )
        self._monitor.post(partial(self._scheduler.start, (key,), slices, Priority.ASKED))

    def cancel(self, key: object) -> None:
        if self._jobs.pop(key, None):
            self._monitor.post(partial(self._scheduler.cancel, (key,)))

    def read_whole(self) -> None:
        """Have the followed thread's earlier cycles itemised too."""
        self._monitor.post(self._open.read_whole)

    def follow(
        self, session_id: str | None, agent: str, then: Callback, failed: Callable[[str], object]
    ) -> None:
        """Send `then` a Report of one thread now and whenever it changes. None stops that."""
        ticket = self._jobs[self._open] = object()

        def show(callback: Callback, value: object) -> None:
            if self._jobs.get(self._open) is ticket:
                callback(value)

        def send(callback: Callback, value: object) -> None:
            self._scheduler.go_ahead.clear()  # or the next slice would begin before the GUI wakes
            self._arrived.emit(partial(self.run_ahead, partial(show, callback, value), _PAINT_MS))

        self._monitor.post(
            lambda: self._open.follow(session_id, agent, partial(send, then), partial(send, failed))
        )
