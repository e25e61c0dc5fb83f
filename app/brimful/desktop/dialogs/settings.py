"""The settings dialog: a view of the settings file. There is nothing to confirm or apply."""

import sys
from functools import partial
from typing import get_args

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QHBoxLayout,
    QListWidget,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from brimful import formats, paths, settings
from brimful.desktop.dialogs.controls import Binder, button, label
from brimful.desktop.dialogs.in_force import InForceList, limit_cells, price_cells
from brimful.desktop.dialogs.login import StartAtLogin
from brimful.desktop.dialogs.tables import Roots, Table
from brimful.desktop.dialogs.wiring import IntegrationSwitches
from brimful.desktop.worker import Worker
from brimful.services import in_force

_PERCENT, _TOKENS, _REQUESTS = ("%", 100), (" tokens", 10**9, 0, 1000), (" requests", 1000)
_CLUES = {
    "A result is oversized above": ("oversized_tokens", *_TOKENS),
    "or above this share of the limit": ("oversized_percent", *_PERCENT),
    "A read is repeated from": ("repeated_reads", " times", 1000),
    "A duplicate result counts from": ("duplicate_tokens", *_TOKENS),
    "An old result is heavy from": ("stale_tokens", *_TOKENS),
    "and stale when untouched for": ("stale_requests", *_REQUESTS),
    "Images and base64 count from": ("binary_tokens", *_TOKENS),
    "The shell is noisy from": ("noisy_results", " results", 1000),
    "each of them above": ("noisy_tokens", *_TOKENS),
    "Thinking is heavy above": ("thinking_ratio", "× the output", 1000),
    "Unused tools count from": ("unused_tokens", *_TOKENS),
    "Memory, skills or MCP servers are heavy from": ("baseline_tokens", *_TOKENS),
    "A cache miss counts from": ("cache_miss_tokens", *_TOKENS),
    "and is costly from": ("cache_miss_usd", " dollars", 10**6, 2, 0.25),
    "A context is costly from": ("costly_context_tokens", *_TOKENS),
    "A limit is low with less room than": ("low_room_tokens", *_TOKENS),
}
_NOTIFICATIONS = {
    "warning": "At the warning level",
    "critical": "At the critical level",
    "waiting": "When a session has waited 10 seconds for you",
    "failed": "When a session stops on an error or a usage limit",
    "finished": "When a turn of two minutes or more finishes",
    "plan": "When a plan would run out before its reset",
    "compaction": "After an automatic compaction",
    "unknown_limit": "When a model's limit is not known",
    "cache_expiry": "Before a costly cache expires",
    "habits": "When the work habits score falls",
}
_RATES = {
    "input": "Input",
    "output": "Output",
    "cache_read": "Read",
    "cache_write_5m": "Write 5m",
    "cache_write_1h": "Write 1h",
}


def _price(text: str) -> float | None:
    try:
        return float(text.removeprefix("$").replace(",", "."))  # no rate has thousands
    except ValueError:
        return None


