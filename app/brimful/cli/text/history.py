"""History, for people."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING

from brimful import palette
from brimful.cli.output import Cell, columns, heading, paragraph, say, table
from brimful.cli.text import cost as cost_text
from brimful.formats import UNKNOWN, count, dollars, moment, percent, short_id, tokens
from brimful.services.history.history import History, Session
from brimful.services.roots import products_if_mixed

if TYPE_CHECKING:
    from brimful.services.history.comparison import Compared, Stats
    from brimful.services.history.search import Hit

_SPARKS = "▁▂▃▄▅▆▇█"
_SPARK_WIDTH = 20
_WIDE = 110  # columns from which there is room for both a date and a time
_NAMED_PROJECTS = 8


def _last_active(when: float | None) -> str:
    if columns() >= _WIDE:
        return moment(when)
    day = moment(when, "%Y-%m-%d")
    return moment(when, "today %H:%M") if day == date.today().isoformat() else day


def sessions(found: Sequence[Session], past: History) -> None:
    if not found:
        roots = ", ".join(map(str, past.workspace.roots))
        say(f"No sessions found in {roots}. Start one, give --root, or try `brimful demo`.")
        return
    products = products_if_mixed(past.clients)
    rows = (
        (
            short_id(s.session_id),
            *([products[s.client]] if products else []),
            ("live", palette.LEVEL["ok"]) if s.live else _last_active(s.updated),
            s.project_name,
            f"{s.requests:,}",
            percent(s.peak_fill),
            dollars(s.usd),
            s.title or "",
        )
        for s in found
    )
    first = ("Id", "Client") if products else ("Id",)
    table((*first, "Last active", "~Project", "?>Requests", "?>Peak", "?>Cost", "*Title"), rows)
    if len(past.sessions) > len(found):
        say((f"The newest {len(found):,} of {len(past.sessions):,}. --limit 0 shows all.", "dim"))


def _sparkline(contexts: Sequence[int], top: int) -> str:
    width = min(_SPARK_WIDTH, len(contexts))
    peaks = (
        max(contexts[n * len(contexts) // width : (n + 1) * len(contexts) // width])
        for n in range(width)
    )
    return "".join(_SPARKS[(len(_SPARKS) - 1) * peak // top] for peak in peaks)


def compared(found: Sequence["Compared"]) -> None:
    top = max((context for each in found for _, context in each.trajectory), default=0) or 1
    columns = []
    for each in found:
        session = each.session
        columns.append(
            {
                "Title": session.name,
                "Project": session.project_name,
                "Started": moment(session.started),
                "Models": ", ".join(session.models),
                "Trajectory": _sparkline([context for _, context in each.trajectory], top),
                "Requests": f"{session.requests:,}",
                "Cost": dollars(session.usd),
                "First context": tokens(session.first_context),
                "Peak context": tokens(session.peak_context),
                "Peak fill": percent(session.peak_fill),
                "Compactions": str(session.compactions),
                "Habits": str(each.habits.score) if each.habits else UNKNOWN,
            }
            | {share.category.label: tokens(share.tokens, True) for share in each.composition}
        )
    names = dict.fromkeys(name for column in columns for name in column)
    rows: Iterable[list[Cell]] = (
        [(name, "dim"), *(column.get(name, UNKNOWN) for column in columns)] for name in names
    )
    table(("", *(f"~>{short_id(each.session.session_id)}" for each in found)), rows)


def stats(found: "Stats") -> None:
    if not found.sessions:
        say("No sessions found.")
        return
    often = f", one every {found.requests_per_compaction:,} requests" if found.compactions else ""
    where = f" in {count(len(found.projects), 'project')}" if len(found.projects) > 1 else ""
    say(
        f"{count(found.sessions, 'session')}{where} · {count(found.compactions, 'compaction')} "
        f"({found.auto_compactions:,} automatic){often}"
    )
    heading("Cost")
    cost_text.show(found.cost, "Model")
    heading("Context at the start of a session")
    if starts := found.starts:
        sizes = [start.tokens for start in starts]
        say(f"{tokens(sizes[0])} {_sparkline(sizes, max(max(sizes), 1))} {tokens(sizes[-1])}")
        for start in starts:
            if start.growth:
                say(
                    f"  {moment(start.time, '%Y-%m-%d')}  +{tokens(start.growth)}: "
                    f"{start.cause or 'the cause is not recorded'}"
                )
    elif len(found.projects) > 1:
        more = len(found.projects) - _NAMED_PROJECTS
        names = ", ".join(found.projects[:_NAMED_PROJECTS]) + (f" and {more:,} more" * (more > 0))
        paragraph(f"Each project has its own. To see one, name it with --project: {names}")
    else:
        say(("It is not recorded for these sessions.", "dim"))
    for title, spenders in (
        ("Files that cost most", found.files),
        ("Tools that cost most", found.tools),
    ):
        if spenders:
            heading(title)
            table(
                (">Carrying cost", ">Tokens", "~Name"),
                [(dollars(s.carrying_usd), tokens(s.tokens, True), s.name) for s in spenders[:10]],
            )
    if found.clues:
        heading("Clues that keep coming back")
        for clue in found.clues:
            say(
                (f"In {count(clue.sessions, 'session')}", "bold"),
                f", most lately: {clue.example}\n  → {clue.action}",
            )
    if gone := found.sessions - found.sessions_read:
        say(
            (
                f"\nFiles, tools and clues leave out {count(gone, 'deleted transcript')}.",
                "dim",
            )
        )


def hits(found: Iterable["Hit"], query: str, limit: int | None) -> None:
    """Prints each match as it is found."""
    session, number = None, 0
    for number, hit in enumerate(found, 1):
        if hit.session_id != session:
            session = hit.session_id
            say(
                "\n" * (number > 1),
                (short_id(hit.session_id), "cyan"),
                " ",
                (hit.title or "", "bold"),
            )
        start = max(0, hit.snippet.lower().find(query.strip().lower()))
        end = start + len(query.strip())
        where = f"  {moment(hit.time)} {hit.kind.replace('_', ' ')}  "
        say(
            (where, "dim"),
            hit.snippet[:start],
            (hit.snippet[start:end], "bold underline"),
            hit.snippet[end:],
        )
    if not number:
        say("No matches.")
    elif number == limit:
        say((f"The first {limit:,}. --limit 0 shows all.", "dim"))
