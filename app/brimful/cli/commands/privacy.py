"""The commands that take things out: `export` and `forget`."""

import sys
from contextlib import nullcontext
from pathlib import Path

from brimful import formats, paths
from brimful.cli.commands import history
from brimful.cli.options import SESSION, Arguments, Parser, Run
from brimful.cli.output import confirm
from brimful.errors import BrimfulError
from brimful.services.history import privacy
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
    parser.add_argument("--all", action="store_true", help="everything")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_roots()

    def run(arguments: Arguments) -> None:
        if (arguments.session is not None) + (arguments.project is not None) + arguments.all != 1:
            raise BrimfulError("Name one of: a session, --project or --all")
        if arguments.all:
            confirm(
                "Forget all history? What deleted transcripts cost cannot be read again.",
                arguments.yes,
            )
            with Workspace(arguments.root) as workspace:
                privacy.forget(workspace, None)
            print("Forgot everything. Transcripts that still exist will be read again.")
            return
        with history.opened(arguments) as past:
            ids = (
                past.ids
                if arguments.project is not None
                else {history.find(past, arguments.session).session_id}
            )
            what = formats.count(len(ids), "session")
            confirm(f"Forget {what}? Claude Code's own files stay.", arguments.yes)
            privacy.forget(past.workspace, ids)
            print(f"Forgot {what}.")

    return run
