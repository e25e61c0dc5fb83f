"""Makes the process independent of its locale, and of the state of its standard streams."""

import os
import sys
from contextlib import suppress
from typing import TextIO


def restart_in_utf8() -> None:
    """Clients name files in UTF-8 whatever the locale, and Python follows that only in UTF-8 mode.

    The mode cannot be entered once Python is running. The installers' programs start in it.
    """
    if sys.getfilesystemencoding() != "utf-8" and not getattr(sys, "frozen", False):
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def prepare() -> None:
    """All three streams are UTF-8. One that is missing or closed becomes the null device."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # as in every windowed program on Windows
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
        if hasattr(stream := getattr(sys, name), "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")


def complain(message: str) -> None:
    with suppress(OSError):
        print("brimful:", *message.split(), file=sys.stderr)


def settle(stream: TextIO) -> None:
    """Drop what cannot be written. Otherwise the exit tries again, and prints Python's error."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
