"""The tray icon, its tooltip, and what a click on it does."""

import sys
import time

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from brimful import formats
from brimful.desktop import pie
from brimful.desktop.menu import Menu, summary
from brimful.redact import preview
from brimful.services.monitor.glance import Glance


def tooltip(glance: Glance, demo: bool) -> str:
    lines = summary(glance) or ["Brimful", "No session yet"]
    if demo:
        lines[0] += " · demo"
    if count := len(glance.needs):  # first, since Windows cuts a tooltip at 127 characters
        lines.insert(0, "1 session needs you" if count == 1 else f"{count} sessions need you")
    if glance.problem:
        lines.append(("Out of date: " if glance.stale else "") + preview(glance.problem, 120))
    # Some panels read markup and some do not, so no escaping suits both: use look-alikes.
    return "\n".join(lines).translate({ord("<"): "‹", ord(">"): "›", ord("&"): "＆"})


class Tray(QSystemTrayIcon):
    clicked = Signal()

    def __init__(self, demo: bool = False) -> None:
        super().__init__()
        self._demo, self._clicked_at = demo, -1e9
        self._drawn: tuple[pie.Look, str] | None = None
        self.menu = Menu(self._escape)
        self.setContextMenu(self.menu)
        self.show_glance(Glance())
        self.activated.connect(self._activated)

    def _escape(self, text: str) -> str:
        """Qt's menus take "&" for a mnemonic, and those that a panel draws over D-Bus take "_"."""
        # Only an icon that Qt draws itself has a geometry.
        if sys.platform == "linux" and self.geometry().isEmpty():
            return text.replace("_", "__").replace("&", "&&", 1)  # Qt converts only the first
        return text.replace("&", "&&")

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason not in (reason.Trigger, reason.DoubleClick) or sys.platform == "darwin":
            return  # on macOS a click opens the menu
        # Most Linux panels report a double click as two or three single ones.
        earlier, self._clicked_at = self._clicked_at, time.monotonic()
        soon = (self._clicked_at - earlier) * 1000 < QApplication.doubleClickInterval()
        if soon or reason is reason.DoubleClick:
            self.menu.open_shown()
        else:
            self.clicked.emit()

    def show_glance(self, glance: Glance) -> None:
        shown = glance.shown
        stale = glance.stale or (shown is not None and not shown.live)
        look, text = pie.Look.of(shown, stale, badge=bool(glance.needs)), ""
        if sys.platform == "darwin" and glance.settings.menu_bar_text and shown and not stale:
            text = formats.percent(shown.fill)
        if (look, text) != self._drawn:
            self._drawn = look, text
            self.setIcon(pie.icon_with_text(look, text) if text else pie.icon(look))
        self.setToolTip(tooltip(glance, self._demo))
        self.menu.show_glance(glance)
