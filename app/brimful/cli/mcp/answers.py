"""What each MCP tool says. An answer lands in the window that it describes, so it is short."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import to_builtins

from brimful import formats
from brimful.cli.output import iso
from brimful.model.cost import Cost
from brimful.model.report import Clue, Grouping, Report, Step, crossings, jumps
from brimful.model.status import Level, Status
from brimful.redact import preview, redact
from brimful.services.history.history import Session
from brimful.services.session import handoff, serialize
from brimful.services.session.serialize import Json
from brimful.settings import Levels

# Bytes. JSON takes 1.8 a token on current models, and the client refuses 25,000 tokens.
USUAL, MOST = 3_500, 40_000
# The words are for the levels at which the status has no advice of its own.
_VERDICTS = {
    Level.UNKNOWN: (
        "unknown",
        "The limit is not known: the user can set it in Brimful's settings.",
    ),
    Level.OK: ("not_needed", "No need to compact."),
    Level.NOTICE: ("at_next_break", ""),
    Level.WARNING: ("soon", ""),
    Level.CRITICAL: ("now", ""),
}


class Answer(NamedTuple):
    """Each list in `data` has what matters most first, since it is cut from the end."""

    summary: str
    data: Json
    room: int = USUAL


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tidy(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_tidy, value))
    if isinstance(value, float):
        return round(value, 4)
    return redact(value) if isinstance(value, str) else value


def success(answer: Answer) -> str:
    """Cut the longest lists until it fits, and say in `omitted` how much each has lost."""
    data, encode = _tidy(answer.data), msgspec.json.encode
    whole = {"ok": True, "summary": redact(answer.summary), "data": data}
    lists = {key: value for key, value in data.items() if isinstance(value, list)}
    while (excess := len(encode(whole)) - answer.room) > 0 and any(lists.values()):
        key = max(lists, key=lambda key: len(encode(lists[key])) if lists[key] else 0)
        rows = lists[key]
        cut = max(1, min(len(rows) // 2, excess * len(rows) // len(encode(rows))))
        del rows[-cut:]
        omitted = data.setdefault("omitted", {})
        omitted[key] = omitted.get(key, 0) + cut
    return encode(whole).decode()


def failure(error: str, hint: str) -> str:
    return msgspec.json.encode({"ok": False, "error": preview(error, 400), "hint": hint}).decode()


def _listing(summary: str, data: Json, key: str, total: int, limit: int | None) -> Answer:
    """A caller that names a limit has asked for the room."""
    if total > len(data[key]):
        data["omitted"] = {key: total - len(data[key])}
    return Answer(summary, data, USUAL if limit is None else MOST)


def _headline(status: Status) -> str:
    runway = f", {status.runway_text}" if status.runway_text else ""
    name = preview(status.name, 60) + ("" if status.live else " (ended)")
    return f"{name}: {status.headline} ({status.level}){runway}."


def _meter(status: Status) -> Json:
    return {
        "session_id": status.session_id,
        "model": status.model,
        "context": to_builtins(status.context),
        "limit": to_builtins(status.limit),
        "fill": status.fill,
        "level": status.level,
        "live": status.live,
        "runway": to_builtins(status.runway),
        "request_usd": status.request_usd,
    }


def _clue(clue: Clue) -> Json:
    return {n: getattr(clue, n) for n in ("kind", "severity", "title", "action", "tokens", "usd")}


def _clues(report: Report) -> list[Json]:
    return [_clue(clue) for clue in report.clues if not clue.dismissed][:5]


def _step(report: Report, step: Step) -> Json:
    row = serialize.step(report, step)
    return {n: row[n] for n in ("request", "cycle", "context", "growth", "cause")} | {
        "time": iso(step.time)
    }


def sessions(found: Sequence[Session], limit: int | None) -> Answer:
    rows = [
        {
            "session_id": each.session_id,
            "client": each.client,
            "title": each.title,
            "project": each.project_name,
            "live": each.live,
            "updated": iso(each.updated),
            "requests": each.requests,
            "usd": each.usd,
            "peak_context": each.peak_context,
            "compactions": each.compactions,
        }
        for each in found[: limit or 10]
    ]
    live = sum(each.live for each in found)
    summary = f"{formats.count(len(found), 'session')}, {live} live. Newest first."
    return _listing(summary, {"sessions": rows}, "sessions", len(found), limit)


def status(found: Status) -> Answer:
    more = {
        "model_window": to_builtins(found.model_window),
        "auto_compact": found.auto_compact,
        "burn": to_builtins(found.burn),
        "habits": to_builtins(found.habits),
        "requests": found.requests,
        "compactions": found.cycle,
        "cache_expires": iso(found.cache_expires),
    }
    return Answer(_headline(found), _meter(found) | more)


def analysis(report: Report) -> Answer:
    composition = sorted(report.composition, key=lambda share: -share.tokens)
    data = _meter(report.status) | {
        "project": report.status.project,
        "requests": report.status.requests,
        "compactions": len(report.compactions),
        "subagents": len(report.subagents),
        "usd": report.cost.usd,
        "composition": {
            str(s.category): {"tokens": s.tokens, "basis": s.basis} for s in composition
        },
        "largest": [
            {"label": hog.label, "tokens": hog.tokens, "basis": hog.basis}
            for hog in report.largest(count=5)
        ],
        "clues": _clues(report),
    }
    summary = _headline(report.status)
    if composition:
        top = composition[0]
        summary += f" Largest share: {top.category.label} ({formats.tokens(top.tokens, True)})."
    return Answer(summary, data)


def hogs(report: Report, by: Grouping, limit: int | None) -> Answer:
    found = report.largest(by, limit or 10)
    named = ", ".join(f"{hog.label} ({formats.tokens(hog.tokens)})" for hog in found[:3])
    data = {
        "session_id": report.status.session_id,
        "context": report.status.context.tokens,
        "by": by,
        "hogs": list(map(serialize.hog, found)),
    }
    summary = f"Largest in context: {preview(named, 300)}." if found else f"No {by} is in context."
    return _listing(summary, data, "hogs", len(found), limit)


def cost(found: Cost, about: Json, newest_first: bool = False, note: str = "") -> Answer:
    rows = [
        {"key": row.key, "label": row.label, "usd": row.usd, "requests": row.requests}
        for row in (found.rows[::-1] if newest_first else found.rows)[:50]
    ]
    summary = f"{formats.dollars(found.usd)} for {formats.count(found.requests, 'request')}"
    summary += f", at API list prices of {found.prices_dated}."
    if found.unpriced_models:
        summary += " That leaves out the models with no known price."
    if change := found.change:
        summary += f" {change.headline}"
        brief = msgspec.structs.replace(
            change, projects=change.projects[:3], models=change.models[:3]
        )
        found = msgspec.structs.replace(found, change=brief)
    data = about | to_builtins(msgspec.structs.replace(found, rows=())) | {"rows": rows}
    return _listing(f"{summary} {note}".strip(), data, "rows", len(found.rows), None)


def session_cost(report: Report) -> Answer:
    fork = report.inheritance
    about = {"session_id": report.status.session_id, "inheritance": to_builtins(fork)}
    return cost(report.cost, about, note=fork.text if fork else "")


def context_growth(report: Report, levels: Levels, smallest: int, limit: int | None) -> Answer:
    found = jumps(report, smallest)
    crossed = list(crossings(report, levels))
    data: Json = {
        "session_id": report.status.session_id,
        "limit": to_builtins(report.status.limit),
        "jumps": [_step(report, step) for step in found[: limit or 12]],
        "crossings": [
            {"level": level, "request": s.number + 1, "cycle": s.cycle, "context": s.context}
            for s, level in reversed(crossed)
        ],
        "compactions": _compactions(report),
    }
    summary = f"{formats.count(len(found), 'jump')} of {formats.tokens(smallest)} or more."
    if found:
        top = data["jumps"][0]
        summary += f" The largest is {formats.tokens(top['growth'])}, at request {top['request']}"
        summary += f": {top['cause']}." if top["cause"] else "."
    return _listing(summary, data, "jumps", len(found), limit)


def _compactions(report: Report) -> list[Json]:
    return [
        {"request": c.request + 1, "trigger": c.trigger, "before": c.before, "after": c.after}
        for c in reversed(report.compactions)
    ]


def timeline(report: Report, limit: int | None) -> Answer:
    data = {
        "session_id": report.status.session_id,
        "limit": report.status.limit.tokens,
        "requests": [_step(report, step) for step in report.steps[::-1][: limit or 20]],
        "compactions": _compactions(report),
    }
    summary = f"{_headline(report.status)} Latest request first."
    return _listing(summary, data, "requests", len(report.steps), limit)


def suggestion(report: Report) -> Answer:
    verdict, advice = _VERDICTS[report.status.level]
    advice = report.status.advice or advice
    if not report.status.live:
        advice = "The session is not running, so this holds only if it is resumed."
    if report.status.context.tokens is None:
        advice = "There is nothing to compact yet."
    command = handoff.compact_command(report)
    if pasting := handoff.too_long(report.words, command):
        advice += f" {pasting}"
    data = _meter(report.status) | {
        "compact": verdict,
        "command": command,
        "clues": _clues(report),
    }
    return Answer(f"{advice} {_headline(report.status)} Only the user can run /compact.", data)
