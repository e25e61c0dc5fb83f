"""Start at login: an XDG autostart entry, a launch agent or a Run value."""

import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from brimful import launch, paths
from brimful.errors import BrimfulError

_AGENT = "app.brimful.Brimful"
_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def desktop_entry(command: list[str]) -> bytes:
    def quote(word: str) -> str:
        return '"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("%", "%%") + '"'

    keys = {
        "Type": "Application",
        "Name": "Brimful",
        "Icon": "brimful",
        "Exec": " ".join(map(quote, command)),
        "TryExec": command[0],  # the desktop passes over the entry once Brimful has been removed
    }
    # The specification escapes twice: above for the command, and here for the file.
    escapes = {ord("\\"): r"\\", ord("\n"): r"\n"}
    lines = "".join(f"{key}={value.translate(escapes)}\n" for key, value in keys.items())
    return os.fsencode("[Desktop Entry]\n" + lines)


def launch_agent(command: list[str]) -> bytes:
    import plistlib

    agent = {"Label": _AGENT, "ProgramArguments": command, "RunAtLoad": True}
    # The first names the app in Login Items; without the second, launchd throttles it.
    return plistlib.dumps(
        agent | {"AssociatedBundleIdentifiers": [_AGENT], "ProcessType": "Interactive"}
    )


if sys.platform == "win32":
    import subprocess
    import winreg

    def _set(command: list[str] | None) -> None:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            if command:
                winreg.SetValueEx(
                    key, "Brimful", 0, winreg.REG_SZ, subprocess.list2cmdline(command)
                )
            else:
                with suppress(FileNotFoundError):
                    winreg.DeleteValue(key, "Brimful")

else:

    def _set(command: list[str] | None) -> None:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        path, render = config / "autostart/brimful.desktop", desktop_entry
        if sys.platform == "darwin":
            path, render = Path.home() / f"Library/LaunchAgents/{_AGENT}.plist", launch_agent
        if command is None:
            path.unlink(missing_ok=True)
            return
        entry = render(command)
        with suppress(FileNotFoundError):  # a desktop that disables the entry adds a line to it
            if set(entry.splitlines()) <= set(path.read_bytes().splitlines()):
                return
        paths.write_atomically(path, entry)


def _command() -> list[str]:
    return [*launch.tray(), "--background"]


def further_step() -> str:
    """What the user must also do, on a desktop that does not run autostart entries by itself."""
    desktop = os.environ.get("XDG_CURRENT_DESKTOP", "").partition(":")[0]
    if desktop not in ("sway", "i3"):
        return ""
    line = f"exec {shlex.join(_command())}"
    return f"Unless {desktop} is set up to run autostart entries, also add to its config:\n{line}"


def set_enabled(enabled: bool) -> None:
    if enabled:
        launch.require_lasting_place()
    try:
        _set(_command() if enabled else None)
    except OSError as error:
        raise BrimfulError(f"Cannot change the start at login: {error.strerror}") from None
