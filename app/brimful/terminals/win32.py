"""Windows: consoles, Windows Terminal and other programs' windows, through user32.

A console's window gives the pid of the first program in it, which is the client or an ancestor.
Under Windows Terminal that window is a hidden stand-in, whose owner is the real one.
"""

import ctypes
import sys
from ctypes import byref, c_int, c_ssize_t, c_ulong, c_void_p
from functools import cache
from typing import Any

from brimful.terminals.base import call
from brimful.terminals.windowed import Window, Windowed

_ROOT_OWNER = 3
_RESTORE = 9
_STAND_IN = "PseudoConsoleWindow"
# Explorer is an ancestor of nearly everything. These are its desktop, taskbars and folders.
_EXPLORER = ("Progman", "WorkerW", "Shell_TrayWnd", "Shell_SecondaryTrayWnd", "CabinetWClass")


@cache
def _system() -> tuple[Any, Any]:
    """user32, and the type of the function that EnumWindows calls."""
    if sys.platform != "win32":
        raise OSError("Only Windows has user32")
    user32 = ctypes.WinDLL("user32")
    user32.GetForegroundWindow.restype = user32.GetAncestor.restype = c_void_p
    return user32, ctypes.WINFUNCTYPE(c_int, c_void_p, c_ssize_t)


def _text(function: Any, handle: int) -> str:
    buffer = ctypes.create_unicode_buffer(512)
    function(c_void_p(handle), buffer, len(buffer))
    return buffer.value


def _windows() -> list[Window]:
    user32, callback = _system()
    handles: list[int] = []

    def note(handle: int, _: int) -> bool:
        handles.append(handle)
        return True

    user32.EnumWindows(callback(note), None)
    front, found = user32.GetForegroundWindow(), []
    for handle in handles:
        pid, kind = c_ulong(), _text(user32.GetClassNameW, handle)
        user32.GetWindowThreadProcessId(c_void_p(handle), byref(pid))
        top = user32.GetAncestor(c_void_p(handle), _ROOT_OWNER)
        is_main = top != handle if kind == _STAND_IN else top == handle
        if is_main and kind not in _EXPLORER and user32.IsWindowVisible(c_void_p(top)):
            title = _text(user32.GetWindowTextW, top)
            found.append(Window(id=top, pid=pid.value, title=title, kind=kind, active=top == front))
    return found


def _activate(handle: c_void_p) -> None:
    user32, _ = _system()
    if user32.IsIconic(handle):
        user32.ShowWindowAsync(handle, _RESTORE)
    if not user32.SetForegroundWindow(handle):  # allowed only to the program that was last used
        user32.SwitchToThisWindow(handle, True)


class Win32(Windowed):
    name = "Windows"

    def windows(self) -> list[Window]:
        return call(_windows, self.name)

    def activate(self, window: Window) -> None:
        call(lambda: _activate(c_void_p(window.id)), self.name)
