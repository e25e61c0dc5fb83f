"""Which notifications a live session calls for, and when a warning is due again."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from brimful.analysis.cost.prices import Prices
from brimful.formats import dollars, duration, tokens
from brimful.model.alert import CLUE, Alert, Mark
from brimful.model.report import CompactionView, Report
from brimful.model.request import Request
from brimful.model.status import Level, Status
from brimful.model.words import Words
from brimful.settings import QUIET_CLUES, Levels, Settings

_NEWS = 10 * 60  # anything older is history
_FALL = 0.05  # of the limit: a smaller fall is noise, and would make a warning flap
_HIGHER = 1.25  # a limit this much higher than the one warned of deserves its own warning


def mark_of(status: Status) -> Mark:
    return Mark(status.limit.tokens or 0, status.fill or 0)


def is_rearmed(
    level: Level, mark: Mark, status: Status, recent: Sequence[Request], levels: Levels
) -> bool:
    """Whether the fill has fallen since the warning at `mark`. `recent` is latest first."""
    if (status.limit.tokens or 0) > mark.limit * _HIGHER:
        return True
    # A short runway can bring a warning before the fill reaches its level.
    floor = min(mark.fill, getattr(levels, level) / 100) - _FALL
    if status.fill is not None and status.fill < floor and status.level.rank < level.rank:
        return True
    # The session may have fallen and risen again while nobody was looking.
    since = takewhile(lambda request: (request.time or 0) > mark.as_of, recent)
    return any(request.total < floor * mark.limit for request in since)


def level_alert(status: Status, settings: Settings) -> Alert | None:
    wanted = settings.notifications
    if status.level is Level.CRITICAL and wanted.critical:
        level = Level.CRITICAL
    elif status.level.rank >= Level.WARNING.rank and wanted.warning:
        level = Level.WARNING
    else:
        return None
    left = f": {status.runway_text}" if status.runway_text else ""
    return Alert(
        session_id=status.session_id,
        key=f"{level}:{status.cycle}",
        title=f"{status.fill_text}: {status.label}",  # some systems cut a long title
        body=f"{status.context} of {status.limit}{left}. {status.advice}",
        urgent=level is Level.CRITICAL,
        mark=mark_of(status),
        covers=(f"{Level.WARNING}:{status.cycle}",),
    )


def habits_alert(status: Status, settings: Settings, words: Words) -> Alert | None:
    if not (status.habits and status.habits.alert and settings.notifications.habits):
        return None
    signals = status.habits.signals
    worst = ", ".join(sorted(signals, key=signals.__getitem__, reverse=True)[:2]).lower()
    title = f"{status.label}: work habits fell to {status.habits.score}"
    body = f"Behind it: {worst}. Ask {words.assistant} to stop and read before it edits again."
    return Alert(session_id=status.session_id, key=f"habits:{status.cycle}", title=title, body=body)


def meter_alerts(status: Status, settings: Settings, words: Words) -> Iterator[Alert]:
    """Those that need no evidence."""
    yield from filter(None, (level_alert(status, settings), habits_alert(status, settings, words)))
    if (
        status.limit.tokens is None
        and status.context.tokens
        and settings.notifications.unknown_limit
    ):
        yield Alert(
            session_id=status.session_id,
            key=f"unknown_limit:{status.model}",
            title=f"The limit of {status.model_name} is not known",
            body=f"Brimful counts tokens in {status.label} but cannot warn. "
            f"Run {words.context} there, or set a limit in Brimful's settings.",
            shared=True,
        )


def cache_alert(
    status: Status,
    last: Request | None,
    prices: Prices,
    settings: Settings,
    words: Words,
    now: float,
) -> Alert | None:
    """Shortly before an idle session's cache expires, where writing it again would be costly."""
    left, lasts = status.cache_left(now), status.cache_seconds or 0
    soon = left and left <= (5 * 60 if lasts > 300 else 60)
    if not (soon and last and settings.notifications.cache_expiry) or status.activity == "busy":
        return None
    usd = prices.rewriting_usd(last, last.total, hour=lasts > 300)
    if usd is None or usd < settings.clues.cache_miss_usd:
        return None
    return Alert(
        session_id=status.session_id,
        key=f"cache:{last.key}",
        title=f"{status.label}: the cache expires in {duration(left)}",
        body=f"After that, the next prompt writes {tokens(last.total)} tokens again, about "
        f"{dollars(usd)} at list prices. Reply now, or {words.compact} before a longer break.",
    )


def is_news(compaction: CompactionView, now: float) -> bool:
    return compaction.trigger == "auto" and now - (compaction.time or 0) < _NEWS


def evidence_alerts(report: Report, settings: Settings, now: float) -> Iterator[Alert]:
    status, wanted = report.status, settings.notifications
    last = report.compactions[-1] if report.compactions else None
    if last and wanted.compaction and is_news(last, now):
        largest = [report.items[index] for index in last.dropped[:3]]
        body = f"It was at {tokens(last.before)}."
        if last.lost is not None:
            from brimful.analysis.handoff.text import verdict  # hooks import this module

            body = f"{verdict(last.lost)} {body}"
        if largest:
            named = ", ".join(f"{item.label} ({item.size})" for item in largest)
            dropped = tokens(last.dropped_tokens, True)
            body += f" A summary replaced {dropped} tokens, most of all {named}."
        yield Alert(
            session_id=status.session_id,
            key=f"compaction:{last.time}",
            title=f"{status.label} was auto-compacted",
            body=body,
            until=(last.time or 0) + _NEWS,
        )
    for clue in report.clues:
        muted = clue.dismissed or clue.kind in (*QUIET_CLUES, *wanted.muted_clues)
        if clue.severity == "high" and not muted and now - (clue.time or 0) < _NEWS:
            yield Alert(
                session_id=status.session_id,
                key=f"{CLUE}:{clue.id}",
                title=f"{status.label}: {clue.title}",
                body=f"{clue.detail} {clue.action}",
                until=(clue.time or 0) + _NEWS,
            )
