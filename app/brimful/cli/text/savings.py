"""Savings, the curves of the compact window, and projects by their starting context."""

from brimful import formats
from brimful.cli import output
from brimful.model.saving import (
    LOSES_DETAIL,
    Curve,
    Saving,
    Savings,
    SavingState,
    explanation,
    grounds,
    share_text,
    worth,
)

_STYLES = {SavingState.APPLIED: "cyan", SavingState.CONFIRMED: "green", SavingState.REFUTED: "red"}


def _saving(saving: Saving) -> None:
    state = [(f"  [{saving.state}]", _STYLES[saving.state])] if saving.effect else []
    output.say("\n", (saving.title, "bold"), f": {worth(saving)}", *state)
    output.paragraph(explanation(saving))
    if saving.source:
        output.say((f"From: {saving.source}", "dim"))
    if saving.effect:
        output.say((f"  brimful savings --undo {saving.id}", "cyan"))
    elif saving.can_apply:
        output.say((f"  brimful savings --apply {saving.id}", "cyan"))
    else:
        output.paragraph(f"→ {saving.switch.how}")


def savings(found: Savings, limit: int | None) -> None:
    if not (found.sessions or found.savings):
        output.say("No sessions in this range, so there is nothing to replay.")
        return
    if headline := found.headline("usage"):
        output.say((f"{headline}: {formats.dollars(found.usd)}", "bold"))
    else:
        output.say(("No change of set-up is sure to have saved anything.", "bold"))
    output.paragraph(grounds(found))
    for saving in found.savings[:limit]:
        _saving(saving)
    if more := len(found.savings[limit:]) if limit else 0:
        output.say(("\n" + f"… and {more:,} more: --limit 0 shows them all.", "dim"))
    output.say(("\n--curves shows every limit, and --starts what projects start with.", "dim"))


def _curve(curve: Curve) -> None:
    output.heading(curve.label)
    output.say((f"Today's limit: {curve.source}", "dim"))
    rows = []
    for point in curve.points:
        marks = {
            "today": point == curve.today,
            "recommended": point == curve.recommended,
            "too little room": point.thrashes,
        }
        change = point.usd / curve.today.usd - 1 if curve.today.usd else None
        rows.append(
            (
                formats.tokens(point.limit),
                formats.dollars(point.usd),
                f"{'+' if change and change > 0 else ''}{share_text(change)}" if change else "",
                f"{point.compactions_per_day:.1f}",
                ", ".join(mark for mark, fits in marks.items() if fits),
            )
        )
    output.table((">Limit", ">Cost", ">Change", ">Compactions a day", "*"), rows)


def curves(found: Savings, limit: int | None) -> None:
    output.say(LOSES_DETAIL if found.curves else "No session in this range came near any limit.")
    for curve in found.curves[:limit]:
        _curve(curve)


def starts(found: Savings, limit: int | None) -> None:
    if not found.starts:
        output.say("No session began in this range.")
        return
    rows = [
        (
            start.name,
            f"{start.sessions:,}",
            formats.tokens(start.tokens),
            ", ".join(f"{label} {formats.tokens(n, True)}" for label, n in start.parts),
        )
        for start in found.starts[:limit]
    ]
    output.table(("Project", ">Sessions", ">Starts with", "*Made up of"), rows)
