"""What a process and its ancestors tell about the terminal that it runs in."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

import psutil
from msgspec import Struct

from brimful.terminals.base import Unreachable

T = TypeVar("T")
_PATH = r"/[^\x00-\x1f]+"
# The only variables that are kept, and the form that each must have. No form admits an address
# on the network, or a value that a program could take for an option.
VARIABLES = {
    "DISPLAY": r":\d{1,5}(\.\d{1,3})?",
    "KITTY_LISTEN_ON": r"unix:[^\x00-\x1f]+",
    "SWAYSOCK": _PATH,
    "TERM_PROGRAM": r"\w[\w.-]*",
    "TMUX": _PATH + r",\d+,-?\d+",
    "TMUX_PANE": r"%\d{1,9}",
    "WAYLAND_DISPLAY": r"[\w/][\w./-]*",
    "WEZTERM_PANE": r"\d{1,9}",
    "WEZTERM_UNIX_SOCKET": r"(/|[A-Za-z]:\\)[^\x00-\x1f]+",
    "WINDOWID": r"\d{1,10}",
    "__CFBundleIdentifier": r"\w[\w.-]*",
}


def named(environment: Mapping[str, str]) -> dict[str, str]:
    return {
        name: environment[name]
        for name, form in VARIABLES.items()
        if re.fullmatch(form, environment.get(name, ""), re.ASCII)
    }


def valid_tty(name: str | None) -> str | None:
    return name if re.fullmatch(r"/dev/(pts/|ttys?)[0-9]{1,5}", name or "") else None


def _if_allowed(read: Callable[[], T]) -> T | None:
    with suppress(psutil.Error, OSError):
        return read()
    return None


def _refresh_ttys() -> None:
    """psutil lists the ttys once, so the tray would never know a terminal that opened later."""
    with suppress(KeyError, AttributeError):  # it has no public way to list them again
        sys.modules["psutil._psposix"].get_terminal_map.cache_clear()


class Ancestor(Struct, frozen=True, kw_only=True):
    pid: int
    name: str = ""
    program: str | None = None
    tty: str | None = None

    @classmethod
    def of(cls, process: psutil.Process) -> Self:
        tty = None
        if sys.platform != "win32":
            tty = valid_tty(_if_allowed(process.terminal))
        name = (_if_allowed(process.name) or "").lower().removesuffix(".exe")
        return cls(pid=process.pid, name=name, program=_if_allowed(process.exe), tty=tty)


class Origin(Struct, frozen=True, kw_only=True):
    """Something to be brought to the front: a client, or the tmux client that shows it."""

    lineage: tuple[Ancestor, ...]  # the process itself, then its parent, and so on
    variables: dict[str, str] = {}
    title: str | None = None  # what its window's title holds while it shows
    folder: str | None = None
    tmux: str | None = None  # the registry's "<session>:@<window>.%<pane>"
    shown: bool = False  # whether its window is known to be on its tab
    relayed: bool = False  # whether it is a tmux client, of which only tmux's account is known

    @classmethod
    def of(
        cls,
        pid: int,
        *,
        title: str | None = None,
        folder: str | None = None,
        tmux: str | None = None,
    ) -> Self:
        _refresh_ttys()
        try:
            process = psutil.Process(pid)
            # Its variables and ancestors decide what is run, so they must be this user's.
            if sys.platform != "win32" and process.uids().real != os.getuid():
                raise Unreachable("it belongs to another user")
            lineage = tuple(map(Ancestor.of, [process, *process.parents()]))
        except psutil.Error as error:
            raise Unreachable("its process has ended, or cannot be read") from error
        variables = named(_if_allowed(process.environ) or {})
        return cls(lineage=lineage, variables=variables, title=title, folder=folder, tmux=tmux)

    @property
    def pids(self) -> list[int]:
        return [each.pid for each in self.lineage]

    @property
    def ttys(self) -> list[str]:
        """Nearest first. There are several where it runs in an editor's terminal, or under sudo."""
        return list(dict.fromkeys(each.tty for each in self.lineage if each.tty))

    def program(self, name: str) -> str:
        """A terminal's own command.

        The copy beside the running terminal comes first: it has the right version, and a tray
        that was started at login often has a short PATH.
        """
        running = (each.program for each in self.lineage if each.name.startswith(name))
        folders = [str(Path(program).parent) for program in running if program]
        found = shutil.which(name, path=os.pathsep.join([*folders, *os.get_exec_path()]))
        if found is None:
            raise Unreachable(f"the `{name}` command is not on the PATH")
        return found
