"""Runs what the interface asks of the worker, a slice at a time."""

from collections.abc import Callable, Generator

from brimful.errors import StoreBusy
from brimful.services.monitor.problems import explain
from brimful.services.monitor.scheduler import Slices

_TRIES = 150
_REST = 0.2  # seconds between tries, in which the live sessions have the worker to themselves


def run_job(
    job: Callable[[], object],
    *,
    each: Callable[[object], object] | None,
    then: Callable[[object], object],
    failed: Callable[[str], object],
) -> Slices:
    """If `job` gives a generator, `each` gets what it yields, but None, and `then` what it returns.

    A job that finds a store busy starts again, unless `each` has had a part of its answer.
    """
    begun = False
    for tries_left in reversed(range(_TRIES)):
        try:
            result = job()
            while isinstance(result, Generator):
                try:
                    value = next(result)
                except StopIteration as end:
                    result = end.value
                    break
                if each and value is not None:
                    begun = True
                    each(value)
                yield None
        except Exception as error:
            if not isinstance(error, StoreBusy) or begun or not tries_left:
                failed(explain(error))
                return
        else:
            then(result)
            return
        yield _REST
