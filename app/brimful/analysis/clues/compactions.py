"""The clue about each compaction that has happened."""

from collections.abc import Iterator

from brimful.analysis.clues.case import Case, largest, rule, total
from brimful.formats import basename, count, tokens
from brimful.model.report import Clue

_LATEST_COMPACTIONS = 20


@rule
def compaction(case: Case) -> Iterator[Clue]:
    items = case.report.items
    for each in case.report.compactions[-_LATEST_COMPACTIONS:]:
        auto, again = each.trigger == "auto", [items[index] for index in each.read_again]
        dropped = [items[index] for index in each.dropped[:20]]
        if each.before and each.after:
            drop = each.before - each.after
        else:
            drop = total(items[index] for index in each.dropped)
        detail = f"It came at {tokens(each.before)} tokens."
        detail += f" Largest: {largest(dropped)}." if dropped else ""
        if files := list(dict.fromkeys(basename(item.name) for item in again)):
            detail += f" {count(len(files), 'file')} had to be read again"
            detail += f" ({tokens(total(again))} tokens): {', '.join(files[:5])}."
        what = f"{tokens(drop)} tokens" if drop > 0 else "the conversation"
        yield case.clue(
            each.number,
            again or dropped,
            title=f"{'Auto-compact' if auto else 'Your ' + case.words.compact} dropped {what}",
            detail=detail,
            action="Next time, compact at a break of your choosing, and name what to keep.",
            paste=case.compact,
            tokens=drop if drop > 0 else None,
            usd=None,
            time=each.time,
            severity="medium" if auto and each.number == case.status.cycle else "low",
        )
