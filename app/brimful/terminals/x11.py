"""X11 windows, through the window manager's EWMH properties and libxcb, which Qt needs too."""

import ctypes
import struct
from collections.abc import Callable
from contextlib import closing
from ctypes import POINTER, c_char_p, c_int, c_uint, c_uint8, c_uint16, c_uint32, c_void_p
from functools import cache
from typing import TypeVar

from brimful.terminals.base import Unreachable, call
from brimful.terminals.windowed import Window, Windowed

T = TypeVar("T")
_CLIENT_MESSAGE = 33
_TO_WINDOW_MANAGER = 1 << 19 | 1 << 20  # SubstructureNotify and SubstructureRedirect
_FROM_PAGER = 2  # the user asked for it, so the guard against stolen focus does not apply
_HEADER = 32  # bytes at the start of every reply
_LONGEST = 4096  # of a property, in units of four bytes


class _Screens(ctypes.Structure):
    # A screen's record starts with its root window.
    _fields_ = (("data", POINTER(c_uint32)), ("left", c_int), ("index", c_int))


# Each function's result, then its arguments.
_FUNCTIONS: dict[str, tuple[type | None, ...]] = {
    "xcb_connect": (c_void_p, c_char_p, c_void_p),
    "xcb_connection_has_error": (c_int, c_void_p),
    "xcb_disconnect": (None, c_void_p),
    "xcb_get_setup": (c_void_p, c_void_p),
    "xcb_setup_roots_iterator": (_Screens, c_void_p),
    "xcb_screen_next": (None, c_void_p),
    "xcb_intern_atom": (c_uint, c_void_p, c_uint8, c_uint16, c_char_p),
    "xcb_get_property": (c_uint, c_void_p, c_uint8, *[c_uint32] * 5),
    "xcb_send_event": (c_uint, c_void_p, c_uint8, c_uint32, c_uint32, c_char_p),
    "xcb_wait_for_reply": (c_void_p, c_void_p, c_uint, c_void_p),
    "free": (None, c_void_p),  # the C library's, which libxcb links
}


@cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libxcb.so.1")
    except OSError as error:
        raise Unreachable("libxcb is not installed") from error
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


class _Connection:
    def __init__(self, display: str) -> None:
        self._xcb, screen = _library(), c_int()
        self._atoms: dict[str, int] = {}
        # Without "unix/", libxcb tries TCP when the local socket does not answer.
        self._link = self._xcb.xcb_connect(f"unix/{display}".encode(), ctypes.byref(screen))
        if self._xcb.xcb_connection_has_error(self._link):
            self.close()
            raise Unreachable(f"the X11 display {display} cannot be opened")
        screens = self._xcb.xcb_setup_roots_iterator(self._xcb.xcb_get_setup(self._link))
        for _ in range(screen.value):
            self._xcb.xcb_screen_next(ctypes.byref(screens))
        self._root = screens.data[0]

    def close(self) -> None:
        self._xcb.xcb_disconnect(self._link)

    def _reply(self, request: int) -> bytes:
        """All zeros after an error, as when a window has closed since it was listed."""
        if not (reply := self._xcb.xcb_wait_for_reply(self._link, request, None)):
            return bytes(_HEADER)
        data = ctypes.string_at(reply, _HEADER + 4 * c_uint32.from_address(reply + 4).value)
        self._xcb.free(reply)
        return data

    def _atom(self, name: str) -> int:
        if name not in self._atoms:
            reply = self._reply(self._xcb.xcb_intern_atom(self._link, 1, len(name), name.encode()))
            self._atoms[name] = struct.unpack_from("=I", reply, 8)[0]
        return self._atoms[name]

    def _property(self, window: int, name: str) -> bytes:
        request = self._xcb.xcb_get_property(
            self._link, 0, window, self._atom(name), 0, 0, _LONGEST
        )
        reply = self._reply(request)
        bits, count = struct.unpack_from("=xB14xI", reply)
        return reply[_HEADER : _HEADER + count * bits // 8]

    def _numbers(self, window: int, name: str) -> list[int]:
        data = self._property(window, name)
        return list(struct.unpack_from(f"={len(data) // 4}I", data))

    def _text(self, window: int, name: str) -> str:
        return self._property(window, name).decode(errors="replace")

    def windows(self) -> list[Window]:
        active = self._numbers(self._root, "_NET_ACTIVE_WINDOW")[:1]
        return [
            Window(
                id=id,
                x11_id=id,
                pid=next(iter(self._numbers(id, "_NET_WM_PID")), None),
                title=self._text(id, "_NET_WM_NAME") or self._text(id, "WM_NAME"),
                kind=self._text(id, "WM_CLASS").rstrip("\0").rpartition("\0")[2],
                active=id in active,
            )
            for id in self._numbers(self._root, "_NET_CLIENT_LIST")
        ]

    def _ask(self, window: int, name: str, value: int) -> None:
        event = struct.pack("=BB2xIII16x", _CLIENT_MESSAGE, 32, window, self._atom(name), value)
        self._xcb.xcb_send_event(self._link, 0, self._root, _TO_WINDOW_MANAGER, event)

    def activate(self, window: int) -> None:
        # Some window managers would otherwise move the window to the present workspace.
        for workspace in self._numbers(window, "_NET_WM_DESKTOP")[:1]:
            if workspace != 0xFFFFFFFF:  # which stands for all of them
                self._ask(self._root, "_NET_CURRENT_DESKTOP", workspace)
        self._ask(window, "_NET_ACTIVE_WINDOW", _FROM_PAGER)
        self._property(self._root, "_NET_ACTIVE_WINDOW")  # its reply shows that all was sent


class X11(Windowed):
    name = "X11"

    def __init__(self, display: str) -> None:
        self._display = display

    def _connected(self, use: Callable[[_Connection], T]) -> T:
        def work() -> T:
            with closing(_Connection(self._display)) as connection:
                return use(connection)

        return call(work, "the X11 display")

    def windows(self) -> list[Window]:
        return self._connected(_Connection.windows)

    def activate(self, window: Window) -> None:
        self._connected(lambda connection: connection.activate(window.id))
