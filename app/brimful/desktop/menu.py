"""The tray's menu. It says what the panel says, since on GNOME a click opens nothing else."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QApplication, QMenu

from brimful import formats
from brimful.desktop import pie
from brimful.desktop.linux import on_gnome
from brimful.desktop.steady import in_place
from brimful.model.now import Group, LiveRow, grouped
from brimful.redact import preview
from brimful.services.monitor.glance import Glance
from brimful.services.roots import products_if_mixed

_SNOOZES = {"15 minutes": 15 * 60, "1 hour": 3600, "8 hours": 8 * 3600}
_MOST_ROWS = 10
_GNOME_LINE = 37  # pixels
_GNOME_TAKEN = 13  # lines: the top bar, the fixed entries, separators and room for a submenu
_OPEN_MS = 60_000  # some panels never say that they have closed the menu


class Line(Struct, frozen=True):
    """An entry that comes from the glance. With no session, it is a note or a heading."""

    text: str
    session_id: str | None = None
    look: pie.Look | None = None
    checked: bool | None = None


def summary(glance: Glance) -> list[str]:
    """What the pie stands for, in the tooltip and at the top of the menu."""
    if (status := glance.shown) is None:
        return []
    name = preview(status.label, 48) + ("" if status.live else " (ended)")
    return [name, status.headline, *filter(None, [status.runway_text])]


def _name(row: LiveRow) -> str:
    return " · ".join(filter(None, (preview(row.status.label, 48), preview(row.tag, 24))))


def _row_line(row: LiveRow, glance: Glance) -> Line:
    product = products_if_mixed(status.client for status in glance.live).get(row.status.client)
    since = row.attention.since
    # A time of day, since a panel's copy of the menu cannot count minutes.
    when = formats.moment(since, " at %H:%M" if row.attention.ending else " since %H:%M")
    state = preview(row.state_text, 44) + (when if since else "")
    runway = row.runway_text if row.group is Group.NEARLY_FULL else None
    words = filter(None, (_name(row), product, row.fill_text, runway or state))
    return Line(
        " · ".join(words), row.session_id, pie.Look.of(row.status, badge=glance.is_needed(row))
    )


def _session_lines(glance: Glance, most: int) -> list[Line]:
    lines = [
        Line(each.upper()) if isinstance(each, Group) else _row_line(each, glance)
        for each in grouped(glance.rows[:most])
    ]
    if (more := len(glance.rows) - most) > 0:
        lines.append(Line(f"and {more} more, under “Show all sessions”"))
    return lines or [Line("No live session")]


def _fitting_session_lines(glance: Glance, other_lines: int) -> list[Line]:
    """GNOME's menu does not scroll, so a long one would push "Quit" off the screen."""
    most = _MOST_ROWS
    if on_gnome():
        height = min((screen.size().height() for screen in QApplication.screens()), default=0)
        room = height // _GNOME_LINE - _GNOME_TAKEN - other_lines
        while most > 1 and len(_session_lines(glance, most)) > room:
            most -= 1
    return _session_lines(glance, most)


def _foot_lines(glance: Glance) -> list[Line]:
    now = time.time()
    texts = [f"Today {formats.dollars(glance.today)}" if glance.today else None]
    for view in glance.plans:
        read = formats.moment(view.outlook.read_at, "%a %H:%M")
        texts.append(f"{view.text(now)} (read {read})")
    return [Line(preview(text, 100)) for text in (*texts, glance.problem) if text]


class _Lines:
    """A run of entries that are changed in place. Rebuilding a menu would close it."""

    def __init__(
        self, menu: QMenu, escape: Callable[[str], str], chosen: Callable[[str], object] | None
    ) -> None:
        self._menu, self._escape, self._chosen = menu, escape, chosen
        self._end = menu.addSeparator()
        self._actions: list[QAction] = []
        self._looks: dict[QAction, pie.Look | None] = {}
        self._lines: Sequence[Line] = ()

    def show(self, lines: Sequence[Line], held: bool) -> None:
        if held and self._chosen:
            lines = in_place(self._lines, lines, lambda line: line.session_id or line.text)
        if held:  # one more or one fewer would move the entries below
            lines = [*lines, *self._lines[len(lines) :]][: len(self._lines)]
        self._lines = lines
        while len(self._actions) < len(lines):
            action = QAction(self._menu)
            action.triggered.connect(partial(self._triggered, len(self._actions)))
            self._menu.insertAction(self._end, action)
            self._actions.append(action)
        for action, line in zip(self._actions, lines, strict=False):
            action.setText(self._escape(line.text))
            action.setEnabled(line.session_id is not None)
            action.setCheckable(line.checked is not None)
            action.setChecked(bool(line.checked))
            if line.look != self._looks.get(action):
                self._looks[action] = line.look
                action.setIcon(pie.icon(line.look) if line.look else QIcon())
        for number, action in enumerate(self._actions):
            action.setVisible(number < len(lines))
        self._end.setVisible(bool(lines))

    def _triggered(self, number: int, _checked: bool = False) -> None:
        if self._chosen and (session_id := self._lines[number].session_id):
            self._chosen(session_id)


