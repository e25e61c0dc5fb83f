"""`install` and `uninstall`."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from brimful import autostart, settings
from brimful.cli import output
from brimful.cli.options import Arguments, Parser, Run
from brimful.errors import BrimfulError
from brimful.model.client import Client
from brimful.services.embedded import integration
from brimful.services.embedded.integration import Rewiring
from brimful.services.workspace import Workspace


def _add_options(parser: Parser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("--show-changes", action="store_true", help="also print the exact diff")
    parser.add_argument(
        "--client", metavar="NAME", help="only this client (default: each one that you have)"
    )
    parser.add_roots()


def _roots(arguments: Arguments, every: bool = False) -> dict[Path, Client]:
    chosen = settings.Settings()
    with suppress(BrimfulError):  # a broken settings file must not stand in the way
        chosen = settings.load()
    with Workspace(arguments.root, chosen) as workspace:
        found = integration.targets(workspace)
        if every:
            for root in *workspace.roots, *integration.installed_roots():
                found.setdefault(root, workspace.client_of(root))
    wanted = {root: each for root, each in found.items() if arguments.client in (None, each.name)}
    if not wanted:
        names = " or ".join(dict.fromkeys(client.name for client in found.values()))
        raise BrimfulError(f"No folder of a client {arguments.client!r}: give --root, or {names}")
    return wanted


def _for_each(roots: dict[Path, Client], act: Callable[[Path, Client], None]) -> str:
    """Says what failed, if anything. A root that fails, or that is declined, stops no other."""
    failures: dict[str, list[str]] = {}
    for root, client in roots.items():
        try:
            act(root, client)
        except BrimfulError as error:
            failures.setdefault(str(error), []).append(client.words.product)
    if len({client.name for client in roots.values()}) == 1:
        return "; ".join(failures)
    return "; ".join(f"{' and '.join(products)}: {cause}" for cause, products in failures.items())


def _carry_out(change: Rewiring, arguments: Arguments) -> bool:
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
        def add(root: Path, client: Client) -> None:
            changed = _carry_out(integration.plan_install(root), arguments)
            output.say(f"{'Installed' if changed else 'Already installed'} in {root}.")
            offer = f"To give {client.words.assistant} the MCP tools as well, run:\n  "
            output.say(offer, integration.mcp_command(client))

        if failures := _for_each(_roots(arguments), add):
            raise BrimfulError(failures)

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
        def remove(root: Path, _: Client) -> None:
            if _carry_out(integration.plan_uninstall(root), arguments):
                output.say(f"Uninstalled from {root}.")
            elif not arguments.everything:
                output.say(f"Not installed in {root}.")

        roots = _roots(arguments, arguments.everything)
        failures = _for_each(roots, remove)
        if arguments.everything:
            output.confirm("Stop starting Brimful at login?", arguments.yes)
            _stop_starting_at_login()
            output.say("Brimful does not start at login. Its ledger and settings are kept.")
        if failures:
            raise BrimfulError(failures)
        commands = dict.fromkeys(client.installer().MCP_REMOVE for client in roots.values())
        output.say("\n  ".join(["If you registered the MCP server, run:", *commands]))

    return run
