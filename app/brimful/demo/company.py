"""The demo's other live sessions, and its plan: one asks, one finishes and one has failed."""

import time
from collections.abc import Callable
from pathlib import Path

from brimful.demo.writer import Writer
from brimful.model.plan import FIVE_HOURS, WEEK, PlanReading, PlanWindow
from brimful.services.plans import note_reading

# Writes a session of a project, with a title and so many steps, that began so many seconds ago.
Begin = Callable[[str, str, int, float], tuple[Writer, int]]


class Company:
    def __init__(self, root: Path, begin: Begin) -> None:
        self._root, self._began = root, time.time()
        failed, _ = begin("infra", "Nightly backups", 22, 3_000)
        error = "API Error: 529 Overloaded"
        failed.reply(0, 0, error, message={"model": "<synthetic>"}, isApiErrorMessage=True)
        failed.register(slot=1, status="idle")
        self._asking = begin("api", "Rate limits", 25, 1_900)
        self._asking[0].register(slot=2)
        self._finishing = begin("docs", "Release notes", 40, 2_400)
        self._finishing[0].register(slot=3)
        for minutes, used in (60, 0.3), (30, 0.45), (0, 0.62):
            self._read_plan(self._began - minutes * 60, used)
        self._events = [(0.45, self._ask), (0.65, self._finish)]

    def _read_plan(self, moment: float, used: float) -> None:
        windows = (
            PlanWindow(minutes=FIVE_HOURS, used=used, resets_at=self._began + 2.5 * 3600),
            PlanWindow(minutes=WEEK, used=0.34, resets_at=self._began + 3 * 86_400),
        )
        note_reading(self._root, PlanReading(time=moment, windows=windows))

    def keep_up(self, fill: float) -> None:
        """Play what is due once the main session is this full."""
        while self._events and self._events[0][0] <= fill:
            self._events.pop(0)[1]()

    def _ask(self) -> None:
        writer, context = self._asking
        writer.clock = None
        writer.reply(context, 80, [Writer.call("Bash", command="npm run migrate")])
        now = time.time() * 1000
        writer.register(
            slot=2, status="waiting", waitingFor="permission prompt", statusUpdatedAt=now
        )

    def _finish(self) -> None:
        writer, context = self._finishing
        writer.clock = None
        writer.reply(context, 120, "The release notes are ready for you to read.")
        writer.register(slot=3, status="idle")
