"""How much of a subscription's allowances has been used."""

from msgspec import Struct

FIVE_HOURS = 5 * 60
WEEK = 7 * 24 * 60


class PlanWindow(Struct, frozen=True, kw_only=True):
    """One allowance. Its length gives it its name."""

    minutes: int
    used: float  # from 0 to 1
    resets_at: float | None = None
    label: str = ""  # where a plan has several allowances of one length

    @property
    def name(self) -> str:
        """Such as "5-hour" or "weekly"."""
        if self.minutes == WEEK:
            length = "weekly"
        elif self.minutes >= 2 * 24 * 60:
            length = f"{self.minutes / (24 * 60):.0f}-day"
        else:
            length = f"{self.minutes / 60:.3g}-hour"
        return f"{self.label} {length}".strip()


class PlanReading(Struct, frozen=True, kw_only=True):
    """What the provider said with one response."""

    time: float
    windows: tuple[PlanWindow, ...]
