"""`brimful mcp`. The SDK takes most of a second to import, so `--help` goes without it."""

from brimful import heap
from brimful.cli.options import Arguments, Parser, Run


def mcp(parser: Parser) -> Run:
    parser.add_roots()
    parser.epilog = "`brimful install` prints the command that registers it with your client."

    def run(arguments: Arguments) -> None:
        from brimful import logs
        from brimful.cli.mcp.tools import Server
        from brimful.services.session.queries import Queries
        from brimful.services.workspace import Workspace
        from brimful.settings import Settings

        logs.start()
        with Workspace(arguments.root, Settings()) as workspace:  # each call reads the settings
            server = Server(Queries(workspace))
            heap.freeze()  # or each full collection walks the whole SDK, in the middle of a call
            server.run("stdio")

    return run
