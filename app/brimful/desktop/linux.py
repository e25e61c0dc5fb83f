"""What differs between Linux desktops."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtGui import QGuiApplication


def on_wayland() -> bool:
    return QGuiApplication.platformName().startswith("wayland")


def on_gnome() -> bool:
    return "GNOME" in os.environ.get("XDG_CURRENT_DESKTOP", "")


@contextmanager
def reaching_fcitx() -> Iterator[None]:
    """Wraps the start of Qt, which chooses its input method from the environment.

    PySide's Qt has no plugin for fcitx, with which many type Chinese, Japanese and Korean. It has
    one for IBus, whose portal fcitx also serves.
    """
    wanted = os.environ.get("QT_IM_MODULES") or os.environ.get("QT_IM_MODULE", "")
    added = {"QT_IM_MODULES": f"{wanted};ibus", "IBUS_USE_PORTAL": "1"} if "fcitx" in wanted else {}
    before = {name: os.environ[name] for name in added if name in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:  # the programs that Brimful starts get the user's own values
        for name in added:
            del os.environ[name]
        os.environ.update(before)
