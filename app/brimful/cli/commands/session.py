"""The commands about one session."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from brimful import paths
from brimful.cli import output
from brimful.cli.options import Arguments, Parser, Run, limit_of
from brimful.cli.text import status as status_text
from brimful.errors import BrimfulError
from brimful.services.session import meter
from brimful.services.workspace import Workspace

if TYPE_CHECKING:
    from brimful.model.report import Report


def status(parser: Parser) -> Run:
    parser.add_session()
    parser.add_formats()

    def run(arguments: Arguments) -> None:
        with Workspace(arguments.root) as workspace:
            found = meter.status(workspace, arguments.session)
        (output.print_json if arguments.json else status_text.show)(found)

    return run


def _about_thread(parser: Parser) -> None:
    parser.add_session()
    parser.add_argument(
        "--agent", default="", metavar="ID", help="a subagent's thread, in place of the main one"
    )


def _read(arguments: Arguments, recent: bool = False, turns: bool = False) -> "Report":
    from brimful.services.session.inspection import Depth, figures

    depth = Depth.RECENT if recent else Depth.WHOLE if turns else Depth.WHOLE_NO_TURNS
    with Workspace(arguments.root) as workspace:
        return figures(workspace, arguments.session, arguments.agent, depth)


def _emit(
    arguments: Arguments, rows: Iterable[dict[str, object]], columns: tuple[str, ...]
) -> bool:
    """Print rows as JSON or CSV, if either was asked for."""
    if arguments.json:
        output.print_json_rows(rows)
    elif arguments.csv:
        output.print_csv(rows, columns)
    return bool(arguments.json or arguments.csv)


def report(parser: Parser) -> Run:
    from brimful.services.session import inspection, serialize

    _about_thread(parser)
    text = "in a session over 8 MB, itemise what earlier compactions dropped, as well as the last"
    parser.add_argument("--full", action="store_true", help=text)
    parser.add_formats()

    def run(arguments: Arguments) -> None:
        depth = inspection.Depth.WHOLE_NO_TURNS if arguments.full else inspection.Depth.RECENT
        with Workspace(arguments.root) as workspace:
            session, agent = arguments.session, arguments.agent
            found = inspection.report(workspace, session, agent, depth, handoff=False)
        if arguments.json:
            output.print_json(serialize.report(found))
        else:
            from brimful.cli.text import report as report_text

            report_text.report(found)

    return run


def evidence(parser: Parser) -> Run:
    from brimful.cli.text import report as report_text
    from brimful.model.item import Category, ItemState
    from brimful.services.session import serialize

    _about_thread(parser)
    parser.add_argument(
        "--state", choices=[str(state) for state in ItemState], help="only items in this state"
    )
    parser.add_argument(
        "--category",
        choices=[str(c) for c in Category],
        metavar="NAME",
        help="only this category: %(choices)s",
    )
    parser.add_argument("--tool", metavar="NAME", help="only this tool's calls, results and schema")
    parser.add_limit(100, "items, the latest ones")
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        found = _read(arguments)
        matching = [
            item
            for item in found.items
            if arguments.state in (None, item.state) and arguments.category in (None, item.category)
            if not arguments.tool or arguments.tool.lower() == (item.tool or "").lower()
        ]
        items = matching[-(limit_of(arguments) or len(matching)) :]
        if not _emit(arguments, (serialize.item(found, item) for item in items), serialize.ITEM):
            report_text.evidence(items, len(matching))

    return run


def top(parser: Parser) -> Run:
    from brimful.cli.text import report as report_text
    from brimful.services.session import serialize

    _about_thread(parser)
    parser.add_argument(
        "--by",
        choices=("item", "tool", "file", "server"),
        default="item",
        help="how to group (default: item)",
    )
    parser.add_limit(20, "rows")
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        found = _read(arguments, recent=True)
        hogs = found.largest(arguments.by, limit_of(arguments) or len(found.items))
        if not _emit(arguments, [serialize.hog(hog) for hog in hogs], serialize.HOG):
            report_text.largest(found, hogs)

    return run


def timeline(parser: Parser) -> Run:
    from brimful.cli.text import report as report_text
    from brimful.services.session import serialize

    _about_thread(parser)
    parser.add_limit(60, "requests, the latest ones")
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        limit = limit_of(arguments)
        # JSON has each request's composition, which needs the rows that a compaction kept.
        found = _read(arguments, recent=bool(limit) and not arguments.json)
        if limit and not found.explains_last(limit):
            found = _read(arguments)
        steps = found.steps[-(limit or len(found.steps)) :]
        if not _emit(arguments, (serialize.step(found, step) for step in steps), serialize.STEP):
            report_text.timeline(found, steps)

    return run


def turns(parser: Parser) -> Run:
    from brimful.cli.text import turns as turns_text
    from brimful.services.session import turn_rows

    _about_thread(parser)
    text = "unfold turn N into its replies, tool calls and results; -1 is the last"
    parser.add_argument("--turn", type=int, metavar="N", help=text)
    parser.add_argument("--full", action="store_true", help="with --turn, cut no output short")
    parser.add_limit(60, "turns, the latest ones")
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        found, number = _read(arguments, turns=True), arguments.turn
        if number is None:
            chosen = found.turns[-(limit_of(arguments) or len(found.turns)) :]
        elif 0 < abs(number) <= len(found.turns):
            chosen = (found.turns[number - 1 if number > 0 else number],)
        else:
            raise BrimfulError(f"There is no turn {number}: the session has {len(found.turns):,}")
        rows = [turn_rows.row(found, turn) for turn in chosen]
        if number and arguments.json:
            rows[0]["entries"] = list(turn_rows.entries(found, chosen[0]))
        if _emit(arguments, rows, turn_rows.COLUMNS):
            return
        if number:
            turns_text.unfolded(found, chosen[0], arguments.full)
        else:
            turns_text.listing(found, chosen)

    return run


def tools(parser: Parser, kind: str | None = None) -> Run:
    from brimful.cli.text import report as report_text
    from brimful.services.session import serialize

    _about_thread(parser)
    parser.add_formats(csv=True)

    def run(arguments: Arguments) -> None:
        found = [each for each in _read(arguments).extensions if kind in (None, each.kind)]
        if not _emit(arguments, [serialize.extension(each) for each in found], serialize.EXTENSION):
            report_text.extensions(found)

    return run


def skills(parser: Parser) -> Run:
    return tools(parser, "skill")


def handoff(parser: Parser) -> Run:
    from brimful.services.session.handoff import ask, compact_command, note, read, too_long

    _about_thread(parser)
    parser.add_argument(
        "--compact", action="store_true", help="print a /compact command in place of the note"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write to this file, which must not exist"
    )

    def run(arguments: Arguments) -> None:
        with Workspace(arguments.root) as workspace:
            found = read(workspace, arguments.session, arguments.agent)
        text = compact_command(found) + "\n" if arguments.compact else note(found)
        if arguments.output:
            with paths.create(arguments.output) as stream:
                stream.write(text.encode())
        else:
            sys.stdout.write(text)
        if not arguments.compact:
            ask(found)
        elif advice := too_long(found.words, text.strip()):
            print("brimful:", advice, file=sys.stderr)

    return run
