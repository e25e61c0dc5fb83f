"""The plans' allowances at the foot of the panel."""

import time
from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from brimful import palette
from brimful.desktop import theme
from brimful.desktop.window.table import swatch
from brimful.desktop.window.widgets import Label, column, fill, row
from brimful.services.monitor.usage import PlanView

_SHARES = (
    "Shares are of the list-price cost in this window. Use on other machines is not among them."
)


class _Bar(QWidget):
    used, short = 0.0, False

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, box = theme.colours(), QRectF(0, self.height() / 2 - 3, self.width(), 6)
        with QPainter(self) as painter:
            swatch(painter, box, colours.border, 3)
            box.setWidth(box.width() * min(self.used, 1))
            swatch(painter, box, palette.LEVEL["warning"] if self.short else colours.solid, 3)


class _Plan(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._bar, self._text = _Bar(), Label()
        self._age, self._users = Label(role="caption"), Label(role="caption")
        self._bar.setFixedWidth(48)
        below = row(self._users)
        below.setContentsMargins(58, 0, 0, 0)
        fill(self, column(row(self._bar, self._text, None, self._age, gap=10), below, gap=1))

    def show_view(self, view: PlanView, with_users: bool) -> None:
        now, outlook = time.time(), view.outlook
        self._bar.used = outlook.window.used
        self._bar.short = bool(outlook.runs_out) or outlook.window.used >= 1
        self._bar.update()
        users = view.users and f"Used most by {view.users_text}"
        hover = f"{users}\n{_SHARES}" if users else ""
        self._text.say(view.text(now), f"{view.text(now)}\n{hover}".strip())
        self._age.say(outlook.age(now))
        self._users.say(users if users and with_users else None, hover)


class Plans(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._plans: list[_Plan] = []
        self._layout = column(gap=6)
        fill(self, self._layout)

    def show_views(self, views: Sequence[PlanView]) -> None:
        """The most used allowance names its sessions. The others do that in a tooltip."""
        while len(self._plans) < len(views):
            self._plans.append(plan := _Plan())
            self._layout.addWidget(plan)
        most = max(
            views, key=lambda v: (bool(v.outlook.runs_out), v.outlook.window.used), default=None
        )
        for number, plan in enumerate(self._plans):
            plan.setVisible(number < len(views))
            if number < len(views):
                plan.show_view(views[number], views[number] is most)
        self.setVisible(bool(views))
