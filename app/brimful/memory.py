"""Gives freed memory back to the system after heavy work."""

import sys
from contextlib import suppress


def release() -> None:
    if sys.platform == "linux":  # glibc keeps freed pages for as long as the process lives
        import ctypes

        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
