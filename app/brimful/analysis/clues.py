"""Findings about a thread. A kind of clue is one function under `@rule`, named after the kind."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from brimful import formats
from brimful.analysis import handoff
from brimful.analysis.figure import Basis
from brimful.analysis.inventory import Loading
from brimful.analysis.item import Category, Item, Kind
from brimful.analysis.report import Clue, Report, Severity, basis_of
from brimful.analysis.status import Level
from brimful.claude import tools
from brimful.formats import count, dollars, percent, tokens
from brimful.settings import ClueThresholds

_SEVERITIES = ("high", "medium", "low")
_REREAD_SPAN = 30  # requests after a compaction
_BASE64_RUN = 300


class Case:
    """What a rule looks at."""

    def __init__(self, report: Report, limits: ClueThresholds) -> None:
        self.report, self.limits, self.status = report, limits, report.status
        self.held = report.in_context()
        self.results = self.of(Kind.TOOL_RESULT)

    def of(self, kind: Kind) -> list[Item]:
        return [item for item in self.held if item.kind is kind]

    @cached_property
    def compact(self) -> str:
        return handoff.compact_command(self.report)

    def clue(
        self, key: object, items: list[Item], title: str, detail: str, action: str, **more: Any
    ) -> Clue:
        """A clue whose stake is its items, and whose severity is their share of the limit."""
        stake = more.setdefault("tokens", total(items))
        share = (stake or 0) / (self.status.limit.tokens or 200_000)
        severity: Severity = "high" if share >= 0.15 else "medium" if share >= 0.04 else "low"
        costs = [self.report.carrying_usd(item) or 0 for item in items]
        defaults: dict[str, Any] = {
            "severity": severity,
            "basis": basis_of(items),
            "usd": sum(costs) or None,
            "evidence": tuple(item.index for item in items),
            "time": max((item.time for item in items if item.time), default=None),
        }
        return Clue(
            id=str(key), kind="", title=title, detail=detail, action=action, **defaults | more
        )


Rule = Callable[[Case], Iterator[Clue]]
RULES: dict[str, Rule] = {}


def rule(function: Rule) -> Rule:
    RULES[function.__name__] = function
    return function


def total(items: Iterable[Item]) -> int:
    return sum([item.tokens for item in items])


def _alike(items: Iterable[Item], key: Callable[[Item], object]) -> Iterable[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.values()


def _names(items: Iterable[Item], most: int = 3) -> str:
    ranked = sorted(items, key=lambda item: -item.tokens)
    return ", ".join(f"{item.label} ({item.size})" for item in ranked[:most])


@rule
def window_pressure(case: Case) -> Iterator[Clue]:
    status = case.status
    advice: dict[Level, tuple[Severity, str]] = {
        Level.NOTICE: ("medium", "Finish the current step, then compact at a natural break."),
        Level.WARNING: ("high", "Compact soon, naming what to keep. Start no large reads."),
        Level.CRITICAL: ("high", "Compact now, or hand off to a fresh session."),
    }
    if status.level in advice:
        severity, action = advice[status.level]
        goal = (
            "of the way to auto-compact" if status.auto_compact else "full, with auto-compact off"
        )
        detail = f"{status.context} of {status.limit}: {status.runway_text or 'no runway yet'}."
        yield case.clue(
            f"{status.cycle}:{status.level}", [], f"The context is {percent(status.fill)} {goal}",
            detail, action, paste=case.compact, severity=severity, tokens=status.context.tokens,
            basis=status.context.basis, time=status.updated,
        )  # fmt: skip


def _narrower(item: Item) -> tuple[str, str]:
    if item.tool in tools.READS:
        name = formats.basename(item.name)
        return (
            "Read it in ranges.",
            f"Do not read {name} whole again: search it, then read only the lines you need.",
        )
    if item.tool in tools.SHELLS:
        return (
            "Filter the output.",
            "Send long command output to a file, and show only the errors or the last 40 lines.",
        )
    if item.tool in tools.AGENTS:
        return "Ask for less.", "Have subagents report in under 300 words, with details in a file."
    return (
        "Narrow the call.",
        f"Call {item.tool or 'tools'} with a narrower query, or from a subagent that reports only the answer.",
    )


@rule
def oversized_result(case: Case) -> Iterator[Clue]:
    share = (case.status.limit.tokens or 10**9) * case.limits.oversized_percent / 100
    for item in case.results:
        if item.tokens > min(case.limits.oversized_tokens, share):
            action, paste = _narrower(item)
            detail = "It is sent again with every request until the next compaction."
            yield case.clue(
                item.offset,
                [item],
                f"{item.label} returned {item.size} tokens",
                detail,
                action,
                paste=paste,
            )


def _reads(case: Case) -> Iterator[list[Item]]:
    """The same lines of an unchanged file come back as the same text."""
    reads = (i for i in case.results if i.tool in tools.READS and not i.error and i.tokens > 60)
    for same in _alike(reads, lambda item: (item.raw_name, item.digest)):
        if len(same) >= case.limits.repeated_reads:
            yield same


@rule
def repeated_read(case: Case) -> Iterator[Clue]:
    for same in _reads(case):
        name = formats.basename(same[0].name)
        yield case.clue(
            same[0].offset, same, f"{name} was read {len(same)} times without changing",
            "Every copy is still in the context.", "Point Claude to the copy it has.",
            paste=f"{name} is already in your context and has not changed: do not read it again.",
            tokens=total(same[1:]),
        )  # fmt: skip


@rule
def duplicate_result(case: Case) -> Iterator[Clue]:
    repeated = {same[0].digest for same in _reads(case)}
    large = (
        i
        for i in case.results
        if i.tokens >= case.limits.duplicate_tokens and i.digest not in repeated
    )
    for same in _alike(large, lambda item: item.digest):
        if len(same) > 1:
            yield case.clue(
                same[0].offset, same, f"{same[0].label} gave the same result {len(same)} times",
                "Every copy is still in the context.", "Have Claude reuse earlier results.",
                paste="Before repeating a call, check whether its result is already in your context.",
                tokens=total(same[1:]),
            )  # fmt: skip


@rule
def stale_evidence(case: Case) -> Iterator[Clue]:
    cutoff = len(case.report.steps) - case.limits.stale_requests
    since = "\n".join(
        [
            item.raw_head
            for item in case.held
            if item.first > cutoff and item.kind in (Kind.TOOL_CALL, Kind.PROMPT, Kind.REPLY)
        ]
    )
    stale = [
        item
        for item in case.results
        if item.tokens >= case.limits.stale_tokens and item.first <= cutoff
        if not item.raw_name
        or (formats.basename(item.raw_name) if item.is_file else item.raw_name[:80]) not in since
    ]
    if stale:
        labels = ", ".join(dict.fromkeys(item.label for item in stale[:5]))
        yield case.clue(
            case.status.cycle, stale, f"{count(len(stale), 'old result')} still hold{'s' * (len(stale) == 1)} {tokens(total(stale))} tokens",
            f"Not touched in the last {case.limits.stale_requests} requests: {_names(stale)}.",
            "Leave these out when you next compact.",
            paste=f"{case.compact} No longer needed: {labels}.", severity="low", basis=Basis.INFERRED,
        )  # fmt: skip


def _is_base64(item: Item) -> bool:
    if item.tokens < _BASE64_RUN or not item.raw_head.strip():
        return False
    run = max(item.raw_head.split(), key=len).rpartition(",")[2].rpartition('"')[2]
    wrapped = item.raw_head.replace("\n", "")
    run = wrapped if " " not in wrapped and len(wrapped) > len(run) and "." not in wrapped else run
    return (
        len(run) >= _BASE64_RUN
        and run.replace("+", "").replace("/", "").isalnum()
        and len(set(run)) > 20
    )


@rule
def binary_in_context(case: Case) -> Iterator[Clue]:
    texts = [item for item in case.results + case.of(Kind.PROMPT) if _is_base64(item)]
    images = case.of(Kind.IMAGE)
    if total(binary := images + texts) >= case.limits.binary_tokens:
        what = " and ".join(
            count(len(found), noun)
            for found, noun in ((images, "image"), (texts, "base64 block"))
            if found
        )
        yield case.clue(
            case.status.cycle, binary, f"{tokens(total(binary))} tokens are in {what}",
            f"Largest: {_names(binary)}.", "Crop screenshots, and keep binary data in files.",
            paste="Keep binary data in files and never print it. Crop or shrink images before viewing them.",
        )  # fmt: skip


@rule
def noisy_bash(case: Case) -> Iterator[Clue]:
    noisy = [
        i for i in case.results if i.tool in tools.SHELLS and i.tokens > case.limits.noisy_tokens
    ]
    if len(noisy) >= case.limits.noisy_results:
        action, paste = _narrower(noisy[0])
        title = f"{len(noisy)} shell commands printed {tokens(total(noisy))} tokens"
        yield case.clue(
            case.status.cycle, noisy, title, f"Largest: {_names(noisy)}.", action, paste=paste
        )


@rule
def thinking_heavy(case: Case) -> Iterator[Clue]:
    thinking = case.of(Kind.THINKING)
    visible = total(case.of(Kind.REPLY) + case.of(Kind.TOOL_CALL))
    if total(thinking) > max(case.limits.thinking_ratio * visible, 5_000):
        yield case.clue(
            case.status.cycle, thinking, f"Thinking holds {tokens(total(thinking))} tokens, against {tokens(visible)} of visible output",
            "Thinking is billed as output and stays in the context.",
            "Lower the effort for routine steps.", paste="/effort medium",
        )  # fmt: skip


@rule
def unused_tools(case: Case) -> Iterator[Clue]:
    if len(case.report.steps) < 10:  # too early to call anything unused
        return
    groups: dict[str | None, list[Item]] = defaultdict(list)
    for each in case.report.extensions:
        large = (each.tokens or 0) >= case.limits.unused_tokens
        optional = each.kind == "mcp_tool" or (
            each.kind == "tool" and large and each.name not in tools.ESSENTIAL
        )
        if optional and each.state is Loading.LOADED:
            groups[each.parent] += [case.report.items[index] for index in each.items]
    for server, schemas in groups.items():
        if total(schemas) >= case.limits.unused_tokens:
            unused = count(len(schemas), f"unused {server or 'built-in'} tool")
            names = " ".join(item.tool or "" for item in schemas[:20])
            yield case.clue(
                server or "built-in", schemas, f"{tokens(total(schemas))} tokens go to {unused}",
                f"Loaded with every request and never called: {_names(schemas)}.",
                "Start Claude Code without them.", paste=f"claude --disallowedTools {names}", time=None,
            )  # fmt: skip


@rule
def heavy_baseline(case: Case) -> Iterator[Clue]:
    start = case.report.compactions[-1].request if case.report.compactions else 0
    advice = {
        Category.MEMORY_FILES: (
            "Memory files",
            "Move what is rarely needed into skills or path-scoped rules.",
            "/memory",
        ),
        Category.SKILLS: (
            "Skill listings",
            "Remove the skills and plugins that you do not use.",
            "/plugin",
        ),
        Category.MCP_TOOLS: (
            "MCP servers",
            "Switch off the servers that this project does not need.",
            "/mcp",
        ),
    }
    for category, (what, action, paste) in advice.items():
        items = [
            i
            for i in case.held
            if i.category is category
            and i.first <= start
            and (i.listed or i.kind is not Kind.SKILL)
        ]
        if total(items) >= case.limits.baseline_tokens:
            title = f"{what} add {tokens(total(items))} tokens to every session's start"
            yield case.clue(
                category, items, title, f"Largest: {_names(items)}.", action, paste=paste, time=None
            )


@rule
def compaction(case: Case) -> Iterator[Clue]:
    items = case.report.items
    for each in case.report.compactions:
        had = {items[index].raw_name for index in each.dropped if items[index].is_file}
        later = takewhile(
            lambda i: i.first <= each.request + _REREAD_SPAN,
            (items[n] for n in range(max(each.dropped, default=0), len(items))),
        )
        again = [
            i
            for i in later
            if i.first > each.request
            and i.kind is Kind.TOOL_RESULT
            and i.tool in tools.READS
            and i.raw_name in had
        ]
        files = list(dict.fromkeys(formats.basename(item.name) for item in again))
        dropped = [items[index] for index in each.dropped]
        drop = (
            max(0, each.before - each.after)
            if each.before and each.after
            else total(dropped) or None
        )
        auto = each.trigger == "auto"
        detail = (
            f"Largest: {_names(dropped)}."
            if dropped
            else "What came before it is not in this transcript."
        )
        if files:
            detail += f" {count(len(files), 'file')} had to be read again ({tokens(total(again))} tokens): {', '.join(files[:5])}."
        yield case.clue(
            each.number, again or dropped[:20],
            f"{'Auto-compact' if auto else 'Your /compact'} dropped {tokens(drop) + ' tokens' if drop else 'the conversation'}",
            detail,
            "Next time, compact at a break of your choosing and name what to keep." if auto else "Name the files in hand when you compact.",
            paste=case.compact, tokens=total(again) or None, usd=None, time=each.time,
            severity="medium" if auto and each.number == case.status.cycle else "low",
        )  # fmt: skip


@rule
def cache_miss(case: Case) -> Iterator[Clue]:
    misses = [
        s.miss
        for s in case.report.steps
        if s.miss and s.miss.tokens >= case.limits.cache_miss_tokens
    ]
    for idle in True, False:
        if found := [miss for miss in misses if miss.idle is idle]:
            worst, rewritten = (
                max(found, key=lambda miss: miss.tokens),
                sum(m.tokens for m in found),
            )
            usd = sum(miss.usd or 0 for miss in found) or None
            times = "once" if len(found) == 1 else f"{len(found)} times"
            cause = case.report.steps[worst.request].cause
            yield case.clue(
                "idle" if idle else "changed", [],
                f"The cache {'expired' if idle else 'was invalidated'} {times}" + (f", costing {dollars(usd)}" if usd else ""),
                f"{tokens(rewritten)} cached tokens were written again. The largest, {tokens(worst.tokens)} at request {worst.request + 1}: {worst.cause}.",
                "Compact before a break, so that less is written again after it." if idle else "Change the model, effort and MCP servers at the start of a session or after a compaction.",
                paste=case.compact if idle else None, tokens=rewritten, usd=usd, time=found[-1].time,
                severity="medium" if (usd or 0) >= case.limits.cache_miss_usd else "low",
                evidence=() if cause is None else (cause,),
            )  # fmt: skip


def find_clues(
    report: Report, limits: ClueThresholds, dismissed: Collection[str] = ()
) -> tuple[Clue, ...]:
    """Kinds in the order of their worst clue, and within a kind by what is at stake."""

    def stake(clue: Clue) -> tuple[int, float]:
        return _SEVERITIES.index(clue.severity), -(clue.tokens or 0)

    case, groups = Case(report, limits), []
    for kind, find in RULES.items():
        named = ((f"{kind}:{clue.id}", clue) for clue in sorted(find(case), key=stake))
        if clues := [
            replace(clue, id=id, kind=kind, dismissed=id in dismissed) for id, clue in named
        ]:
            groups.append(clues)
    return tuple(
        clue for clues in sorted(groups, key=lambda clues: stake(clues[0])) for clue in clues
    )
