"""What every terminal and desktop provides, and the two ways to call one with a time limit."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

import msgspec

from brimful.errors import BrimfulError
from brimful.redact import preview

if TYPE_CHECKING:
    from brimful.terminals.origin import Origin

T = TypeVar("T")
TIMEOUT = 5.0  # seconds for any one call
PATIENCE = 3.0  # seconds for a window to show a change that was asked for


class Unreachable(BrimfulError):
    """Its message is a clause, to follow "Cannot go to this session: "."""


class Pane(Protocol):
    """One of several places inside a terminal or a multiplexer."""

    @property
    def terminal(self) -> str: ...

    def select(self) -> "Origin":
        """Show this pane. The result tells how to find what holds it."""

    def look(self) -> "Origin | bool | None":
        """Whether it is in front, or the origin to ask next if that depends on what holds it."""


class Screen(Protocol):
    """A desktop."""

    @property
    def name(self) -> str: ...

    def owners(self) -> set[int]:
        """The pids of the processes that have a window."""

    def bring(self, origin: "Origin") -> bool:
        """Raise the origin's window, and tell whether it is known to show the origin."""

    def is_in_front(self, origin: "Origin") -> bool | None: ...


def run(
    command: Sequence[str], variables: Mapping[str, str] | None = None, timeout: float = 0
) -> str:
    """A program's output. It gets no shell and no input."""
    name, timeout = Path(command[0]).name, timeout or TIMEOUT
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **(variables or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            creationflags=flags,
        )
    except subprocess.TimeoutExpired:
        raise Unreachable(f"{name} did not answer in {timeout:g} s") from None
    except OSError as error:
        raise Unreachable(f"{name} cannot be run ({error.strerror})") from error
    if done.returncode:
        said = preview(done.stderr or done.stdout, 160) or f"status {done.returncode}"
        raise Unreachable(f"{name} failed ({said})")
    return done.stdout


def decode(text: str, kind: type[T], program: str) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError as error:
        raise Unreachable(f"{program} gave an answer that Brimful cannot read") from error


def call(function: Callable[[], T], name: str) -> T:
    """Call a library that has no time limit of its own. A call that hangs is left behind."""
    result: Future[T] = Future()

    def work() -> None:
        try:
            result.set_result(function())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        return result.result(TIMEOUT)
    except TimeoutError:
        raise Unreachable(f"{name} did not answer in {TIMEOUT:g} s") from None


def soon(condition: Callable[[], T]) -> T:
    """The condition's first true value, or its last one when patience runs out."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.03)
    return value
