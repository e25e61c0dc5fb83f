"""Runs a command that a client starts: UTF-8 bytes in and out, and status 0 whatever happens."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from brimful import heap
from brimful.services import upkeep


def run(work: Callable[[bytes], str], help: str | None, fallback: str = "") -> NoReturn:
    heap.pause()  # the process is short
    text = fallback
    try:
        upkeep.prune_handoffs()
        text = help or work(
            sys.stdin.buffer.read() if sys.stdin and not sys.stdin.isatty() else b""
        )
    except BaseException as error:
        with suppress(Exception):
            import logging

            from brimful import logs

            logs.start()
            logging.getLogger(__name__).error("Failed inside a client: %s", logs.describe(error))
    with suppress(Exception):
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    os._exit(0)  # everything is closed, and taking the interpreter down is a tenth of the time


def asks_for_help(arguments: list[str]) -> bool:
    return not {"-h", "--help"}.isdisjoint(arguments)
