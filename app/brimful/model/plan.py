"""How much of a subscription's allowances has been used."""

from msgspec import Struct

from brimful import formats

FIVE_HOURS = 5 * 60
WEEK = 7 * 24 * 60
_LAST_TIME = 4e9  # a later one overflows date libraries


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


class Allowance(Struct, frozen=True, kw_only=True):
    """One window's readings since it was last reset."""

    window: PlanWindow  # as last read
    read_at: float
    rises: tuple[tuple[float, float], ...]  # the time and the share used, each time that it rose


class PlanOutlook(Struct, frozen=True, kw_only=True):
    """Where one allowance of one root stands, and where it is heading."""

    root: str
    name: str  # "5-hour plan", and whose it is if there are several
    window: PlanWindow
    read_at: float
    runs_out: float | None  # None unless the recent pace uses it up before its reset

    @property
    def began(self) -> float:
        return (self.window.resets_at or self.read_at) - self.window.minutes * 60

    def forecast(self, now: float) -> str | None:
        """Such as "full at about 16:10, resets 17:30"."""
        parts = {"full at about": self.runs_out, "resets": self.window.resets_at}
        return ", ".join(f"{w} {_clock(at, now)}" for w, at in parts.items() if at) or None

    def age(self, now: float) -> str:
        return f"read {formats.ago(now - self.read_at)}"


def _clock(moment: float, now: float) -> str:
    return formats.moment(
        min(moment, _LAST_TIME), "%H:%M" if moment - now < 20 * 3600 else "%a %H:%M"
    )
