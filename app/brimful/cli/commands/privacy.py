"""The commands that take things out: `export` and `forget`."""

import sys
from contextlib import nullcontext
from pathlib import Path

from brimful import formats, paths
from brimful.cli.options import SESSION, Arguments, Parser, Run
from brimful.cli.output import confirm, finish
from brimful.errors import BrimfulError
from brimful.redact import shown
from brimful.services.history import history, privacy
from brimful.services.session import meter
from brimful.services.session.export import anonymized
from brimful.services.workspace import Workspace


def export(parser: Parser) -> Run:
    parser.add_session()
    parser.add_argument(
        "--anonymize",
        action="store_true",
        required=True,
        help="keep the structure and usage, and none of the text or paths",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write to this file, which must not exist"
    )

    def run(arguments: Arguments) -> None:
        with Workspace(arguments.root) as workspace:
            place = meter.find(workspace, arguments.session)
        with (
            paths.create(arguments.output)
            if arguments.output
            else nullcontext(sys.stdout.buffer) as stream
        ):
            stream.writelines(anonymized(place))

    return run


def forget(parser: Parser) -> Run:
    parser.add_argument(
        "session",
        nargs="?",
        metavar="SESSION",
        help=SESSION,
    )
    parser.add_argument("--project", metavar="NAME", help="every session of a project")
    parser.add_argument(
        "--all", action="store_true", help="everything, or with --root that root's history"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_roots(must_exist=False)

    def run(arguments: Arguments) -> None:
        if (arguments.session is not None) + (arguments.project is not None) + arguments.all != 1:
            raise BrimfulError("Name one of: a session, --project or --all")
        with Workspace(arguments.root) as workspace:
            plan = _plan(workspace, arguments)
            _show(plan)
            what = formats.count(len(plan.sessions), "session")
            confirm(
                f"Forget {what}? What a deleted transcript cost cannot be read again.",
                arguments.yes,
            )
            plan.carry_out()
        print(
            f"Forgot {what}." + " Transcripts that still exist will be read again." * arguments.all
        )

    return run


def _plan(workspace: Workspace, arguments: Arguments) -> privacy.Plan:
    if arguments.all:
        return privacy.Planner(workspace).all()
    finish(history.read(workspace, history.Filter(), parallel=True), "Reading transcripts")
    planner = privacy.Planner(workspace)
    if arguments.project is not None:
        return planner.project(arguments.project)
    return planner.session(arguments.session)


def _show(plan: privacy.Plan) -> None:
    lines = ["Sessions:"] if plan.sessions else []
    for id, project, title in plan.sessions:
        lines.append(f"  {shown(id)}  {project}" + (f" · {title}" if title else ""))
    lines += [
        "This removes:",
        *(f"  {trace.name}" for trace in plan.traces),
        "No transcript is changed.",
    ]
    print("\n".join(lines))
