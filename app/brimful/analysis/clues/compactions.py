"""The clue about each compaction that has happened."""

from collections.abc import Iterator

from brimful.analysis.clues.case import Case, largest, rule, total
from brimful.analysis.handoff.text import reminder, verdict
from brimful.formats import basename, count, tokens
from brimful.model.report import Clue, CompactionView

_LATEST_COMPACTIONS = 20


def _advice(case: Case, view: CompactionView) -> tuple[str, str | None]:
    if view.lost and view.number == case.status.cycle and case.status.live:
        return f"Remind {case.words.assistant} of what is missing.", reminder(view.lost)
    if view.trigger == "auto" and not view.model_change:
        keep = (
            "name what to keep" if case.words.compact_takes_text else "restate what matters first"
        )
        return f"Next time, compact at a break of your choosing, and {keep}.", case.compact
    return "Pin what must outlast every compaction, with `brimful pin`.", None


@rule
def compaction(case: Case) -> Iterator[Clue]:
    items = case.report.items
    for each in case.report.compactions[-_LATEST_COMPACTIONS:]:
        auto, again = each.trigger == "auto", [items[index] for index in each.read_again]
        dropped = [items[index] for index in each.dropped[:20]]
        detail = f"It came at {tokens(each.before)} tokens"
        detail += ", for a change of model" if each.model_change else ""
        detail += f". {verdict(each.lost)}"
        detail += f" Largest: {largest(dropped)}." if dropped else ""
        if files := list(dict.fromkeys(basename(item.name) for item in again)):
            detail += f" {count(len(files), 'file')} had to be read again"
            detail += f" ({tokens(total(again))} tokens): {', '.join(files[:5])}."
        drop = each.dropped_tokens
        what = f"{tokens(drop)} tokens" if drop else "the conversation"
        action, paste = _advice(case, each)
        yield case.clue(
            each.number,
            again or dropped,
            title=f"{'Auto-compact' if auto else 'Your ' + case.words.compact} dropped {what}",
            detail=detail,
            action=action,
            paste=paste if case.status.live else None,
            tokens=drop,
            usd=None,
            time=each.time,
            severity="medium" if auto and each.number == case.status.cycle else "low",
        )
