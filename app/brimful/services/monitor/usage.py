"""Today's spend and the plans' allowances, for the foot of the panel and for the plan's warning."""

import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from msgspec import Struct

from brimful import formats
from brimful.analysis.meter import plan
from brimful.model.alert import Alert
from brimful.model.plan import Allowance, PlanOutlook, PlanReading
from brimful.services.monitor.live import LiveSessions
from brimful.services.plans import note_reading
from brimful.services.workspace import Workspace
from brimful.store import feed, spenders, totals

_NAMED = 3
_PATIENCE = 30  # seconds


class PlanView(Struct, frozen=True, kw_only=True):
    outlook: PlanOutlook
    # The sessions that cost most in the window, each with its share of this root's cost there.
    users: tuple[tuple[str, float], ...] = ()

    @property
    def users_text(self) -> str:
        return ", ".join(f"{name} ({share:.0%})" for name, share in self.users)

    def text(self, now: float) -> str:
        """Such as "5-hour plan 62%, full at about 16:10, resets 17:30"."""
        outlook = self.outlook
        used = (
            f"{outlook.name[:1].upper()}{outlook.name[1:]} {formats.percent(outlook.window.used)}"
        )
        return ", ".join(filter(None, (used, outlook.forecast(now))))


def _key(outlook: PlanOutlook) -> tuple[str, str]:
    return outlook.root, outlook.window.name


class UsageWatch:
    def __init__(self, workspace: Workspace, live: LiveSessions) -> None:
        self._workspace, self._live = workspace, live
        self._allowances: dict[Path, list[Allowance]] = {}
        self._passed_on: dict[str, tuple[PlanReading, ...]] = {}
        self._users: dict[tuple[str, str], tuple[tuple[str, float], ...]] = {}
        self._summed: object = None
        self._changed_at = 0.0  # when an allowance last appeared
        self.today: float | None = None  # dollars at list prices
        self.plans: tuple[PlanView, ...] = ()

    def read(self) -> None:
        """Take in the readings of the status line, and those of live sessions' transcripts."""
        sessions = self._live.sessions
        readings = {id: session.plan_readings for id, session in sessions.items()}
        for id, found in readings.items():
            if found != self._passed_on.get(id) and (root := sessions[id].place.root):
                for reading in sorted(found, key=lambda reading: reading.time):
                    note_reading(root, reading)
        self._passed_on = readings
        self._allowances = {root: feed.read_plan(root) for root in self._workspace.roots}
        self._forecast()

    def _forecast(self) -> None:
        now = time.time()
        current = [
            (root, allowance)
            for root, found in self._allowances.items()
            for allowance in found
            if plan.is_current(allowance, now)
        ]
        owners = self._owners({root for root, _ in current})
        outlooks = [
            PlanOutlook(
                root=str(root),
                name=f"{owners[root]} {allowance.window.name} plan".strip(),
                window=allowance.window,
                read_at=allowance.read_at,
                runs_out=plan.runs_out(allowance, now),
            )
            for root, allowance in current
        ]
        if set(map(_key, outlooks)) - {_key(view.outlook) for view in self.plans}:
            self._changed_at = time.monotonic()
        self.plans = tuple(
            PlanView(outlook=each, users=self._users.get(_key(each), ())) for each in outlooks
        )

    def _owners(self, roots: set[Path]) -> dict[Path, str]:
        """What tells each root's plan from the others: nothing, its client, or its folder."""
        products = {root: self._workspace.client_of(root).words.product for root in roots}
        if len(roots) == 1:
            return dict.fromkeys(roots, "")
        distinct = len(set(products.values())) == len(roots)
        return products if distinct else {root: root.name for root in roots}

    def alerts(self, now: float) -> list[Alert]:
        if not self._workspace.settings.notifications.plan:
            return []
        # A new window's warning waits a little for the names of the sessions that use it.
        patient = time.monotonic() < self._changed_at + _PATIENCE
        ready = [v for v in self.plans if not patient or _key(v.outlook) in self._users]
        found = (plan.plan_alert(view.outlook, view.users_text, now) for view in ready)
        return [alert for alert in found if alert]

    def is_behind(self, revision: int) -> bool:
        return self._summed != self._question(revision)

    def _question(self, revision: int) -> object:
        windows = [(view.outlook.root, view.outlook.began // totals.SLOT) for view in self.plans]
        return revision, date.today(), windows, self._workspace.prices.fingerprint

    def sum_up(self, revision: int) -> Iterator[None]:
        """Ask the ledger, a slice at a time. Raises StoreError."""
        from brimful.services.history.history import Filter, History

        question, today = self._question(revision), date.today()
        ledger, dates = self._workspace.ledger, Filter(since=today, until=today)
        totals.sum_up(ledger, self._workspace.prices)
        active = {row.session for row in totals.spend(ledger, *dates.span())}
        yield None
        self.today = History(self._workspace, dates, only=active).cost().usd
        users = {}
        for outlook in (view.outlook for view in self.plans):
            yield None
            users[_key(outlook)] = self._users_of(outlook)
        self._users, self._summed = users, question
        self._forecast()

    def _users_of(self, outlook: PlanOutlook) -> tuple[tuple[str, float], ...]:
        from brimful.services.session.naming import project_name

        spent = spenders.since(self._workspace.ledger, outlook.root, outlook.began)
        whole, live = (
            sum(row.usd for row in spent),
            {r.session_id: r.status for r in self._live.rows},
        )

        def label(row: spenders.Spent) -> str:
            if row.session in live:
                return live[row.session].label
            project = row.folder and project_name(
                self._workspace, row.session, row.folder, row.branch
            )
            return formats.label(project, row.title, row.session)

        return tuple((label(row), row.usd / whole) for row in spent[:_NAMED])
