"""The tray icon, its tooltip and its menu."""

import sys
import time
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from brimful import formats
from brimful.desktop import pie
from brimful.model.status import Status
from brimful.redact import preview
from brimful.services.monitor.glance import Glance

_ACTIVITY = {"busy": "busy", "waiting": "waiting for you", "idle": "idle"}
_SNOOZES = {"15 minutes": 15 * 60, "1 hour": 3600, "8 hours": 8 * 3600}


def menu_text(text: str) -> str:
    """A menu takes "&" for a mnemonic."""
    return text.replace("&", "&&")


def tooltip(glance: Glance, demo: bool) -> str:
    status = glance.shown
    if status is None:
        lines = ["Brimful", "No Claude Code session yet"]
    else:
        lines = [preview(status.name, 40) + ("" if status.live else " (ended)"), status.headline]
        lines += [status.runway_text] if status.live and status.runway_text else []
    if demo:
        lines[0] += " · demo"
    if glance.problem:
        lines.append(("Out of date: " if glance.stale else "") + preview(glance.problem, 120))
    # Some panels read markup and some do not, so no escaping suits both: use look-alikes.
    return "\n".join(lines).translate({ord("<"): "‹", ord(">"): "›", ord("&"): "＆"})


def row_text(status: Status) -> str:
    fill = (
        f"{status.context} tokens"
        if status.fill is None and status.context.tokens
        else formats.percent(status.fill)
    )
    words = [preview(status.name, 40), fill, _ACTIVITY.get(status.activity or "")]
    return menu_text(" · ".join(filter(None, words)))


class Tray(QSystemTrayIcon):
    open_asked = Signal(object)  # a session's id, or None
    pin_asked = Signal(object)  # likewise
    compact_asked = Signal(str)
    snooze_asked = Signal(float)  # seconds; 0 ends it
    settings_asked = Signal()
    quit_asked = Signal()

    def __init__(self, demo: bool = False) -> None:
        super().__init__()
        self._demo, self._glance, self._look = demo, Glance(), pie.Look()
        self._rows: dict[str, tuple[QAction, QAction, pie.Look | None]] = {}
        self.setIcon(pie.icon(self._look))
        self.setToolTip(tooltip(self._glance, demo))

        # The menu is changed in place: rebuilding it would close it under the user's pointer.
        self.menu = menu = QMenu()
        self._empty = self._note("No live session")
        self._end_of_rows = menu.addSeparator()
        self._plan, self._problem = self._note(""), self._note("")
        menu.addAction("&Open Brimful", self._open)
        self._compact = menu.addAction("&Copy /compact command", self._copy)
        self._pins = menu.addMenu("&Pin the pie to")
        self._unpinned = self._pins.addAction(
            "The session I last typed into", lambda: self._pin(None)
        )
        self._unpinned.setCheckable(True)
        self._snooze = menu.addMenu("&Snooze notifications")
        for text, seconds in _SNOOZES.items():
            self._snooze.addAction(f"For {text}", partial(self.snooze_asked.emit, seconds))
        self._wake = self._snooze.addAction("Resume now", lambda: self.snooze_asked.emit(0))
        menu.addAction("Se&ttings…", self.settings_asked.emit)
        menu.addSeparator()
        menu.addAction("&Quit", self.quit_asked.emit)
        self.setContextMenu(menu)
        self.show_snooze(None)
        self.show_glance(self._glance)
        self.activated.connect(self._activated)

    def _note(self, text: str) -> QAction:
        action = self.menu.addAction(text)
        action.setEnabled(False)
        return action

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        # Never a toggle, which a double click would undo. On macOS a click opens the menu.
        if reason in (reason.Trigger, reason.DoubleClick) and sys.platform != "darwin":
            self._open()

    def _open(self) -> None:
        self.open_asked.emit(self._glance.shown.session_id if self._glance.shown else None)

    def _copy(self) -> None:
        if self._glance.shown:
            self.compact_asked.emit(self._glance.shown.session_id)

    def _pin(self, session_id: str | None) -> None:
        self.pin_asked.emit(session_id)
        self.show_glance(self._glance)  # undoes the click's own toggle

    def show_snooze(self, until: float | None) -> None:
        self._wake.setVisible(until is not None)
        snoozed = until and time.strftime("&Snoozed until %H:%M", time.localtime(until))
        self._snooze.setTitle(snoozed or "&Snooze notifications")

    def show_glance(self, glance: Glance) -> None:
        self._glance, shown = glance, glance.shown
        look = pie.Look.of(shown, glance.stale or (shown is not None and not shown.live))
        if look != self._look:
            self._look = look
            self.setIcon(pie.icon(look))
        self.setToolTip(tooltip(glance, self._demo))
        self._show_rows(glance)
        plan = " · ".join(view.text(time.time()) for view in glance.plans)
        for action, text in (
            (self._plan, plan and f"Plan usage: {plan}"),
            (self._problem, glance.problem),
        ):
            action.setText(menu_text(preview(text or "", 90)))
            action.setVisible(bool(text))
        self._empty.setVisible(not glance.live)
        self._compact.setEnabled(shown is not None and shown.live)
        self._pins.setEnabled(bool(glance.live))
        self._unpinned.setChecked(glance.pinned not in self._rows)

    def _show_rows(self, glance: Glance) -> None:
        for id in self._rows.keys() - {status.session_id for status in glance.live}:
            for action in self._rows.pop(id)[:2]:
                action.setVisible(False)
                action.deleteLater()
        for status in glance.live:
            if (id := status.session_id) not in self._rows:
                row = QAction(self.menu)
                row.triggered.connect(lambda _=False, id=id: self.open_asked.emit(id))
                self.menu.insertAction(self._end_of_rows, row)
                pin = self._pins.addAction("", partial(self._pin, id))
                pin.setCheckable(True)
                self._rows[id] = row, pin, None
            row, pin, drawn = self._rows[id]
            if (look := pie.Look.of(status)) != drawn:
                row.setIcon(pie.icon(look))
                self._rows[id] = row, pin, look
            row.setText(row_text(status))
            pin.setText(menu_text(preview(status.name, 40)))
            pin.setChecked(id == glance.pinned)
