"""How close a thread is to its limit: the snapshot behind the pie."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from brimful import formats
from brimful.analysis import habits
from brimful.analysis.figure import Basis, Figure
from brimful.analysis.habits import Score
from brimful.analysis.limit import Limit
from brimful.analysis.models import display_name
from brimful.analysis.projects import repository
from brimful.analysis.runway import SAMPLE, Burn, Runway, burn, runway
from brimful.analysis.thread import Thread
from brimful.claude.records import seconds
from brimful.redact import shown
from brimful.settings import Levels, Settings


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


class LastCompaction(Struct, frozen=True):
    time: float | None
    auto: bool
    before: int | None
    after: int | None


class Status(Struct, frozen=True):
    session_id: str
    agent: str
    path: str
    title: str | None
    project: str | None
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
    runway: Runway | None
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

    @property
    def name(self) -> str:
        return self.title or self.project_name or self.session_id[:8]

    @property
    def project_name(self) -> str:
        return formats.basename(repository(self.project or ""))

    @property
    def model_name(self) -> str:
        return display_name(self.model)

    @property
    def headline(self) -> str:
        """ "312k of 367k · 85% to auto-compact" """
        if self.context.tokens is None:
            return "No token count yet"
        if self.fill is None:
            return f"{self.context} tokens · limit unknown"
        goal = "to auto-compact" if self.auto_compact else "of the window (auto-compact is off)"
        return f"{self.context} of {self.limit} · {formats.percent(self.fill)} {goal}"

    @property
    def runway_text(self) -> str | None:
        """ "about 41 requests (20-82), 14 min" """
        if (left := self.runway) is None:
            return None
        if not left.requests:
            return "compacts before the next request" if self.auto_compact else "no room left"
        text = f"about {formats.count(left.requests, 'request')} ({left.low:,}–{left.high:,})"
        return f"{text}, {formats.duration(left.minutes * 60)}" if left.minutes else text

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


def status_of(
    thread: Thread,
    limit: Limit,
    settings: Settings,
    *,
    session_id: str,
    path: str,
    presence: Presence,
    skipped: int,
) -> Status:
    context, last, recent = thread.context(), thread.last, thread.recent(SAMPLE + 1)
    fill = left = None
    if context.tokens is not None and limit.limit.tokens:
        fill = context.tokens / limit.limit.tokens
        left = runway(recent, limit.limit.tokens - context.tokens)
    ttl = None if thread.cache_hour is None else 3600 if thread.cache_hour else 300
    compaction = None
    if thread.compactions:
        latest = thread.compactions[-1]
        before = latest.before or latest.pre_tokens
        compaction = LastCompaction(
            latest.time, latest.auto, before, latest.after or context.tokens
        )
    work, sent = thread.habits, (seconds(thread.sent_at) or last.time) if last else None
    return Status(
        session_id=session_id,
        agent=thread.agent,
        path=path,
        title=shown(presence.name) or thread.title,
        project=thread.cwd,
        branch=thread.branch,
        model=thread.model,
        client_version=thread.version,
        live=presence.live,
        live_basis=presence.basis,
        activity=presence.activity,
        headless=presence.headless,
        last_request_tokens=recent[0].context if recent else None,
        context=context,
        limit=limit.limit,
        model_window=limit.model_window,
        auto_compact=limit.auto_compact,
        fill=fill,
        level=level_of(fill, left.low if left else None, settings.levels),
        runway=left,
        burn=burn(recent),
        habits=habits.score(work.edits, work.lost, fill, settings.habits)
        if work.recent or work.edits
        else None,
        requests=thread.count,
        cycle=len(thread.compactions),
        last_compaction=compaction,
        cache_expires=sent + ttl if sent and ttl else None,
        cache_seconds=ttl,
        updated=seconds(thread.updated),
        typed_at=seconds(thread.typed_at),
        active_skills=tuple(sorted(thread.skills.used)),
        inactive_skills=tuple(sorted(thread.skills.listed - thread.skills.used)),
        skipped_lines=skipped,
    )


def choose_active(live: Sequence[Status], current: str | None = None) -> Status | None:
    """The session that the user last typed into, unless another is at a higher, urgent level.

    Of several at that level the `current` one stays, so that busy sessions do not take turns.
    """
    typed = max(live, key=lambda s: (not s.headless, s.typed_at or 0), default=None)
    if typed is None:
        return None
    worst = max(live, key=lambda s: (s.level.rank, s.session_id == current, s.fill or 0))
    return worst if worst.level.rank > max(typed.level.rank, Level.NOTICE.rank) else typed
