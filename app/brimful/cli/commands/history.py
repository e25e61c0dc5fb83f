"""The commands about many sessions."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from msgspec.structs import asdict, replace

from brimful import formats
from brimful.cli import output
from brimful.cli.options import Arguments, Parser, Run, limit_of
from brimful.errors import BrimfulError
from brimful.model.cost import BUCKETS
from brimful.services.history import history
from brimful.services.history.change import explained_cost
from brimful.services.history.filter import DATE_FORMS
from brimful.services.history.history import Filter, History, Session
from brimful.services.history.periods import PERIODS
from brimful.services.workspace import Workspace


def add_filters(parser: Parser) -> None:
    parser.add_argument(
        "--project", metavar="NAME", help="only this project, by its name or its folder"
    )
    parser.add_argument(
        "--since",
        type=history.parse_day,
        metavar="DAY",
        help=f"from this local day or month: {DATE_FORMS}",
    )
    parser.add_argument(
        "--until",
        type=history.parse_last_day,
        metavar="DAY",
        help="up to and including this local day or month",
    )
    parser.add_argument(
        "--client",
        metavar="NAME",
        help="only this client's sessions; `cost --by client` lists the names",
    )
    parser.add_roots()


@contextmanager
def opened(arguments: Arguments) -> Iterator[History]:
    """History, brought up to date, under whatever filters the command has."""
    filter = Filter(*(getattr(arguments, name, None) for name in Filter.__struct_fields__))
    with Workspace(arguments.root) as workspace:
        yield output.finish(history.read(workspace, filter, parallel=True), "Reading transcripts")
        as_text = not (getattr(arguments, "json", True) or arguments.csv)
        if as_text and (troubles := history.troubles(workspace)):
            lines, files = (
                sum(t.skipped_lines for t in troubles),
                sum(bool(t.error) for t in troubles),
            )
            skipped = [
                formats.count(n, f"unreadable {noun}")
                for n, noun in ((lines, "line"), (files, "file"))
                if n
            ]
            output.say((f"Skipped {' and '.join(skipped)}: `brimful doctor` says where.", "dim"))


def _print_sessions_csv(found: list[Session]) -> None:
    rows = (
        asdict(s)
        | {
            "started": output.iso(s.started),
            "updated": output.iso(s.updated),
            "models": ", ".join(s.models),
        }
        for s in found
    )
    output.print_csv(rows, Session.__struct_fields__)


def sessions(parser: Parser) -> Run:
    add_filters(parser)
    parser.add_argument(
        "--live",
        action="store_true",
        help="only those that are running, most urgent first, with their state",
    )
    parser.add_limit(40, "sessions")
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        with opened(arguments) as past:
            if arguments.live:
                from brimful.cli.commands import live

                live.show(arguments, past)
                return
            found = past.sessions[: limit_of(arguments)]
            if arguments.json:
                output.print_json(found)
            elif arguments.csv:
                _print_sessions_csv(found)
            else:
                from brimful.cli.text import history as history_text

                history_text.sessions(found, past)

    return run


def cost(parser: Parser) -> Run:
    parser.add_argument(
        "--by",
        choices=history.GROUPINGS,
        default="day",
        help="one row for each (default: day)",
    )
    add_filters(parser)
    parser.add_limit(40, "rows")
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        with opened(arguments) as past:
            found, limit = explained_cost(past, arguments.by), limit_of(arguments)
            if not (arguments.json or arguments.csv):
                from brimful.cli.text import cost as cost_text

                cost_text.show(found, arguments.by, limit, explain=True)
                return
            rows = found.rows[-limit:] if limit and arguments.by in PERIODS else found.rows[:limit]
            if arguments.json:
                output.print_json(replace(found, rows=rows))
            else:
                columns = ("key", "label", "usd", "requests", *BUCKETS, "unpriced_requests")
                output.print_csv((asdict(row) | asdict(row.tokens) for row in rows), columns)

    return run


def compare(parser: Parser) -> Run:
    from brimful.cli.text import history as history_text
    from brimful.services.history import comparison

    parser.add_argument(
        "sessions",
        nargs="+",
        metavar="SESSION",
        help="two or more ids, unique prefixes, paths, or `latest`",
    )
    parser.add_roots()
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        if len(arguments.sessions) < 2:
            raise BrimfulError("Name two or more sessions to compare")
        with opened(arguments) as past:
            chosen = [past.find(name) for name in arguments.sessions]
            if arguments.csv:
                _print_sessions_csv(chosen)
                return
            found = output.finish(
                comparison.compare(past, chosen, parallel=True), "Reading sessions"
            )
            (output.print_json if arguments.json else history_text.compared)(found)

    return run


def stats(parser: Parser) -> Run:
    from brimful.cli.text import history as history_text
    from brimful.services.history import comparison

    add_filters(parser)
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        with opened(arguments) as past:
            found = output.finish(comparison.stats(past, parallel=True), "Reading sessions")
            if arguments.csv:
                spenders = [("file", each) for each in found.files] + [
                    ("tool", each) for each in found.tools
                ]
                rows = ({"kind": kind} | asdict(each) for kind, each in spenders)
                output.print_csv(rows, ("kind", "name", "tokens", "carrying_usd"))
            else:
                (output.print_json if arguments.json else history_text.stats)(found)

    return run


def search(parser: Parser) -> Run:
    from brimful.cli.text import history as history_text
    from brimful.services.history.search import Hit
    from brimful.services.history.search import search as search_sessions

    parser.add_argument(
        "words", nargs="+", metavar="TEXT", help="plain text, found in any letter case"
    )
    add_filters(parser)
    parser.add_limit(50, "matches")
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        query, limit = " ".join(arguments.words), limit_of(arguments)
        with opened(arguments) as past:
            found = search_sessions(past.workspace, past.sessions, query, parallel=True)
            hits = islice((hit for each in found for hit in each.hits), limit)
            if arguments.json:
                output.print_json(list(hits))
            elif arguments.csv:
                output.print_csv(
                    (asdict(hit) | {"time": output.iso(hit.time)} for hit in hits),
                    Hit.__struct_fields__,
                )
            else:
                history_text.hits(hits, query, limit)

    return run
