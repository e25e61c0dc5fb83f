"""Shortens the start and the end of a process, which are most of a short command's time."""

import atexit
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from brimful.deferred import Deferred


def import_libraries() -> None:
    """Import msgspec and pathlib without modules that would take a quarter of a status line's time.

    msgspec has no need of typing_extensions on Python 3.11 and later. The others load if they are
    ever used.
    """
    unused = "ipaddress", "msgspec.inspect", "platform", "textwrap"
    stand_ins: dict[str, Any] = {name: Deferred(name) for name in unused}
    stand_ins["typing_extensions"] = None
    if sys.platform == "linux":  # all that uuid, which msgspec imports, asks of it
        stand_ins["platform"].system = lambda: "Linux"
    stand_ins = {name: each for name, each in stand_ins.items() if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        import_module("msgspec")
        import_module("pathlib")
    finally:
        for name in stand_ins:
            del sys.modules[name]


def without_teardown(command: Callable[[], int]) -> int:
    """Run a command that closes its files. The exit then skips freeing every module and object."""
    status: int | None = None

    @atexit.register  # before any other, so that it runs after them
    def leave() -> None:
        if status is not None:
            os._exit(status)

    status = command()
    return status
