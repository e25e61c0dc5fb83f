"""Decides what the worker's one thread does next: posted calls, timers, then a slice of a task."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from enum import IntEnum

from msgspec import Struct

from brimful import heap

Call = Callable[[], object]
# A task yields between slices: None, or the seconds for which it wants to rest.
Slices = Iterator[float | None]

_QUIET = 3.0  # seconds without work, after which memory is given back
_GIVE_WAY = 0.02  # seconds for which a slice waits while the interface draws
_TURN = 50  # slices that a task gets once it has waited too long


class Timing(Struct, frozen=True, kw_only=True):
    """The worker's intervals, in seconds."""

    tick: float = 5.0  # between checks for lost events and ended processes
    poll: float = 1.0  # the same, where changes raise no events
    settle: float = 1.0  # between writes to the ledger, and between searches for clues
    rescan: float = 600.0  # between listings of the roots
    polled_rescan: float = 10.0  # the same, where changes raise no events
    retry: float = 2.0  # before a failed session or an alert that was not shown is tried again
    sums: float = 20.0  # between sums of today's spend
    patience: float = 2.0  # the longest that a task waits behind more urgent ones


class Priority(IntEnum):
    """Most urgent first. The pie and the warnings are not tasks: they come before every slice."""

    ASKED = 0  # what the user is waiting for
    SCAN = 1  # listing the roots, which can turn up a live session
    CLUES = 2
    HISTORY = 3


@dataclass
class _Task:
    slices: Slices
    priority: Priority
    ready_since: float  # in the future while it rests
    owed: int = 0  # slices that it gets whatever its priority


class Scheduler:
    """Other threads may use `post`, `stop` and `go_ahead`, and nothing else."""

    def __init__(self, timing: Timing, guard: Callable[[], AbstractContextManager[None]]) -> None:
        """Every call and slice runs inside `guard`, which must let no exception out."""
        self.timing, self._guard = timing, guard
        # Cleared while the interface draws. Each of its calls into Python would otherwise wait for
        # this thread to hand the interpreter back.
        self.go_ahead = threading.Event()
        self.go_ahead.set()
        self._inbox: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        self._timers: dict[Call, float] = {}
        self._tasks: dict[object, _Task] = {}
        self._unshown = False  # work was done whose results need a turn to be published

    def post(self, call: Call) -> None:
        self._inbox.put(call)

    def stop(self) -> None:
        self._inbox.put(None)

    def later(self, call: Call, seconds: float) -> None:
        """Run `call` once, in so many seconds, unless it is already due sooner."""
        due = time.monotonic() + seconds
        self._timers[call] = min(due, self._timers.get(call, due))

    def wake(self, seconds: float) -> None:
        """Have the worker take a turn, although nothing may have changed."""
        self.later(_nothing, seconds)

    def start(self, key: object, slices: Slices, priority: Priority) -> None:
        """Add a task, in place of any other with that key."""
        replaced = self._tasks.get(key)
        since = min(replaced.ready_since, time.monotonic()) if replaced else time.monotonic()
        self._tasks[key] = _Task(slices, priority, since)

    def cancel(self, key: object) -> None:
        self._tasks.pop(key, None)

    def is_running(self, key: object) -> bool:
        return key in self._tasks

    def take_calls(self, wait: bool) -> bool:
        """Run the posted calls, after waiting for something to do. False means stop."""
        due = [*self._timers.values(), *(task.ready_since for task in self._tasks.values())]
        wait, self._unshown = wait and not self._unshown, False
        seconds = max(0, min(due, default=0) - time.monotonic()) if wait else 0
        with suppress(queue.Empty):
            while (call := self._inbox.get(timeout=seconds)) is not None:
                with self._guard():
                    call()
                self._worked()
                seconds = 0
            return False
        return True

    def run_timers(self) -> None:
        now = time.monotonic()
        for call in [call for call, due in self._timers.items() if due <= now]:
            del self._timers[call]
            with self._guard():
                call()
            self._unshown = True

    def run_slice(self) -> None:
        if (key := self._choose()) is None or not self.go_ahead.wait(_GIVE_WAY):
            return
        task = self._tasks.pop(key)  # it goes back only if it neither ends nor fails
        with self._guard(), suppress(StopIteration):
            rest = next(task.slices)
            task.ready_since, task.owed = time.monotonic() + (rest or 0), max(0, task.owed - 1)
            self._tasks.setdefault(key, task)
        self._unshown = True
        self._worked()

    def _choose(self) -> object:
        """The most urgent task. Tasks of one priority take turns."""
        now = time.monotonic()
        ready = {key: task for key, task in self._tasks.items() if task.ready_since <= now}
        for task in ready.values():
            # A window that follows a busy session always has work, and must not starve the rest.
            if not task.owed and now - task.ready_since > self.timing.patience:
                task.owed = _TURN
        return min(
            ready, key=lambda key: -1 if ready[key].owed else ready[key].priority, default=None
        )

    def _worked(self) -> None:
        self._timers[heap.release] = time.monotonic() + _QUIET

    def close(self) -> None:
        """Drop the tasks. Calls that were posted after `stop` still run."""
        self.take_calls(wait=False)
        self._tasks.clear()


def _nothing() -> None:
    pass
