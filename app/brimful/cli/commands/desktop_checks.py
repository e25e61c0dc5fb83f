"""Whether there is a tray, a notifier and a running Brimful, found out without Qt."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from brimful import paths
from brimful.services.doctor import Finding

_WATCHER, _NOTIFIER = "org.kde.StatusNotifierWatcher", "org.freedesktop.Notifications"
_PATIENCE = 2.0


def _running() -> Finding:
    import psutil

    for lock in paths.state_file("").glob("lock*"):  # there is one for each machine
        with suppress(OSError, ValueError, IndexError, psutil.Error):
            # Qt's lock file starts with its holder's pid.
            process = psutil.Process(int(lock.read_bytes().split()[0]))
            if process.create_time() <= lock.stat().st_mtime + _PATIENCE:  # or the pid is reused
                return Finding("Tray", "ok", f"Brimful is running, as process {process.pid}")
    return Finding(
        "Tray", "note", "Brimful is not running", "Run `brimful` for the pie and warnings."
    )


def _bus_names() -> set[str] | None:
    """Who is on the session bus, or can be started by it. None where there is no bus."""
    from jeepney import DBusErrorResponse, message_bus
    from jeepney.io.blocking import Proxy, open_dbus_connection

    try:
        with open_dbus_connection() as connection:
            bus = Proxy(message_bus, connection, timeout=_PATIENCE)
            return {*bus.ListNames()[0], *bus.ListActivatableNames()[0]}
    except (OSError, KeyError, ValueError, RuntimeError, DBusErrorResponse):
        return None


def _linux() -> Iterator[Finding]:
    names = _bus_names()
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        action = "The commands, the status line and the hooks work without one."
        yield Finding("Tray", "note", "This shell has no display", action)
    elif _WATCHER in (names or ()):
        yield Finding("Tray", "ok", "A StatusNotifierItem tray is on the session bus")
    else:
        text = "No StatusNotifierItem tray. An older XEmbed one is not visible from here"
        action = "If no pie shows, add a tray to the panel; on GNOME, the AppIndicator extension."
        yield Finding("Tray", "note", text, action)
    if names is None:
        action = "Start Brimful from a desktop session."
        yield Finding("Notifier", "note", "This shell has no session bus", action)
    elif _NOTIFIER in names:
        yield Finding("Notifier", "ok", "The session bus has a notification service")
    else:
        action = "Install one, such as dunst. Until then warnings show only where there is a tray."
        yield Finding("Notifier", "problem", "The session bus has no notification service", action)


def examine() -> Iterator[Finding]:
    yield _running()
    if sys.platform == "linux":
        yield from _linux()
    else:
        yield Finding("Tray", "ok", "The system's own")
        text = "The system's own. Whether it lets Brimful through is not visible from here"
        yield Finding("Notifier", "note", text, "Send a test notification from the settings.")
