"""kitty, through its remote control. Without that, only its window on the desktop is raised."""

from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from brimful.terminals.base import Unreachable, decode, run
from brimful.terminals.origin import Origin


class _Process(Struct):
    pid: int


class _Window(Struct):
    """kitty's word for a pane."""

    id: int
    pid: int
    title: str = ""
    is_focused: bool = False
    foreground_processes: list[_Process] = []


class _Tab(Struct):
    windows: list[_Window]
    is_focused: bool = False


class _SystemWindow(Struct):
    tabs: list[_Tab]
    platform_window_id: int | None = None


class _Pane(Struct, frozen=True, kw_only=True):
    terminal: ClassVar[str] = "kitty"

    command: list[str]
    id: int
    active: bool
    outside: Origin

    def select(self) -> Origin:
        run([*self.command, "focus-window", "--match", f"id:{self.id}"])
        return self.outside

    def look(self) -> Origin | bool:
        # Older versions call a pane focused even while another program has the keyboard.
        return self.outside if self.active else False


def find(origin: Origin) -> _Pane | None:
    if not (address := origin.variables.get("KITTY_LISTEN_ON")):
        return None
    try:
        command = [origin.program("kitty"), "@", "--to", address]
        listing = decode(run([*command, "ls"]), list[_SystemWindow], "kitty")
    except Unreachable:  # remote control is off, or the address came from a kitty that has gone
        return None
    everything = ((top, tab, each) for top in listing for tab in top.tabs for each in tab.windows)
    for top, tab, window in everything:
        inside: list[_Window | _Process] = [window, *window.foreground_processes]
        if any(process.pid in origin.pids for process in inside):
            variables = origin.variables | {"WINDOWID": str(top.platform_window_id or 0)}
            outside = replace(origin, variables=variables, title=window.title, shown=True)
            active = tab.is_focused and window.is_focused
            return _Pane(command=command, id=window.id, active=active, outside=outside)
    return None
