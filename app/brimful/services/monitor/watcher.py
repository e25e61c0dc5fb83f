"""Reports changed files from a thread of its own."""

import logging
import threading
from collections.abc import Callable, Collection
from pathlib import Path

log = logging.getLogger(__name__)
_STEP_MS = 100  # each look at the system's events costs idle CPU


class Watcher:
    """`changed` runs on the watcher's thread: first with no paths, once the watch is in place."""

    def __init__(self, folders: Collection[Path], changed: Callable[[set[str]], None]) -> None:
        self.folders = frozenset(folders)
        self.failed = False
        self._changed = changed
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        if folders:
            self._thread.start()

    def _run(self) -> None:
        import watchfiles

        try:
            batches = watchfiles.watch(
                *self.folders,
                watch_filter=None,
                step=_STEP_MS,
                debounce=_STEP_MS,
                stop_event=self._stop,
                rust_timeout=1000,
                yield_on_timeout=True,
                force_polling=False,
                ignore_permission_denied=True,
            )
            for number, batch in enumerate(batches):
                if not number:
                    self._changed(set())
                if batch:
                    self._changed({path for _, path in batch})
        except Exception as error:  # such as running out of inotify watches
            log.warning("Cannot watch for changes (%s): polling instead", type(error).__name__)
            self.failed = True

    def stop(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()
