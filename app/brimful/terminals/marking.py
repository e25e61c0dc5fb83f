"""Changes a terminal's title for a moment. This is output to the terminal, never input to it."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from brimful.terminals.base import Unreachable

_SAVE, _RESTORE = "\x1b[22;2t", "\x1b[23;2t"


@contextmanager
def titles(tty: str) -> Iterator[Callable[[str], None]]:
    """Gives a function that sets the title. Most terminals can restore the old one afterwards."""
    flags = os.O_WRONLY
    if sys.platform != "win32":
        flags |= os.O_NOCTTY | os.O_NONBLOCK
    try:
        stream = os.open(tty, flags)
    except OSError as error:
        raise Unreachable(f"its terminal {tty} cannot be opened ({error.strerror})") from error

    def write(text: str) -> None:
        with suppress(OSError):  # a terminal that is paused, or has just closed
            os.write(stream, text.encode())

    try:
        write(_SAVE)
        yield lambda title: write(f"\x1b]2;{''.join(filter(str.isprintable, title))}\x07")
    finally:
        write(_RESTORE)
        os.close(stream)
