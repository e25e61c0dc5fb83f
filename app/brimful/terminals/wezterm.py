"""WezTerm, through `wezterm cli`."""

from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from brimful.terminals.base import Unreachable, decode, run
from brimful.terminals.origin import Origin

_SOCKET = "WEZTERM_UNIX_SOCKET"


class _Listed(Struct):
    pane_id: int
    title: str = ""
    tty_name: str | None = None  # Windows has none


class _Viewer(Struct):
    focused_pane_id: int | None = None


def _cli(origin: Origin, *arguments: str) -> str:
    command = [origin.program("wezterm"), "cli", "--no-auto-start", *arguments]
    return run(command, {_SOCKET: origin.variables[_SOCKET]})


class _Pane(Struct, frozen=True, kw_only=True):
    terminal: ClassVar[str] = "WezTerm"

    id: int
    outside: Origin

    def select(self) -> Origin:
        _cli(self.outside, "activate-pane", "--pane-id", str(self.id))
        return self.outside

    def look(self) -> Origin | bool:
        listing = _cli(self.outside, "list-clients", "--format", "json")
        focused = [viewer.focused_pane_id for viewer in decode(listing, list[_Viewer], "wezterm")]
        return self.outside if self.id in focused else False


def find(origin: Origin) -> _Pane | None:
    if _SOCKET not in origin.variables:
        return None
    try:
        listing = decode(_cli(origin, "list", "--format", "json"), list[_Listed], "wezterm")
    except Unreachable:  # the socket came from a WezTerm that has gone
        return None
    inside = any(each.name.startswith("wezterm") for each in origin.lineage)
    claimed = origin.variables.get("WEZTERM_PANE") if inside else None
    for pane in listing:
        if pane.tty_name in origin.ttys if pane.tty_name else str(pane.pane_id) == claimed:
            return _Pane(id=pane.pane_id, outside=replace(origin, title=pane.title, shown=True))
    return None
