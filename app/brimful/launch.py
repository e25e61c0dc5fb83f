"""The commands that start this installation of Brimful again."""

import os
import sys
from pathlib import Path

from brimful.errors import BrimfulError

_SUFFIX = ".exe" if sys.platform == "win32" else ""
# -P keeps the working directory, which is the user's project, off the import path.
MODULE = ("-P", "-m", "brimful")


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
    return _bundled("brimful") or [str(_python()), *MODULE]


def tray() -> list[str]:
    """Opens no console on Windows."""
    windowed = _python().with_name("pythonw.exe")
    return _bundled("brimful-tray") or [str(windowed if windowed.exists() else _python()), *MODULE]


def _is_in_a_passing_place() -> bool:
    """macOS runs an app from its disk image, or from a temporary copy if it was never moved."""
    if sys.platform == "darwin":
        if not sys.executable.startswith("/Volumes/"):
            return "/AppTranslocation/" in sys.executable
        try:  # an external disk is mounted there too, but a disk image is read-only
            return bool(os.statvfs(sys.executable).f_flag & os.ST_RDONLY)
        except OSError:  # it has been ejected already
            return True
    return False


def require_lasting_place() -> None:
    """Call this before one of the commands is written down to be run later."""
    if _is_in_a_passing_place():
        raise BrimfulError(
            "Brimful is running from its disk image or a temporary copy, which will not be there "
            "later. Drag it to Applications, and start it from there."
        )
