"""Chooses the desktop that an origin is on."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from brimful.terminals.base import Screen, Unreachable
from brimful.terminals.macos import MacOS
from brimful.terminals.origin import Origin, named
from brimful.terminals.sway import Sway
from brimful.terminals.win32 import Win32
from brimful.terminals.x11 import X11

PLATFORM = sys.platform


def _sway_socket(origin: Origin) -> str | None:
    sockets = [origin.variables.get("SWAYSOCK")]
    if origin.relayed:  # a tmux server can outlive the desktop that it was started on
        sockets.append(named(os.environ).get("SWAYSOCK"))
    return next((socket for socket in sockets if socket and Path(socket).is_socket()), None)


def of(origin: Origin) -> Screen | None:
    if PLATFORM == "win32":
        return Win32()
    if PLATFORM == "darwin":
        return MacOS()
    if socket := _sway_socket(origin):
        return Sway(socket)
    # On another Wayland desktop, this still reaches terminals that run through Xwayland.
    display = origin.variables.get("DISPLAY")
    return X11(display) if display else None


def is_graphical(origin: Origin) -> bool:
    return "WAYLAND_DISPLAY" in origin.variables or of(origin) is not None


def bring(origin: Origin) -> tuple[str, bool]:
    """Raise the origin's window. Gives the desktop's name, and whether the origin surely shows."""
    screen = of(origin)
    try:
        if screen is None:
            raise Unreachable("it has no window on this machine")
        return screen.name, screen.bring(origin)
    except Unreachable as error:
        if "WAYLAND_DISPLAY" in origin.variables and not isinstance(screen, Sway):
            raise Unreachable("Brimful can raise Wayland windows only on sway") from error
        raise


def within_window(origin: Origin) -> Origin:
    """Leave out the ancestors beyond its window, such as the terminal that launched its own."""
    with suppress(Unreachable):
        owners = screen.owners() if (screen := of(origin)) else set()
        for at, ancestor in enumerate(origin.lineage):
            if ancestor.pid in owners:
                # The tty of a window's own process is that of whatever launched it.
                return replace(origin, lineage=(*origin.lineage[:at], replace(ancestor, tty=None)))
    return origin
