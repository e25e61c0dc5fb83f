"""Picks the origin's window on a desktop that lists its windows: X11, sway or Windows."""

import os
import re
from abc import ABC, abstractmethod

from msgspec import Struct

from brimful.terminals import marking, vscode
from brimful.terminals.base import Unreachable, soon
from brimful.terminals.origin import Origin

# Terminals with no tabs, by the class of their windows: in front, they show what runs in them.
_TABLESS = {
    "alacritty",
    "consolewindowclass",
    "foot",
    "footclient",
    "st-256color",
    "urxvt",
    "uxterm",
    "xterm",
}


class Window(Struct, frozen=True, kw_only=True):
    id: int
    pid: int | None
    title: str
    kind: str  # its class, or its application's id
    active: bool
    x11_id: int | None = None


def _is_titled(window: Window, origin: Origin) -> bool:
    """Clients and terminals put marks such as "✳" or "[1/2]" before a title, or a name after it."""
    whole = rf"(\[\d+/\d+\] |Terminal - )?(\W )?{re.escape(origin.title or '')}( [-—] .*)?"
    return bool(origin.title and re.fullmatch(whole, window.title))


def _shows(window: Window, origin: Origin) -> bool:
    return origin.shown or window.kind.lower() in _TABLESS or _is_titled(window, origin)


def _candidates(origin: Origin, windows: list[Window]) -> list[Window]:
    """The windows that may hold the origin, narrowed as far as can be done by looking."""
    owner = next((pid for pid in origin.pids if any(w.pid == pid for w in windows)), None)
    claimed = int(origin.variables.get("WINDOWID", 0))
    if origin.relayed:
        found = windows
    elif owner:
        found = [window for window in windows if window.pid == owner]
    else:  # a few terminals do not say which process they are
        return [window for window in windows if window.pid is None and window.x11_id == claimed]
    if by_id := [window for window in found if window.x11_id == claimed]:
        return by_id
    if vscode.holds(origin):
        titles = vscode.matching_titles(origin, [window.title for window in found])
        return [window for window in found if window.title in titles] or found
    titled = [window for window in found if _is_titled(window, origin)]
    return titled if origin.relayed else titled or found


class Windowed(ABC):
    name: str

    @abstractmethod
    def windows(self) -> list[Window]: ...

    @abstractmethod
    def activate(self, window: Window) -> None: ...

    def owners(self) -> set[int]:
        return {window.pid for window in self.windows() if window.pid}

    def bring(self, origin: Origin) -> bool:
        found = _candidates(origin, self.windows())
        unsure = len(found) > 1 or (origin.relayed and not found)
        if unsure and not vscode.holds(origin) and (marked := self._marked(origin)):
            window, exact = marked, True
        elif len(found) == 1:
            window, exact = found[0], _shows(found[0], origin)
        elif found:
            raise Unreachable(
                f"nothing tells which of its terminal's {len(found)} windows it is in"
            )
        else:
            raise Unreachable(f"no window on this {self.name} desktop shows it")
        self.activate(window)
        if not soon(lambda: any(w.active for w in self.windows() if w.id == window.id)):
            raise Unreachable("the desktop declined to raise its window")
        return exact

    def _marked(self, origin: Origin) -> Window | None:
        """Give the origin's terminal a unique title for a moment, and see which window takes it."""
        if not origin.ttys:
            return None
        before = {window.id: window.title for window in self.windows()}
        mark = f"brimful-{os.urandom(4).hex()}"
        with marking.titles(origin.ttys[-1]) as set_title:

            def taken() -> Window | None:
                set_title(mark)  # each time, since a busy client sets its own title every second
                return next((w for w in self.windows() if mark in w.title), None)

            if window := soon(taken):
                set_title(before.get(window.id, ""))
        return window

    def is_in_front(self, origin: Origin) -> bool | None:
        found = _candidates(origin, self.windows())
        if found and not any(window.active for window in found):
            return False
        return True if len(found) == 1 and _shows(found[0], origin) else None
