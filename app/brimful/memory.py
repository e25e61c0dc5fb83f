"""Gives freed memory back to the system after heavy work."""

import sys
from contextlib import suppress

from brimful.redact import shown


def release() -> None:
    shown.cache_clear()  # each of its few strings would keep a whole arena from being freed
    if sys.platform == "linux":  # glibc keeps freed pages for as long as the process lives
        import ctypes

        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
