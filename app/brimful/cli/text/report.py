"""The parts of a report, for people."""

from collections.abc import Sequence
from itertools import groupby

from brimful import palette
from brimful.cli.output import Cell, heading, say, table
from brimful.cli.text import cost as cost_text
from brimful.cli.text import status as status_text
from brimful.formats import UNKNOWN, count, dollars, moment, percent, tokens
from brimful.model.extension import KINDS, Extension, Loading
from brimful.model.figure import Basis
from brimful.model.item import Category, Item
from brimful.model.report import CompactionView, Hog, Report, Step

_BAR = 24
_SEVERITY = {"high": ("▲", "critical"), "medium": ("◆", "warning"), "low": ("●", "unknown")}


def _size(number: int, basis: Basis) -> str:
    return tokens(number, basis is not Basis.OBSERVED)


def _bar(share: float, category: Category) -> Cell:
    return "█" * round(share * _BAR) or "▏", palette.CATEGORY[category]


def _clues(found: Report) -> None:
    heading("Clues")
    clues = [clue for clue in found.clues if not clue.dismissed]
    if not clues:
        say("Nothing to act on.")
    pasted = set()
    for _, group in groupby(clues, key=lambda clue: clue.kind):
        same = list(group)
        for clue in same[:3]:
            mark, level = _SEVERITY[clue.severity]
            say(
                (mark + " ", palette.LEVEL[level]),
                (clue.title, "bold"),
                (f"  {clue.severity}, {clue.basis}", "dim"),
            )
            say("  ", clue.detail)
        if len(same) > 3:
            say((f"  and {len(same) - 3} more of this kind", "dim"))
        say("  → ", same[0].action)
        if (paste := same[0].paste) and paste not in pasted:
            pasted.add(paste)
            say(
                "    ",
                (
                    "Copy it from `brimful handoff --compact`."
                    if paste.startswith("/compact")
                    else paste,
                    "cyan",
                ),
            )


def _lost(view: CompactionView) -> None:
    from brimful.services.session.handoff import verdict  # most sessions have no compaction

    say(f"Compaction {view.number}: {verdict(view.lost)}")
    for each in view.lost or ():
        say((f"  {each.kind}: ", "dim"), each.text)


def report(found: Report) -> None:
    status_text.show(found.status)
    if context := found.status.context.tokens:
        heading("Composition")
        shares = sorted(found.composition, key=lambda share: -share.tokens)
        rows = (
            (
                s.category.label,
                _size(s.tokens, s.basis),
                percent(s.tokens / context),
                _bar(s.tokens / context, s.category),
                s.basis,
            )
            for s in shares
        )
        table(("Category", ">Tokens", ">Share", "*", "Basis"), rows)
        heading("Largest items")
        largest(found, found.largest(count=8))
    if found.compactions:
        heading("Compactions")
        table(
            (">#", "When", "Trigger", ">Before", ">After", "*Largest item dropped"),
            [
                (
                    str(c.number),
                    moment(c.time),
                    "model change" if c.model_change else c.trigger,
                    tokens(c.before),
                    tokens(c.after),
                    found.items[c.dropped[0]].label if c.dropped else UNKNOWN,
                )
                for c in found.compactions[-10:]
            ],
        )
        _lost(found.compactions[-1])
    if found.subagents:
        heading("Subagents")
        table(
            ("Id", "Type", ">Context", ">Fill", ">Cost", "*Task"),
            [
                (
                    a.id,
                    a.type or UNKNOWN,
                    str(a.status.context),
                    percent(a.status.fill),
                    dollars(a.cost.usd if a.cost else None),
                    a.description or "",
                )
                for a in found.subagents[-20:]
            ],
        )
    heading("Cost")
    cost_text.show(found.cost, "Model")
    if found.inheritance:
        say(found.inheritance.text)
    if found.unbilled_compactions:
        say(
            (
                f"Leaves out {count(found.unbilled_compactions, 'unrecorded compaction call')}.",
                "dim",
            )
        )
    _clues(found)


def largest(found: Report, hogs: Sequence[Hog]) -> None:
    if not hogs:
        say("Nothing of this kind is in the context.")
        return
    context = found.status.context.tokens
    rows = (
        (
            _size(h.tokens, h.basis),
            percent(h.tokens / context if context else None),
            dollars(h.carrying_usd),
            (h.category.label, palette.CATEGORY[h.category]),
            h.label,
        )
        for h in hogs
    )
    table((">Tokens", ">Share", ">Carrying cost", "Category", "*Item"), rows)


def evidence(items: Sequence[Item], total: int) -> None:
    if not items:
        say("No items match.")
        return
    rows = ((str(i.index), i.size, i.state.label, i.label[:40], (i.preview, "dim")) for i in items)
    table((">#", ">Tokens", "State", "Item", "*Preview"), rows)
    if total > len(items):
        say((f"The last {len(items):,} of {total:,}. --limit 0 shows all.", "dim"))


def timeline(found: Report, steps: Sequence[Step]) -> None:
    if not steps:
        say("The session has made no request yet.")
        return
    limit = found.status.limit.tokens
    compacted = {view.request: view.trigger for view in found.compactions}

    def event(step: Step) -> Cell:
        if step.number in compacted:
            return f"after {compacted[step.number]} compaction", "bold"
        cause = "" if step.cause is None else found.items[step.cause].label
        return f"{cause} (cache miss: {tokens(step.miss.tokens)})" if step.miss else cause

    def growth(step: Step) -> str:
        return "" if step.growth is None else "+" * (step.growth >= 0) + tokens(step.growth)

    rows = (
        (
            str(s.number + 1),
            moment(s.time, "%m-%d %H:%M"),
            tokens(s.context),
            percent(s.context / limit if limit else None),
            growth(s),
            dollars(s.usd),
            event(s),
        )
        for s in steps
    )
    table((">#", "When", ">Context", ">Fill", ">Growth", ">Cost", "*Largest addition"), rows)
    if len(found.steps) > len(steps):
        say((f"The last {len(steps):,} of {len(found.steps):,}. --limit 0 shows all.", "dim"))


def extensions(found: Sequence[Extension]) -> None:
    if not found:
        say("None is recorded in the session or configured on disk.")
    for kind, group in groupby(found, key=lambda each: each.kind):
        heading(KINDS[kind])
        rows = (
            (
                e.name,
                (e.state.label, palette.LEVEL["warning"] if e.state is Loading.NOT_LOADED else ""),
                tokens(e.tokens, bool(e.tokens)),
                str(e.uses),
                (e.source, "dim"),
            )
            for e in group
        )
        table(("Name", "State", ">Tokens", ">Uses", "*Known from"), rows)