class Menu(QMenu):
    open_asked = Signal(object)  # a session's id, or None
    pin_asked = Signal(object)  # likewise
    panel_asked = Signal()
    go_to_asked = Signal(str)
    compact_asked = Signal(str)
    snooze_asked = Signal(float)  # seconds; 0 ends it
    settings_asked = Signal()
    quit_asked = Signal()

    def __init__(self, escape: Callable[[str], str]) -> None:
        """`escape` keeps a text from being read as markup by whatever draws the menu."""
        super().__init__()
        self._glance = Glance()
        self._summary = _Lines(self, escape, None)
        self._sessions = _Lines(self, escape, self.open_asked.emit)
        self._foot = _Lines(self, escape, None)
        self.addAction("Show &all sessions", self.panel_asked.emit)
        self.addAction("&Open Brimful", self.open_shown)
        self._go_menu = self.addMenu("&Go to")
        self._go_to = _Lines(self._go_menu, escape, self.go_to_asked.emit)
        self._compact = self.addAction("&Copy /compact command", self._copy)
        self._pin_menu = self.addMenu("&Pin the pie to")
        self._pins = _Lines(self._pin_menu, escape, self._pin)
        self._unpinned = self._pin_menu.addAction(
            "The session I last typed into", lambda: self._pin(None)
        )
        self._unpinned.setCheckable(True)
        self._snooze = self.addMenu("&Snooze notifications")
        for text, seconds in _SNOOZES.items():
            self._snooze.addAction(f"For {text}", partial(self.snooze_asked.emit, seconds))
        self._wake = self._snooze.addAction("Resume now", lambda: self.snooze_asked.emit(0))
        self.addAction("Se&ttings…", self.settings_asked.emit)
        self.addSeparator()
        self.addAction("&Quit", self.quit_asked.emit)

        self._open = QTimer(self, singleShot=True, interval=_OPEN_MS)  # runs while the menu is open
        self._open.timeout.connect(self._refresh)
        self.aboutToShow.connect(self._opening)
        # The chosen entry is triggered after the menu has closed, and must not have moved by then.
        self.aboutToHide.connect(lambda: self._open.start(200))
        self.triggered.connect(lambda: self._open.start(200))  # waybar tells of no other closing
        self.show_snooze(None)
        self._refresh()

    def _opening(self) -> None:
        self._open.stop()
        self._refresh()
        self._open.start(_OPEN_MS)

    def open_shown(self) -> None:
        self.open_asked.emit(self._glance.shown.session_id if self._glance.shown else None)

    def _copy(self) -> None:
        if self._glance.shown:
            self.compact_asked.emit(self._glance.shown.session_id)

    def _pin(self, session_id: str | None) -> None:
        self.pin_asked.emit(session_id)
        self._refresh()  # undoes the click's own toggle

    def show_snooze(self, until: float | None) -> None:
        self._wake.setVisible(until is not None)
        snoozed = until and formats.moment(until, "&Snoozed until %H:%M")
        self._snooze.setTitle(snoozed or "&Snooze notifications")

    def show_glance(self, glance: Glance) -> None:
        self._glance = glance
        self._refresh()

    def _refresh(self) -> None:
        glance, held = self._glance, self._open.isActive() or self.isVisible()
        names = {row.session_id: _name(row) for row in glance.rows}
        head, foot = [Line(text) for text in summary(glance)], _foot_lines(glance)
        self._summary.show(head, held)
        self._sessions.show(_fitting_session_lines(glance, len(head) + len(foot)), held)
        self._foot.show(foot, held)
        self._go_to.show([Line(name, id) for id, name in names.items()], held)
        pins = [Line(name, id, checked=id == glance.pinned) for id, name in names.items()]
        self._pins.show(pins, held)
        self._unpinned.setChecked(glance.pinned not in names)
        self._compact.setEnabled(glance.shown is not None and glance.shown.live)
        for submenu in self._go_menu, self._pin_menu:
            submenu.setEnabled(bool(names))
