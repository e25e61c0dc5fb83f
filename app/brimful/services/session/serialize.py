"""Snapshots as plain, redacted values, for JSON and CSV. Scripts depend on these names."""

from typing import Any

from msgspec import to_builtins

from brimful.model.extension import Extension
from brimful.model.item import CATEGORIES, Item
from brimful.model.report import CompactionView, Hog, Report, Step, Subagent
from brimful.redact import shown

Json = dict[str, Any]
ITEM = (
    "index", "time", "request", "kind", "category", "tool", "tool_use_id", "name", "tokens",
    "basis", "state", "reason", "carrying_usd", "preview",
)  # fmt: skip
HOG = ("label", "category", "tokens", "basis", "carrying_usd", "items")
STEP = (
    "request",
    "id",
    "time",
    "model",
    "cycle",
    "context",
    "output",
    "growth",
    "cause",
    "usd",
    "cache_miss_tokens",
)
EXTENSION = ("kind", "name", "state", "source", "tokens", "uses", "parent")


def item(report: Report, item: Item) -> Json:
    values = (
        item.index, item.time, item.first + 1, item.kind, item.category, item.tool,
        shown(item.tool_use_id), item.name or None, item.tokens, item.basis, item.state,
        item.reason, report.carrying_usd(item), item.preview,
    )  # fmt: skip
    return dict(zip(ITEM, values, strict=True))


def hog(hog: Hog) -> Json:
    return {name: getattr(hog, name) for name in HOG} | {"items": len(hog.items)}


def step(report: Report, step: Step) -> Json:
    values = (
        step.number + 1, shown(step.id), step.time, step.model, step.cycle, step.context,
        step.output, step.growth, None if step.cause is None else report.items[step.cause].label,
        step.usd, step.miss.tokens if step.miss else 0,
    )  # fmt: skip
    composition = {
        str(c): tokens for c, tokens in zip(CATEGORIES, step.tokens, strict=True) if tokens
    }
    return dict(zip(STEP, values, strict=True)) | {"composition": composition}


def extension(extension: Extension) -> Json:
    return {name: getattr(extension, name) for name in EXTENSION}


def compaction(report: Report, view: CompactionView) -> Json:
    dropped = [report.items[index] for index in view.dropped]
    return {
        "number": view.number,
        "time": view.time,
        "trigger": view.trigger,
        "model_change": view.model_change,
        "before": view.before,
        "after": view.after,
        "kept_tokens": sum(report.items[index].tokens for index in view.kept) if dropped else None,
        "dropped_tokens": view.dropped_tokens,
        "largest_dropped": [{"label": item.label, "tokens": item.tokens} for item in dropped[:5]],
        "summary_tokens": None if view.summary is None else report.items[view.summary].tokens,
        "lost": to_builtins(view.lost),
    }


def subagent(agent: Subagent) -> Json:
    status = agent.status
    return {
        "agent_id": shown(agent.id),
        "parent": shown(agent.parent),
        "type": agent.type,
        "description": agent.description,
        "finished": agent.finished,
        "model": status.model,
        "requests": status.requests,
        "context": to_builtins(status.context),
        "limit": to_builtins(status.limit),
        "fill": status.fill,
        "usd": agent.cost.usd if agent.cost else None,
        "handed_back_tokens": agent.handed_back,
    }


def report(report: Report) -> Json:
    cost = to_builtins(report.cost) | {
        "by_bucket": report.cost_by_bucket,
        "by_agent": to_builtins(report.cost_by_agent),
        "unbilled_compactions": report.unbilled_compactions,
        "inheritance": to_builtins(report.inheritance),
    }
    return {
        **to_builtins(report.status),
        "partial": report.partial,
        "composition": to_builtins(report.composition),
        "largest": [hog(each) for each in report.largest(count=10)],
        "compactions": [compaction(report, view) for view in report.compactions],
        "subagents": [subagent(agent) for agent in report.subagents],
        "cost": cost,
        "clues": to_builtins([clue for clue in report.clues if not clue.dismissed]),
    }
