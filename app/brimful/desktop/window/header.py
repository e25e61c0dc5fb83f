"""The meter above the tabs: how close the thread is to its limit, and what to do about it."""

import time
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from brimful import formats, palette
from brimful.desktop import pie
from brimful.desktop.dialogs.compact import CompactDialog
from brimful.desktop.dialogs.pin import PinDialog
from brimful.desktop.window import words
from brimful.desktop.window.composition import Bar, Legend
from brimful.desktop.window.flow import Flow
from brimful.desktop.window.links import Links, Selection
from brimful.desktop.window.sidebar import presence
from brimful.desktop.window.widgets import Button, Label, column, fill, row, tip
from brimful.model.cost import LIST_PRICES
from brimful.model.figure import Basis
from brimful.model.item import Category
from brimful.model.report import Report
from brimful.model.status import Level, Status
from brimful.services.monitor.glance import Glance
from brimful.services.session import handoff

Fact = tuple[str, str] | None  # its text, and how it is known
_FACTS = ("Runway", "Burn", "Cost", "Each request", "Cache", "Plan", "Skipped")
_LEVELS = {Level.UNKNOWN: "", Level.OK: "OK"}


class _Pie(QWidget):
    look = pie.Look()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            pie.paint(painter, QRectF(self.rect()), self.look, marks=False)


class _Pill(Label):
    level = Level.UNKNOWN

    def sizeHint(self) -> QSize:
        return self.fontMetrics().size(0, self.text()) + QSize(18, 6)

    def paintEvent(self, event: QPaintEvent) -> None:
        tint = QColor(palette.LEVEL[self.level])
        tint.setAlpha(70)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.save()
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint)
            painter.drawRoundedRect(self.rect(), self.height() / 2, self.height() / 2)
            painter.restore()
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.text())


def _runway(status: Status) -> Fact:
    if not (status.forecast and status.runway_text):
        return None
    return status.runway_text, (
        f"{status.forecast.basis}: projected from recent growth. The range in brackets usually "
        "holds the truth, and the minutes are those of work, without breaks."
    )


def _burn(status: Status) -> Fact:
    if (burn := status.burn) is None:
        return None
    text = f"{formats.tokens(burn.mean)} a request, typically {formats.tokens(burn.typical)}"
    return words.joined(text, "variable" if burn.variable else None), (
        f"{burn.basis}: the mean growth of recent requests, and their trimmed median. "
        "The session is variable when the mean is over twice that."
    )


def _request_cost(status: Status) -> Fact:
    if status.request_usd is None:
        return None
    return formats.dollars(status.request_usd), (
        "estimated: this context with the cache warm, and the growth and output of recent "
        f"requests. {LIST_PRICES}"
    )


def _cache(status: Status) -> Fact:
    if not status.live or (left := status.cache_left(time.time())) is None:
        return None
    lasts = formats.duration(status.cache_seconds)
    clock = f"{int(left // 60)}:{int(left % 60):02}" if left < 300 else formats.duration(left)
    return f"warm for {clock}" if left else "expired", (
        f"inferred: the last request's usage shows a cache of {lasts}."
        " After that, the next request pays to write the whole context again."
    )


def _plan(glance: Glance, status: Status) -> Fact:
    """The allowances of a live session's own root."""
    row, now = glance.row(status.session_id), time.time()
    if not (views := [view for view in glance.plans if row and view.outlook.root == row.root]):
        return None
    windows = (view.outlook.window for view in views)
    text = words.joined(*(f"{each.name} {formats.percent(each.used)}" for each in windows))
    return text, words.lines(*(f"{view.text(now)} ({view.outlook.age(now)})" for view in views))


