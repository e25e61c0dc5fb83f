"""The commands that start this installation of Brimful again."""

import sys
from pathlib import Path

_SUFFIX = ".exe" if sys.platform == "win32" else ""
# -P keeps the working directory, which is the user's project, off the import path.
_MODULE = ("-P", "-m", "brimful")


def _bundled(name: str) -> list[str] | None:
    frozen = getattr(sys, "frozen", False)
    return [str(Path(sys.executable).with_name(name + _SUFFIX))] if frozen else None


def _python() -> Path:
    """One name for the interpreter, whichever of its names started us."""
    python = Path(sys.executable)
    plain = python.with_name("python" + _SUFFIX)
    is_same = sys.prefix != sys.base_prefix or python.name.lower() == "pythonw.exe"
    return plain if is_same and plain.exists() else python


def command_line() -> list[str]:
    return _bundled("brimful") or [str(_python()), *_MODULE]


def tray() -> list[str]:
    """Opens no console on Windows."""
    windowed = _python().with_name("pythonw.exe")
    return _bundled("brimful-tray") or [str(windowed if windowed.exists() else _python()), *_MODULE]
