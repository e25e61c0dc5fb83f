"""Start at login: an XDG autostart entry, a launch agent or a Run value."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from brimful import launch, paths
from brimful.errors import BrimfulError

_AGENT = "app.brimful.Brimful"


def desktop_entry(command: list[str]) -> bytes:
    def quote(word: str) -> str:  # the specification escapes twice: for the command, and the file
        quoted = '"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"'
        return quoted.replace("\\", "\\\\").replace("%", "%%")

    lines = ("[Desktop Entry]", "Type=Application", "Name=Brimful", "Icon=brimful")
    # TryExec makes the desktop pass over the entry once Brimful has been removed.
    run = (f"Exec={' '.join(map(quote, command))}", f"TryExec={command[0]}", "")
    return "\n".join((*lines, *run)).encode()


def launch_agent(command: list[str]) -> bytes:
    import plistlib

    return plistlib.dumps({"Label": _AGENT, "ProgramArguments": command, "RunAtLoad": True})


if sys.platform == "win32":
    import subprocess
    import winreg

    def _set(command: list[str] | None) -> None:
        run = r"Software\Microsoft\Windows\CurrentVersion\Run"
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, run) as key:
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
        with suppress(FileNotFoundError):
            if path.read_bytes() == render(command):
                return
        paths.write_atomically(path, render(command))


def set_enabled(enabled: bool) -> None:
    try:
        _set([*launch.tray(), "--background"] if enabled else None)
    except OSError as error:
        raise BrimfulError(f"Cannot change the start at login: {error.strerror}") from None
