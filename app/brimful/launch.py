"""The commands that start this installation of Brimful again."""

import sys
from pathlib import Path

_SUFFIX = ".exe" if sys.platform == "win32" else ""


def _bundled(name: str) -> list[str] | None:
    frozen = getattr(sys, "frozen", False)
    return [str(Path(sys.executable).with_name(name + _SUFFIX))] if frozen else None


def command_line() -> list[str]:
    # -P keeps the working directory, which is the user's project, off the import path.
    return _bundled("brimful") or [sys.executable, "-P", "-m", "brimful"]


def tray() -> list[str]:
    """Opens no console on Windows."""
    windowed = Path(sys.executable).with_name("pythonw.exe")
    python = str(windowed) if windowed.exists() else sys.executable
    return _bundled("brimful-tray") or [python, "-P", "-m", "brimful"]
