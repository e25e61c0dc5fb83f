"""Turns a thread and its limit into a status, and picks the session that the pie shows."""

from collections.abc import Sequence

from brimful.analysis.cost.next_request import request_usd, tariff_of
from brimful.analysis.cost.prices import Prices
from brimful.analysis.meter.metered import metered
from brimful.analysis.meter.runway import SAMPLE, burn, runway
from brimful.analysis.meter.thread import Thread
from brimful.formats import basename
from brimful.model import habits
from brimful.model.catalog import cache_is_timed
from brimful.model.client import Client
from brimful.model.limit import Limit
from brimful.model.project import repository
from brimful.model.status import LastCompaction, Level, Presence, Status, level_of
from brimful.model.time import seconds
from brimful.redact import shown
from brimful.settings import Settings

_ADVICE = {
    Level.NOTICE: "Plan a {} at the next break in the work.",
    Level.WARNING: "Finish this step, then {} and name what to keep.",
    Level.CRITICAL: "Run {} now, naming what to keep.",
}
# For a client whose command takes no text.
_BARE_ADVICE = _ADVICE | {
    Level.WARNING: "Finish this step, restate what matters, then {}.",
    Level.CRITICAL: "Restate what matters, and run {} now.",
}


def status_of(
    thread: Thread,
    limit: Limit,
    settings: Settings,
    *,
    prices: Prices,
    session_id: str,
    client: Client,
    path: str,
    presence: Presence,
    skipped: int,
    project_name: str | None = None,
) -> Status:
    thread = metered(thread)
    context, last, recent = thread.context(), thread.last, thread.recent(SAMPLE + 1)
    fill = left = None
    if context.tokens is not None and limit.limit.tokens:
        fill = context.tokens / limit.limit.tokens
        left = runway(recent, limit.limit.tokens - context.tokens)
    level = level_of(fill, left.low if left else None, settings.levels)
    wording = _ADVICE if client.words.compact_takes_text else _BARE_ADVICE
    advice = wording.get(level) if presence.live else None
    is_timed = thread.cache_hour is not None and cache_is_timed(thread.model)
    ttl = None if not is_timed else 3600 if thread.cache_hour else 300
    compaction = None
    if thread.compactions:
        latest = thread.compactions[-1]
        before = latest.before or latest.pre_tokens
        compaction = LastCompaction(
            latest.time, latest.auto, before, latest.after or context.tokens
        )
    work, sent = thread.habits, (seconds(thread.sent_at) or last.time) if last else None
    tariff = tariff_of(recent, context.tokens, prices) if context.tokens else None
    return Status(
        session_id=session_id,
        client=client.name,
        agent=thread.agent,
        path=path,
        title=shown(presence.name) or thread.facts.title,
        project=thread.cwd,
        project_name=project_name or basename(repository(thread.cwd or "")),
        branch=thread.facts.branch,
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
        level=level,
        advice=advice and advice.format(client.words.compact),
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
        active_skills=tuple(sorted(thread.used_skills)),
        inactive_skills=tuple(sorted(thread.listed_skills - thread.used_skills)),
        skipped_lines=skipped,
        limit_origin=limit.origin,
        tariff=tariff,
        request_usd=request_usd(recent, context.tokens or 0, tariff) if tariff else None,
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
