"""The command that adds, lists and removes pins."""

import sys

from brimful.cli import output
from brimful.cli.options import SESSION, Arguments, Parser, Run
from brimful.errors import BrimfulError
from brimful.formats import basename, count, short_id
from brimful.model.handoff import Pin
from brimful.redact import plain, shown
from brimful.services.history import history
from brimful.services.session import meter, pins
from brimful.services.workspace import Workspace


def _scope(workspace: Workspace, arguments: Arguments) -> pins.PinOwner:
    if arguments.project is None:
        return pins.scope_of(workspace, meter.find(workspace, arguments.session))
    output.finish(history.read(workspace, history.Filter(), parallel=True), "Reading transcripts")
    return pins.project_named(workspace, arguments.project)


def _whose(owner: Pin | pins.PinOwner) -> str:
    project = shown(basename(owner.project or "")) or "no project"
    return f"session {shown(short_id(owner.session))} of {project}" if owner.session else project


def _json(number: int, pin: Pin) -> dict[str, object]:
    return {
        "number": number,
        "text": pin.text,
        "scope": "session" if pin.session else "project",
        "session_id": pin.session,
        "project": pin.project,
    }


def _list(scope: pins.PinOwner, as_json: bool) -> None:
    found = list(enumerate(pins.listed(scope), 1))
    if as_json:
        output.print_json([_json(number, pin) for number, pin in found])
    elif not found:
        print(f'No pins for {_whose(scope)}. Add one with `brimful pin "TEXT"`.')
    else:
        for number, pin in found:
            print(f"{number}. {plain(pin.text)}  ({_whose(pin)})")


def pin(parser: Parser) -> Run:
    parser.add_argument("text", nargs="*", metavar="TEXT", help="the sentence to pin")
    parser.add_argument("--list", action="store_true", help="list the pins, with their numbers")
    parser.add_argument("--remove", type=int, metavar="N", help="remove number N of that list")
    whose = parser.add_mutually_exclusive_group()
    whose.add_argument("--session", help=f"{SESSION} (default: the active session)")
    whose.add_argument("--project", metavar="NAME", help="a project's name or folder")
    parser.add_roots()
    parser.add_formats()

    def run(arguments: Arguments) -> None:
        if bool(arguments.text) + arguments.list + (arguments.remove is not None) != 1:
            raise BrimfulError("Give one of: a sentence to pin, --list or --remove N")
        with Workspace(arguments.root) as workspace:
            scope = _scope(workspace, arguments)
        for problem in pins.problems():
            print("brimful:", plain(problem), file=sys.stderr)
        if arguments.list:
            _list(scope, arguments.json)
            return
        if arguments.text:
            chosen = pins.add(scope, " ".join(arguments.text))
            number, done = pins.listed(scope).index(chosen) + 1, "Pinned to"
        else:
            found, number, done = pins.listed(scope), arguments.remove, "Removed from"
            if not 1 <= number <= len(found):
                raise BrimfulError(
                    f"No pin {number}: {_whose(scope)} has {count(len(found), 'pin')}"
                )
            pins.remove(chosen := found[number - 1])
        if arguments.json:
            output.print_json(_json(number, chosen))
        else:
            print(f"{done} {_whose(chosen)}: {plain(chosen.text)}")

    return run
