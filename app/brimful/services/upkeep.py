"""Housekeeping that every part of Brimful does, so that none of it depends on the hooks."""

import sys

from brimful.store.handoffs import prune as prune_handoffs

__all__ = ["at_start", "prune_handoffs"]


def at_start() -> None:
    prune_handoffs()
    if sys.platform == "darwin":
        from brimful.store import xdg_folders

        xdg_folders.gather()
