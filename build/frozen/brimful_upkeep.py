"""What the installers and smoke tests ask of an installed Brimful, as `brimful --upkeep TASK`."""

import atexit
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

_FOLDER = Path(sys.executable).parent
_GRACE_SECONDS = 5
_TRAY_WAS_RUNNING = 10  # an exit status, which brimful.nsi reads


def _others() -> "list[Process]":
    """Trays, MCP servers and commands of this installation, and of no other."""
    import psutil

    others = (process for process in psutil.process_iter() if process.pid != os.getpid())
    return [process for process in others if Path(_program(process)).parent == _FOLDER]


def stop() -> int:
    """End them, since their files are about to go."""
    import psutil

    others = _others()
    trays = _close_trays({process.pid for process in others})
    for process in others:
        if process.pid not in trays:
            with suppress(psutil.Error):
                process.terminate()
    for process in psutil.wait_procs(others, _GRACE_SECONDS)[1]:
        with suppress(psutil.Error):
            process.kill()
    return _TRAY_WAS_RUNNING if trays else 0


if sys.platform == "win32":
    import ctypes
    import winreg
    from ctypes import wintypes

    _kernel32, _user32 = ctypes.WinDLL("kernel32"), ctypes.WinDLL("user32")
    _kernel32.OpenProcess.restype = wintypes.HANDLE
    _user32.FindWindowExW.restype = wintypes.HWND

    def _program(process: "Process") -> str:
        """psutil asks through an undocumented call, which Wine lacks."""
        name, query_limited_information = ctypes.create_unicode_buffer(32_768), 0x1000
        handle = wintypes.HANDLE(_kernel32.OpenProcess(query_limited_information, 0, process.pid))
        if handle:
            size = wintypes.DWORD(len(name))
            _kernel32.QueryFullProcessImageNameW(handle, 0, name, ctypes.byref(size))
            _kernel32.CloseHandle(handle)
        return name.value

    def _close_trays(pids: set[int]) -> set[int]:
        """Windows has no SIGTERM, but Qt quits when its tray icon's hidden window is closed."""
        window, owner, closed, wm_close = wintypes.HWND(), wintypes.DWORD(), set(), 0x10
        while found := _user32.FindWindowExW(None, window, None, "QTrayIconMessageWindow"):
            window = wintypes.HWND(found)
            _user32.GetWindowThreadProcessId(window, ctypes.byref(owner))
            if owner.value in pids:
                _user32.PostMessageW(window, wm_close, None, None)
                closed.add(owner.value)
        return closed

    def _set_on_path(wanted: bool) -> int:
        """Not done in NSIS, which would cut a long PATH short."""
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
            path, kind = "", winreg.REG_EXPAND_SZ
            with suppress(FileNotFoundError):
                path, kind = winreg.QueryValueEx(key, "Path")
            kept = [entry for entry in path.split(";") if path and Path(entry) != _FOLDER]
            winreg.SetValueEx(key, "Path", 0, kind, ";".join(kept + [str(_FOLDER)] * wanted))
        return 0

    _TASKS: dict[str, Callable[[], int]] = {
        "add-to-path": lambda: _set_on_path(True),
        "remove-from-path": lambda: _set_on_path(False),
    }

else:
    _RESTART = signal.SIGURG  # ignored by default, so it reaches only the trays

    def _program(process: "Process") -> str:
        import psutil

        with suppress(psutil.Error):
            if process.name().startswith("brimful"):
                return process.exe()
        return ""

    def _close_trays(pids: set[int]) -> set[int]:
        return set()  # SIGTERM already quits them cleanly

    def _restart_trays() -> int:
        for process in _others():
            with suppress(OSError):
                os.kill(process.pid, _RESTART)
        return 0

    def restart_when_asked() -> None:
        """Only the tray can start its successor: an installer is outside the user's session."""
        command = [sys.executable, *(word for word in sys.argv[1:] if word != "--window")]

        def restart(*_: object) -> None:
            atexit.register(os.execv, sys.executable, [*command, "--background"])
            signal.raise_signal(signal.SIGTERM)

        signal.signal(_RESTART, restart)

    _TASKS: dict[str, Callable[[], int]] = {"restart": _restart_trays}


def check() -> int:
    """Load every module, which fails if the bundle lacks a library, and say what it carries."""
    import importlib
    import json
    import pkgutil
    import platform
    import sqlite3

    import brimful

    importlib.import_module("brimful.desktop")  # entry.py then readies pkgutil and Qt
    modules = [found.name for found in pkgutil.walk_packages(brimful.__path__, "brimful.")]
    for name in modules:
        if name != "brimful.__main__":
            importlib.import_module(name)

    from PySide6.QtCore import QCoreApplication
    from PySide6.QtGui import QImageReader

    _application = QCoreApplication()  # it finds Qt's plugins
    images = [bytes(name.data()).decode() for name in QImageReader.supportedImageFormats()]
    versions = {"python": platform.python_version(), "sqlite": sqlite3.sqlite_version}
    print(json.dumps({**versions, "images": images, "modules": modules}))
    return 0


def main(task: str = "", *_: str) -> int:
    tasks = {"check": check, "stop": stop, **_TASKS}
    if task not in tasks:
        sys.exit(f"brimful: --upkeep is for installers, and takes one of: {', '.join(tasks)}")
    return tasks[task]()
