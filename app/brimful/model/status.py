"""How close a thread is to its limit: the snapshot behind the pie."""

from enum import StrEnum

from msgspec import Struct

from brimful import formats
from brimful.model.attention import Wait
from brimful.model.catalog import display_name
from brimful.model.cost import Tariff
from brimful.model.figure import Basis, Figure
from brimful.model.habits import Score
from brimful.model.limit import Origin
from brimful.settings import Levels


class Level(StrEnum):
    UNKNOWN = "unknown"
    OK = "ok"
    NOTICE = "notice"
    WARNING = "warning"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Level).index(self)


class Presence(Struct, frozen=True):
    """Whether a client is running the session."""

    live: bool = False
    basis: Basis = Basis.OBSERVED
    activity: str | None = None  # busy, idle or waiting
    name: str | None = None
    headless: bool = False  # run by a script, so its prompts are not the user typing
    since: float | None = None  # when the activity began
    waiting_for: Wait | None = None


class LastCompaction(Struct, frozen=True):
    time: float | None
    auto: bool
    before: int | None
    after: int | None


class Burn(Struct, frozen=True):
    """Tokens per request."""

    mean: int
    typical: int
    variable: bool
    basis: Basis = Basis.OBSERVED


class Runway(Struct, frozen=True):
    requests: int
    low: int
    high: int
    minutes: float | None
    minutes_low: float | None
    minutes_high: float | None
    basis: Basis = Basis.INFERRED


class Status(Struct, frozen=True):
    session_id: str
    client: str
    agent: str
    path: str
    title: str | None
    project: str | None
    project_name: str
    branch: str | None
    model: str | None
    client_version: str | None
    live: bool
    live_basis: Basis
    activity: str | None
    headless: bool
    last_request_tokens: int | None
    context: Figure
    limit: Figure
    model_window: Figure
    auto_compact: bool
    fill: float | None
    level: Level
    advice: str | None  # what to do now, in the same words everywhere; None once it has ended
    runway: Runway | None  # also of a session that has ended, for scripts; people see `forecast`
    burn: Burn | None
    habits: Score | None
    requests: int
    cycle: int
    last_compaction: LastCompaction | None
    cache_expires: float | None
    cache_seconds: int | None
    updated: float | None
    typed_at: float | None
    active_skills: tuple[str, ...]
    inactive_skills: tuple[str, ...]
    skipped_lines: int
    limit_origin: Origin = Origin.DEFAULT
    tariff: Tariff | None = None  # for the next request
    request_usd: float | None = None  # estimated for the next request, with the cache warm

    @property
    def name(self) -> str:
        return self.title or self.project_name or formats.short_id(self.session_id)

    @property
    def label(self) -> str:
        """ "shop · Cart work" """
        return formats.label(self.project_name, self.title, self.session_id)

    @property
    def model_name(self) -> str:
        return display_name(self.model)

    @property
    def fill_text(self) -> str:
        """ "85% full" """
        return "fill unknown" if self.fill is None else f"{formats.percent(self.fill)} full"

    @property
    def headline(self) -> str:
        """ "312k of 367k · 85% full" """
        if self.context.tokens is None:
            return "No token count yet"
        if self.fill is None:
            return f"{self.context} tokens · limit unknown"
        text = f"{self.context} of {self.limit} · {self.fill_text}"
        return text if self.auto_compact else f"{text} (auto-compact is off)"

    @property
    def forecast(self) -> Runway | None:
        """The runway to show. A session that has ended is going nowhere, so it has none."""
        return self.runway if self.live else None

    @property
    def runway_text(self) -> str | None:
        """ "about 41 requests (20-82), 14 min" """
        if (left := self.forecast) is None:
            return None
        if not left.requests:
            return "compacts before the next request" if self.auto_compact else "no room left"
        text = f"about {formats.count(left.requests, 'request')} ({left.low:,}–{left.high:,})"
        return f"{text}, {formats.duration(left.minutes * 60)}" if left.minutes else text

    @property
    def request_cost_text(self) -> str | None:
        """ "$0.21 a request" """
        return (
            None if self.request_usd is None else f"{formats.dollars(self.request_usd)} a request"
        )

    def cache_left(self, now: float) -> float | None:
        """Seconds until the prompt cache expires: 0 once it has, None where none is in use."""
        return None if self.cache_expires is None else max(0, self.cache_expires - now)


def level_of(fill: float | None, low: int | None, levels: Levels) -> Level:
    if fill is None:
        return Level.UNKNOWN
    percent = fill * 100 + 1e-9
    if percent >= levels.critical:
        return Level.CRITICAL
    if percent >= levels.warning or (low is not None and low <= levels.runway_requests):
        return Level.WARNING
    return Level.NOTICE if percent >= levels.notice else Level.OK
