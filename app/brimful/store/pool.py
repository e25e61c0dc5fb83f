"""Other processes, to read many transcripts on every core."""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from brimful.store.database import Database

if TYPE_CHECKING:
    from concurrent.futures import Executor

_WORTH_PROCESSES = 64_000_000
_PROCESSES = min(os.cpu_count() or 1, 6)


def is_worth_it(sizes: Sequence[int]) -> bool:
    return _PROCESSES > 1 and len(sizes) > 1 and sum(sizes) > _WORTH_PROCESSES


@contextmanager
def processes(*databases: Database) -> Iterator["Executor"]:
    """Closes the `databases`, as no connection may cross a fork. Use them after the first job."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # Forking costs no imports, but is safe only where no other thread can hold a lock.
    forks = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forks else "spawn")
    for database in databases:
        database.close()
    pool = ProcessPoolExecutor(_PROCESSES, context, initializer=_follow_parent)
    with _one_interrupt():
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _one_interrupt() -> Iterator[None]:
    """A second Ctrl+C ends the process: raised within the pool's shutdown, it hangs the exit."""
    import signal

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if ours := usual and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _follow_parent() -> None:
    """A worker would otherwise wait for ever once its parent has been killed."""
    import multiprocessing
    import signal

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or importing numpy starts a thread for each core
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
