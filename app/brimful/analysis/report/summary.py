"""A session boiled down to what is worth comparing with others, and a project's sum of those."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from brimful.model.habits import Score
from brimful.model.item import Category, Item
from brimful.model.part import Kind
from brimful.model.report import Grouping, Report, Share
from brimful.model.summary import Recurring, Spender, Start

_MOST = 25
_STEP_TOKENS = 1_000
_STEP_SHARE = 0.03
_PROMPT_ERROR = 0.15  # a prompt's size is an estimate


class Digest(Struct, frozen=True):
    composition: tuple[Share, ...]
    habits: Score | None
    baseline: dict[str, int]  # what the first request held, by memory file, MCP server or category
    files: tuple[Spender, ...]
    tools: tuple[Spender, ...]
    clues: tuple[tuple[str, str, str], ...]  # each kind and action once, with its worst title


def _baseline_name(item: Item) -> str | None:
    if item.kind is Kind.MEMORY:
        return f"memory file {item.name}"
    if item.category is Category.MCP_TOOLS:
        return f"MCP server {(item.tool and item.server) or item.name}"
    return item.category.label.lower() if item.first == 0 and item.kind is not Kind.PROMPT else None


def digest_of(report: Report) -> Digest:
    def spenders(by: Grouping) -> tuple[Spender, ...]:
        hogs = report.largest(
            by, 10 * _MOST, (i for i in report.items if i.kind is not Kind.TOOL_SCHEMA)
        )
        return rank(Spender(hog.label, hog.tokens, hog.carrying_usd) for hog in hogs)

    baseline: Counter[str] = Counter()
    for item in report.in_context(0):
        baseline[_baseline_name(item) or "the first prompt"] += item.tokens
    passing = ("window_pressure", "stale_evidence")  # these describe a moment, not a habit
    clues = {(c.kind, c.action): c.title for c in reversed(report.clues) if c.kind not in passing}
    return Digest(
        composition=report.composition,
        habits=report.status.habits,
        baseline=dict(baseline),
        files=spenders("file"),
        tools=spenders("tool"),
        clues=tuple((kind, action, title) for (kind, action), title in clues.items()),
    )


def rank(spenders: Iterable[Spender]) -> tuple[Spender, ...]:
    """Sum by name, dearest first."""
    groups: dict[str, list[Spender]] = defaultdict(list)
    for spender in spenders:
        groups[spender.name].append(spender)
    summed = []
    for name, group in groups.items():
        priced = [each.carrying_usd for each in group if each.carrying_usd is not None]
        summed.append(
            Spender(name, sum(each.tokens for each in group), sum(priced) if priced else None)
        )
    return tuple(sorted(summed, key=lambda s: (-(s.carrying_usd or 0), -s.tokens, s.name))[:_MOST])


def recurring(digests: Sequence[Digest]) -> tuple[Recurring, ...]:
    """The clues that more than one session raised, with the latest title of each.

    Clues of one kind that call for different actions have different causes, and are kept apart.
    """
    clues = [clue for digest in digests for clue in digest.clues]
    counts = Counter((kind, action) for kind, action, _ in clues)
    latest = {(kind, action): title for kind, action, title in clues}
    return tuple(
        Recurring(kind, sessions, latest[kind, action], action)
        for (kind, action), sessions in counts.most_common()
        if sessions > 1
    )


def _cause(before: Digest | None, after: Digest | None, growth: int) -> str | None:
    if not (before and after):
        return None
    grown = {name: tokens - before.baseline.get(name, 0) for name, tokens in after.baseline.items()}
    name = max(grown, key=grown.__getitem__, default="")
    if grown.get(name, 0) < growth / 3:
        return None
    return f"{name} {'grew' if name in before.baseline else 'was added'}"


def starts(sessions: Sequence[tuple[str, float | None, int, Digest | None]]) -> tuple[Start, ...]:
    """Each session's id, time, first context and digest, oldest first. A long prompt is no step."""
    prompts = [d.baseline.get("the first prompt", 0) if d else 0 for *_, d in sessions]
    sizes = [first - prompt for (*_, first, _), prompt in zip(sessions, prompts, strict=True)]
    found = []
    for n, (id, time, _, digest) in enumerate(sessions):
        growth = min(sizes[n : n + 2]) - max(sizes[max(0, n - 2) : n], default=sizes[n])
        if growth >= max(_STEP_TOKENS, _STEP_SHARE * sizes[n], _PROMPT_ERROR * prompts[n]):
            found.append(
                Start(id, time, sizes[n], growth, _cause(sessions[n - 1][3], digest, growth))
            )
        else:
            found.append(Start(id, time, sizes[n]))
    return tuple(found)