class _Page(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setWidget(body := QWidget())
        outer = QVBoxLayout(body)
        outer.setContentsMargins(18, 4, 18, 12)
        outer.addLayout(column := QVBoxLayout())
        outer.addStretch()
        self._column = column
        column.setSpacing(8)

    def section(self, title: str, *widgets: QWidget, note: str = "") -> QWidget:
        column = QVBoxLayout(whole := QWidget())
        column.setContentsMargins(0, 10, 0, 0)
        column.setSpacing(8)
        for widget in label(title, "heading"), *([label(note, "muted")] if note else []), *widgets:
            column.addWidget(widget)
        self._column.addWidget(whole)
        return whole


def _row(text: str, control: QWidget) -> QWidget:
    line = QHBoxLayout(row := QWidget())
    line.setContentsMargins(0, 0, 0, 0)
    line.addWidget(label(text), 1)
    line.addWidget(control)
    control.setAccessibleName(text)
    return row


class SettingsDialog(QDialog):
    test_asked = Signal()

    def __init__(self, worker: Worker, demo: bool = False) -> None:
        super().__init__()
        self.setWindowTitle("Brimful settings")
        self._worker, self.binder = worker, Binder(worker, self)
        self._list = QListWidget()
        self._list.setAccessibleName("Sections")
        self._list.setProperty("role", "bare")
        self._pages = QStackedWidget()
        self._list.currentRowChanged.connect(self._pages.setCurrentIndex)
        self.problem = label(role="error")
        self.binder.problem.connect(self.problem.setText)
        self.integration = IntegrationSwitches(self.binder)
        self.integration.setEnabled(not demo)
        self._general(demo)
        self._alerts()
        self._tables()
        self._advice()
        self._inside()

        side = QFrame()
        side.setProperty("role", "sidebar")
        side.setFixedWidth(160)
        QVBoxLayout(side).addWidget(self._list)
        foot = QHBoxLayout()
        foot.setContentsMargins(18, 6, 18, 12)
        foot.addWidget(self.problem, 1)
        foot.addWidget(button("Edit the file", self._edit_file, "link"))
        foot.addWidget(button("Close", self.close))
        right = QVBoxLayout()
        right.addWidget(self._pages, 1)
        right.addLayout(foot)
        whole = QHBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.setSpacing(0)
        whole.addWidget(side)
        whole.addLayout(right, 1)
        self.resize(820, 640)

    def _page(self, name: str) -> _Page:
        self._list.addItem(name)
        self._pages.addWidget(page := _Page())
        return page

    def _general(self, demo: bool) -> None:
        page, bind = self._page("General"), self.binder
        login = StartAtLogin(bind)
        login.setEnabled(not demo)
        figures = bind.check("Show the fill in the menu bar", "menu_bar_text")
        if sys.platform != "darwin":
            figures.hide()
        page.section(
            "App", _row("Theme", bind.choice("theme", ("system", "light", "dark"))), login, figures
        )
        reading = label(role="caption")
        bind.watch(lambda: reading.setText("Reading " + ", ".join(self._worker.glance.roots[:6])))
        note = "Add any other config folder of a client, such as one in WSL. Mounts are polled."
        page.section("Folders", Roots(bind), reading, note=note)

    def _alerts(self) -> None:
        page, bind = self._page("Alerts"), self.binder
        names = ("notice", "warning", "critical")
        levels = [
            _row(f"{n.capitalize()} from", bind.number(f"levels.{n}", *_PERCENT)) for n in names
        ]
        runway = bind.number("levels.runway_requests", *_REQUESTS)
        page.section("Levels", *levels, _row("Warning also when the runway may be only", runway))
        boxes = [bind.check(text, f"notifications.{key}") for key, text in _NOTIFICATIONS.items()]
        page.section("Notify me", *boxes, _row("", button("Send a test", self.test_asked.emit)))
        kinds = [kind for kind in get_args(settings.ClueKind) if kind not in settings.QUIET_CLUES]
        gap = bind.number("notifications.clue_gap_minutes", " min", 10_000)
        page.section(
            "Notify me of high-severity clues",
            bind.members("notifications.muted_clues", kinds, inverted=True),
            _row("At most one for each session every", gap),
        )

    def _tables(self) -> None:
        page, bind, tokens = self._page("Limits"), self.binder, {"": "Limit in tokens"}
        self.models = Table(
            bind, ("limits", "models"), "Model id", tokens, formats.parse_tokens, "367k"
        )
        projects = Table(
            bind, ("limits", "projects"), "Project folder", tokens, formats.parse_tokens, "367k"
        )
        note = (
            "The context at which the client compacts, which is less than its window. Set one "
            "only where Brimful has it wrong."
        )
        page.section("By model", self.models, note=note)
        page.section("By project", projects, note="These go before those by model.")
        self.prices = Table(bind, ("prices",), "Model id", _RATES, _price, "3.75")
        note = "Dollars per million tokens. A rate that is left empty comes from the bundled table."
        self.limits_in_force = InForceList(self.models, {"Limit": 60, "From": 270}, limit_cells)
        scope = "For a session that starts now. A project or a session can have a limit of its own."
        page.section("In force", self.limits_in_force, note=scope)
        page = self._page("Prices")
        page.section("Your own prices", self.prices, note=note)
        headings = dict.fromkeys(_RATES.values(), 60)
        self.prices_in_force = InForceList(self.prices, headings, partial(price_cells, [*_RATES]))
        scope = "Yours, or else today's list prices. Fast mode and long prompts can cost more."
        page.section("In force", self.prices_in_force, note=scope)
        bind.watch(self._ask_in_force)

    def _ask_in_force(self) -> None:
        live = self._worker.glance.live
        self._worker.ask(
            lambda monitor: in_force.models(monitor.workspace, live),
            self._show_in_force,
            key=self,
            failed=self.problem.setText,
        )

    def _show_in_force(self, models: list[in_force.InForce]) -> None:
        self.limits_in_force.show_models(models)
        self.prices_in_force.show_models(models)

    def _advice(self) -> None:
        number = self.binder.number
        rows = [_row(text, number(f"clues.{key}", *rest)) for text, (key, *rest) in _CLUES.items()]  # type: ignore[arg-type]
        self._page("Clues").section("Thresholds", *rows)
        self._page("Habits").section(
            "Work habits score",
            _row("Green from", number("habits.green", "", 100)),
            _row("Yellow from", number("habits.yellow", "", 100)),
            _row("Alert under", number("habits.alert", "", 100)),
            _row("once there have been", number("habits.alert_edits", " edits", 10_000)),
            note="How tools are used, from 0 to 100. It says nothing of answer quality.",
        )

    def _inside(self) -> None:
        page, bind = self._page("Integration"), self.binder
        note = "Brimful explains each change to a client's files, and asks first."
        page.section("Clients", self.integration, note=note)
        segments = bind.members("statusline.segments", get_args(settings.Segment))
        status_line = page.section(
            "Status line", segments, bind.check("Show the composition bar", "statusline.bar")
        )
        self.integration.status_line_offered.connect(status_line.setVisible)
        page.section(
            "Hooks",
            bind.check("Tell the tray at once when a session changes", "hooks.wake_tray"),
            bind.check("Say in the session when the level rises or habits slip", "hooks.messages"),
            bind.check("Carry your pins and instructions past a compaction", "hooks.handoff"),
        )

    def _edit_file(self) -> None:
        url = QUrl.fromLocalFile(paths.settings_file())
        self._worker.ask(lambda _: settings.create(), lambda _: QDesktopServices.openUrl(url))

    def present(self, section: str = "", model: str | None = None) -> None:
        """`section` can name the model to set, as in "limits/glm-5". `model` stands in if not."""
        section, names_model, named = section.partition("/")
        model = named if names_model else model
        names = [self._list.item(row).text().lower() for row in range(self._list.count())]
        self._list.setCurrentRow(
            names.index(section) if section in names else max(0, self._list.currentRow())
        )
        self.problem.setText(self._worker.glance.settings_problem or "")
        self.integration.refresh()
        self._ask_in_force()
        self.show()
        self._list.doItemsLayout()  # its rows were measured before the style applied
        self.raise_()
        self.activateWindow()
        if table := {"limits": self.models, "prices": self.prices}.get(section):
            table.start(model or "")