class Header(QWidget):
    def __init__(self, links: Links) -> None:
        super().__init__()
        self._links = links
        self._report: Report | None = None
        self._moment: int | None = None
        self.pie, self.level = _Pie(accessibleName="Fill"), _Pill()
        self.pie.setFixedSize(52, 52)
        self.title, self.about = Label(role="heading"), Label(role="muted")
        self.headline = Label(role="title")
        self.back = Button("‹ Session", lambda: links.agent_asked.emit(""), "link", "Alt+Left")
        self.back.setShortcut("Alt+Left")
        self.limit = Button("", self._set_limit, "link")
        self.go_to = Button("Go to", self._go_to)
        self.compact = Button("Copy /compact", self._copy_compact, "primary")
        self.compact.setShortcut("Ctrl+Shift+C")
        tip(self.compact, "Choose what a compaction should keep, and copy it (Ctrl+Shift+C)")
        self.handoff = Button("Handoff", role="menu", hover="A note that starts a fresh session")
        menu = QMenu(self)
        menu.addAction("Copy the note", self._copy_note)
        menu.addAction("Save the note…", self._save_note)
        menu.addAction("Pins…", self._show_pins)
        self.handoff.setMenu(menu)

        facts, flow = QWidget(), Flow(18, 3)
        fill(facts, flow)
        self.facts = {name: Label() for name in _FACTS}
        self._holders = {name: QWidget() for name in _FACTS}
        for name, holder in self._holders.items():
            fill(holder, row(Label(name, "muted"), self.facts[name], gap=6))
            flow.addWidget(holder)
        self.bar, self.legend = Bar(), Legend()
        self.bar.clicked.connect(self._show_category)
        self.legend.clicked.connect(self._show_category)
        self.then = Label(role="heading")
        self.now = Button("Back to now", lambda: links.moment_asked.emit(None), "link", "Esc")

        names = row(self.back, self.title, None)
        figures = row(self.headline, self.level, None, gap=10)
        figures.setAlignment(self.level, Qt.AlignmentFlag.AlignVCenter)
        # The buttons stand beside the names alone, which leaves the headline the whole width.
        named = row(
            column(names, self.about, gap=2), row(self.go_to, self.compact, self.handoff, gap=6)
        )
        named.setStretch(0, 1)
        top = row(self.pie, column(named, figures, gap=2), gap=12)
        top.setStretch(1, 1)
        self._gauge = row(self.then, self.now, self.bar, self.limit, gap=6)
        self._gauge.setStretchFactor(self.bar, 1)
        fill(
            self, column(top, facts, column(self._gauge, self.legend, gap=3), gap=8), 16, 12, 16, 2
        )
        self._clock = QTimer(self, interval=1_000)
        self._clock.timeout.connect(self.show_facts)

    def show_report(self, report: Report | None, moment: int | None = None) -> None:
        self._report, self._moment = report, moment
        if report is None:
            return
        status = report.status
        self.back.setVisible(bool(status.agent))
        self.title.say(status.label, words.lines(status.label, status.session_id))
        about = words.joined(
            "subagent" if status.agent else None,
            status.branch,
            report.words.product,
            status.model and status.model_name,
            presence(status),
        )
        client = status.client_version and f"{report.words.product} {status.client_version}"
        running = f"{presence(status).capitalize()} ({status.live_basis})"
        self.about.say(about, words.lines(status.project, about, client, running))
        named = {
            "Context": status.context,
            "Limit": status.limit,
            "Model window": status.model_window,
        }
        sources = "\n".join(f"{name} {each}, {each.explanation}" for name, each in named.items())
        self.headline.say(status.headline, f"{status.headline}\n{sources}")
        tip(self.pie, f"{status.headline}\n{sources}")
        self.level.level = status.level if status.live else Level.UNKNOWN
        level = _LEVELS.get(status.level, status.level.capitalize())
        self.level.say(level if status.live else "Ended")
        self.compact.setVisible(status.live)
        self.handoff.setEnabled(not report.present_only)
        if status.live:
            self.go_to.say("Go to", "Bring its terminal to the front (Ctrl+G)")
        else:
            self.go_to.say("Resume…", "Its folder, and the command that resumes it (Ctrl+G)")
        self.go_to.setShortcut("Ctrl+G")  # a new text clears it
        self.limit.say(
            f"Limit {status.limit}, {status.limit.basis}"
            if status.limit.tokens
            else "Set the limit…",
            f"{status.limit.explanation}\n"
            + (
                "If that is wrong, click to set it."
                if status.limit.tokens
                else "Run /context in the session, or click to set it."
            ),
        )
        shares = report.composition if moment is None else report.composition_at(moment)
        self.bar.show_shares(shares, status.limit.tokens)
        self.legend.show_shares(shares)
        self.now.setVisible(moment is not None)
        if moment is None:
            self.then.say(None)
        else:
            step = report.steps[moment]
            self.then.say(
                f"At request {moment + 1:,}: {formats.tokens(step.context)}",
                words.lines(formats.moment(step.time), words.BASIS[Basis.OBSERVED]),
            )
        self.show_facts()

    def _go_to(self) -> None:
        if self._report:
            self._links.go_to_asked.emit(self._report.status.session_id)

    def show_facts(self) -> None:
        """These also change with the clock and the glance, between reports."""
        if self._report is None:
            return
        faded = self._links.worker.glance.stale or not self._report.status.live
        self.pie.look = pie.Look.of(self._report.status, faded)
        self.pie.update()
        status, cost = self._report.status, self._report.cost
        skipped = status.skipped_lines
        priced = f"The API's token counts at the prices of {cost.prices_dated}, with subagents."
        facts = (
            _runway(status),
            _burn(status),
            ("being read…", "The cost takes the whole session.")
            if self._report.present_only
            else (words.price(cost), words.lines(priced, LIST_PRICES, words.unpriced(cost))),
            _request_cost(status),
            _cache(status),
            _plan(self._links.worker.glance, status),
            (formats.count(skipped, "unreadable line"), "The figures leave them out.")
            if skipped
            else None,
        )
        for name, fact in zip(_FACTS, facts, strict=True):
            self._holders[name].setVisible(fact is not None)
            if fact:
                self.facts[name].say(*fact)

    def _set_limit(self) -> None:
        if self._report:
            self._links.settings_asked.emit(f"limits/{self._report.status.model or ''}")

    def _show_category(self, category: Category) -> None:
        self._links.evidence_asked.emit(Selection(category=category, request=self._moment))

    def _copy_compact(self) -> None:
        if report := self._report:
            # Pins and the user's words belong to the session, also while a subagent is shown.
            own = None if report.status.agent or report.present_only else report
            CompactDialog(self._links.worker, report.status.session_id, self, own).open()

    def _show_pins(self) -> None:
        if self._report:
            PinDialog(self._links.worker, self._report.status.session_id, parent=self).open()

    def _copy_note(self) -> None:
        if self._report:
            self.handoff.copy(handoff.note(self._report))
            self._carry_past_clear(self._report)

    def _carry_past_clear(self, report: Report) -> None:
        self._links.worker.ask(lambda _: handoff.ask(report))

    def _save_note(self) -> None:
        if self._report is None:
            return
        report, note = self._report, handoff.note(self._report)
        start = str(Path.home() / "handoff.md")
        path, _ = QFileDialog.getSaveFileName(self, "Save the handoff", start, "Markdown (*.md)")
        if path:
            self._carry_past_clear(report)
            self._links.worker.ask(
                lambda _: handoff.save(Path(path), note),
                lambda _: self.handoff.confirm("Saved"),
                failed=self._links.failed.emit,
            )

    def showEvent(self, event: QShowEvent) -> None:
        self._clock.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._clock.stop()
