"""All control of Python's garbage collector, and of giving memory back to the system."""

import gc
import sys


def pause() -> None:
    """Stop automatic collection. Short-lived processes make no cycles worth collecting."""
    gc.disable()


def resume() -> None:
    gc.enable()


def freeze() -> None:
    """Leave every present object out of later collections, which would walk them all in vain."""
    gc.freeze()


def young_objects() -> int:
    """How many objects have been made since the last collection."""
    return gc.get_count()[0]


def collect(full: bool = True) -> None:
    gc.collect(2 if full else 0)


def release() -> None:
    """Give freed memory back to the system after heavy work."""
    from brimful.redact import shown

    shown.cache_clear()  # each of its few strings would keep a whole arena from being freed
    if sys.platform == "linux":  # glibc keeps freed pages for as long as the process lives
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
