"""sway's windows, through `swaymsg`."""

from collections.abc import Iterator

from msgspec import Struct, field

from brimful.terminals.base import decode, run
from brimful.terminals.windowed import Window, Windowed


class _X11Properties(Struct):
    kind: str | None = field(default=None, name="class")


class _Node(Struct):
    id: int
    name: str | None = None
    pid: int | None = None
    app_id: str | None = None
    window: int | None = None
    window_properties: _X11Properties = field(default_factory=_X11Properties)
    focused: bool = False
    nodes: list["_Node"] = []
    floating_nodes: list["_Node"] = []


def _windows(node: _Node) -> Iterator[Window]:
    if node.pid or node.window:
        yield Window(
            id=node.id,
            x11_id=node.window,
            pid=node.pid,
            title=node.name or "",
            kind=node.app_id or node.window_properties.kind or "",
            active=node.focused,
        )
    for child in *node.nodes, *node.floating_nodes:
        yield from _windows(child)


class Sway(Windowed):
    name = "sway"

    def __init__(self, socket: str) -> None:
        self._command = ["swaymsg", "--socket", socket, "--raw"]

    def windows(self) -> list[Window]:
        return list(_windows(decode(run([*self._command, "--type", "get_tree"]), _Node, "sway")))

    def activate(self, window: Window) -> None:
        run([*self._command, f"[con_id={window.id}]", "focus"])
