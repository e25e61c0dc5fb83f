"""The command that goes to a session."""

import sys

from brimful.cli import output
from brimful.cli.options import Arguments, Parser, Run
from brimful.services.session import focus as service
from brimful.services.session import meter
from brimful.services.workspace import Workspace


def focus(parser: Parser) -> Run:
    parser.add_session()
    parser.add_formats()

    def run(arguments: Arguments) -> int:
        reached, failure = None, None
        with Workspace(arguments.root) as workspace:
            given = arguments.session
            place = meter.find(workspace, None) if given is None else workspace.locate(given)
            try:
                reached = service.focus(workspace, place)
            except service.CannotFocus as error:
                failure = error
        if arguments.json:
            way_back = service.way_back(place)
            output.print_json(
                {
                    "session_id": place.session_id,
                    "focused": reached is not None,
                    "exact": reached.exact if reached else None,
                    "through": reached.through if reached else (),
                    "cause": failure.cause if failure else None,
                    "folder": way_back.folder,
                    "resume": way_back.resume,
                }
            )
        elif reached:
            doubt = "" if reached.exact else " The session may be in another of its tabs."
            print(f"Its terminal is in front ({', '.join(reached.through)}).{doubt}")
        if failure:  # printed here, since `main` would close up the spaces in a folder's name
            print("brimful:", failure, file=sys.stderr)
        return 1 if failure else 0

    return run
