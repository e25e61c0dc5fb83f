"""The snapshot that the worker hands to the interface."""

from msgspec import Struct

from brimful.model.status import Status
from brimful.settings import Settings
from brimful.store.feed import PlanUsage


class Glance(Struct, frozen=True):
    """Everything that the tray shows."""

    live: tuple[Status, ...] = ()
    shown: Status | None = None  # the active session, or else the last one, which is not live
    pinned: str | None = None
    indexed: float | None = None  # the share of history read so far; None once it is whole
    revision: int = 0  # rises whenever history has changed
    plan: PlanUsage | None = None
    problem: str | None = None
    settings_problem: str | None = None
    stale: bool = False  # the figures may be out of date
    settings: Settings = Settings()
    roots: tuple[str, ...] = ()
