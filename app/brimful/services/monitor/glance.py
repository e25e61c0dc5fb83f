"""The snapshot that the worker hands to the interface."""

from msgspec import Struct

from brimful.model.now import LiveRow
from brimful.model.status import Status
from brimful.services.monitor.usage import PlanView
from brimful.settings import Settings


class Glance(Struct, frozen=True):
    """Everything that the tray shows."""

    rows: tuple[LiveRow, ...] = ()  # the live sessions, most urgent first
    needs: tuple[tuple[str, str], ...] = ()  # the session and the alert's key of each need
    shown: Status | None = None  # the active session, or else the last one, which is not live
    pinned: str | None = None
    indexed: float | None = None  # the share of history read so far; None once it is whole
    revision: int = 0  # rises whenever history has changed
    today: float | None = None  # dollars at list prices
    plans: tuple[PlanView, ...] = ()
    problem: str | None = None
    settings_problem: str | None = None
    stale: bool = False  # the figures may be out of date
    settings: Settings = Settings()
    roots: tuple[str, ...] = ()

    @property
    def live(self) -> tuple[Status, ...]:
        return tuple(row.status for row in self.rows)

    def is_needed(self, row: LiveRow) -> bool:
        """Whether this session needs the user."""
        return any(session_id == row.session_id for session_id, _ in self.needs)

    def row(self, session_id: str | None) -> LiveRow | None:
        return next((row for row in self.rows if row.session_id == session_id), None)
