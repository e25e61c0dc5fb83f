"""`install` and `uninstall`."""

from contextlib import suppress
from pathlib import Path

from brimful import autostart, settings
from brimful.cli import output
from brimful.cli.options import Arguments, Parser, Run
from brimful.errors import BrimfulError
from brimful.services.embedded import integration
from brimful.services.embedded.integration import Change
from brimful.services.workspace import Workspace


def _add_options(parser: Parser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("--show-changes", action="store_true", help="also print the exact diff")
    parser.add_roots()


def _roots(arguments: Arguments, every: bool = False) -> list[Path]:
    chosen = settings.Settings()
    with suppress(BrimfulError):  # a broken settings file must not stand in the way
        chosen = settings.load()
    with Workspace(arguments.root, chosen) as workspace:
        if every:
            return list(dict.fromkeys([*workspace.roots, *integration.installed_roots()]))
        return workspace.roots if arguments.root else [integration.default_root(workspace)]


def _carry_out(change: Change, arguments: Arguments) -> bool:
    """Explain a change, ask and make it. False where there was nothing to do."""
    for text in *change.summary, *change.notes:
        output.paragraph(text)
    if change.diff:
        if arguments.show_changes:
            output.diff(change.diff)
        output.confirm("Make this change?", arguments.yes, change.diff)
    if backup := integration.apply(change):
        output.say(f"The earlier file is kept as {backup}")
    return bool(change.diff)


def install(parser: Parser) -> Run:
    _add_options(parser)

    def run(arguments: Arguments) -> None:
        for root in _roots(arguments):
            changed = _carry_out(integration.plan_install(root), arguments)
            output.say(f"{'Installed' if changed else 'Already installed'} in {root}.")
        output.say("To give Claude the MCP tools as well, run:\n  ", integration.mcp_command())

    return run


def _stop_starting_at_login() -> None:
    autostart.set_enabled(False)
    with suppress(BrimfulError):  # a file that cannot be read starts nothing either
        if settings.load().start_at_login:
            settings.save({("start_at_login",): False})


def uninstall(parser: Parser) -> Run:
    _add_options(parser)
    parser.add_argument(
        "--everything",
        action="store_true",
        help="from every root that it was installed to, and the start at login; the ledger stays",
    )

    def run(arguments: Arguments) -> None:
        failures = []
        for root in _roots(arguments, arguments.everything):
            try:
                if _carry_out(integration.plan_uninstall(root), arguments):
                    output.say(f"Uninstalled from {root}.")
                elif not arguments.everything:
                    output.say(f"Not installed in {root}.")
            except BrimfulError as error:  # the other roots still get their turn
                failures.append(str(error))
        if arguments.everything:
            output.confirm("Stop starting Brimful at login?", arguments.yes)
            _stop_starting_at_login()
            output.say("Brimful does not start at login. Its ledger and settings are kept.")
        if failures:
            raise BrimfulError("; ".join(failures))
        output.say("If you registered the MCP server, run:\n  claude mcp remove brimful")

    return run
