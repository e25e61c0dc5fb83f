"""Brings the terminal that a process runs in to the front, down to the pane.

A process sits in panes (tmux, kitty, WezTerm), which sit in a window of a desktop (X11, sway,
Windows, macOS). Both questions here are answered from the inside out.
"""

from collections.abc import Callable

from msgspec import Struct

from brimful.terminals import kitty, screens, tmux, wezterm
from brimful.terminals.base import Pane, Unreachable
from brimful.terminals.origin import Origin

__all__ = ["Origin", "Reached", "Unreachable", "focus", "is_in_front"]

# Innermost first. Each gives the pane that holds the origin, or None.
_FINDERS: tuple[Callable[[Origin], Pane | None], ...] = (tmux.find, kitty.find, wezterm.find)


class Reached(Struct, frozen=True):
    through: tuple[str, ...]  # what was asked, innermost first, such as ("tmux", "X11")
    exact: bool  # False where the window is in front, but may be showing another tab


def focus(origin: Origin) -> Reached:
    """Raises Unreachable, with the cause."""
    origin = screens.within_window(origin)
    through: list[str] = []
    try:
        for find in _FINDERS:
            if pane := find(origin):
                origin = pane.select()
                through.append(pane.terminal)
        if through and not screens.is_graphical(origin):
            return Reached(tuple(through), exact=True)  # as over SSH: there is no window to raise
        desktop, exact = screens.bring(origin)
    except Unreachable as error:
        if through:
            raise Unreachable(f"its {through[-1]} pane is selected, but {error}") from error
        raise
    return Reached((*through, desktop), exact)


def is_in_front(origin: Origin) -> bool | None:
    """Whether the keyboard is in this very pane, or None if that is not known. Changes nothing."""
    try:
        origin = screens.within_window(origin)
        for find in _FINDERS:
            if pane := find(origin):
                outside = pane.look()
                if not isinstance(outside, Origin):
                    return outside
                origin = outside
        screen = screens.of(origin)
        return screen.is_in_front(origin) if screen else None
    except Unreachable:
        return None
