"""Which notifications a live session calls for. The ledger sees to it that each is sent once."""

from collections.abc import Iterator

from brimful.analysis.cost.prices import Prices
from brimful.formats import dollars, duration, percent, tokens
from brimful.model.alert import CLUE, Alert
from brimful.model.report import Report
from brimful.model.request import Request
from brimful.model.status import ADVICE, Level, Status
from brimful.settings import QUIET_CLUES, Settings

_NEWS = 10 * 60  # anything older is history


def level_alert(status: Status, settings: Settings) -> Alert | None:
    wanted = settings.notifications
    if status.level is Level.CRITICAL and wanted.critical:
        level = Level.CRITICAL
    elif status.level.rank >= Level.WARNING.rank and wanted.warning:
        level = Level.WARNING
    else:
        return None
    goal = "to auto-compact" if status.auto_compact else "full"
    left = f": {status.runway_text}" if status.runway_text else ""
    return Alert(
        status.session_id,
        f"{level}:{status.cycle}",
        f"{status.name}: {percent(status.fill)} {goal}",
        f"{status.context} of {status.limit}{left}. {ADVICE[level]}",
        urgent=level is Level.CRITICAL,
        limit=status.limit.tokens,
        covers=(f"{Level.WARNING}:{status.cycle}",),
    )


def habits_alert(status: Status, settings: Settings) -> Alert | None:
    if not (status.habits and status.habits.alert and settings.notifications.habits):
        return None
    signals = status.habits.signals
    worst = ", ".join(sorted(signals, key=signals.__getitem__, reverse=True)[:2]).lower()
    title = f"{status.name}: work habits fell to {status.habits.score}"
    body = f"Behind it: {worst}. Ask Claude to stop and read before it edits again."
    return Alert(status.session_id, f"habits:{status.cycle}", title, body)


def meter_alerts(status: Status, settings: Settings) -> Iterator[Alert]:
    """Those that need no evidence."""
    yield from filter(None, (level_alert(status, settings), habits_alert(status, settings)))
    if (
        status.limit.tokens is None
        and status.context.tokens
        and settings.notifications.unknown_limit
    ):
        yield Alert(
            status.session_id,
            f"unknown_limit:{status.model}",
            f"The limit of {status.model_name} is not known",
            f"Brimful counts tokens in {status.name} but cannot warn. "
            "Run /context there, or set a limit in Brimful's settings.",
            shared=True,
        )


def cache_alert(
    status: Status, last: Request | None, prices: Prices, settings: Settings, now: float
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
        status.session_id,
        f"cache:{last.id}",
        f"{status.name}: the cache expires in {duration(left)}",
        f"After that, the next prompt writes {tokens(last.total)} tokens again, about "
        f"{dollars(usd)} at list prices. Reply now, or /compact before a longer break.",
    )


def evidence_alerts(report: Report, settings: Settings, now: float) -> Iterator[Alert]:
    status, wanted = report.status, settings.notifications
    last = report.compactions[-1] if report.compactions else None
    if last and last.trigger == "auto" and wanted.compaction and now - (last.time or 0) < _NEWS:
        largest = [report.items[index] for index in last.dropped[:3]]
        dropped = sum(report.items[index].tokens for index in last.dropped)
        body = f"It was at {tokens(last.before)}."
        if largest:
            named = ", ".join(f"{item.label} ({item.size})" for item in largest)
            body += f" A summary replaced {tokens(dropped, True)} tokens, most of all {named}."
        yield Alert(
            status.session_id,
            f"compaction:{last.time}",
            f"{status.name} was auto-compacted",
            body,
        )
    for clue in report.clues:
        muted = clue.dismissed or clue.kind in (*QUIET_CLUES, *wanted.muted_clues)
        if clue.severity == "high" and not muted and now - (clue.time or 0) < _NEWS:
            body = f"{clue.detail} {clue.action}"
            yield Alert(status.session_id, CLUE + clue.id, f"{status.name}: {clue.title}", body)
