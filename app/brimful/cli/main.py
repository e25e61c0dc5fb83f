"""The `brimful` command. Only the module of the command that runs is imported."""

import sys
from importlib import import_module

from brimful import __version__, heap
from brimful.cli import haste, streams
from brimful.errors import BrimfulError

# A command is a function of its own name in the module. It adds its options to a parser, and
# returns the function that runs it.
COMMANDS = {
    "status": ("session", "How close a session is to auto-compact"),
    "report": ("session", "What fills a session's context, what it costs, and what to do"),
    "evidence": ("session", "Every item of a session, with its tokens and state"),
    "top": ("session", "What takes most room in a session's context"),
    "timeline": ("session", "How a session's context grew, request by request"),
    "turns": ("session", "The conversation turn by turn, with each prompt's growth and cost"),
    "tools": ("session", "Tools, MCP servers, skills, plugins and agents: loaded, used or missing"),
    "skills": ("session", "Skills: loaded, used or missing"),
    "handoff": ("session", "What to keep of a session: as a note for a fresh one, or for /compact"),
    "pin": ("pin", "Keep a sentence through every compaction of a session or a project"),
    "focus": ("focus", "Bring a session's terminal to the front"),
    "sessions": ("history", "List sessions, newest first"),
    "cost": ("history", "What sessions have cost, at API list prices"),
    "savings": ("savings", "Changes of set-up that would have cost less; apply or undo one"),
    "compare": ("history", "Sessions side by side"),
    "stats": (
        "history",
        "A project's starting context, costliest files and tools, and recurring clues",
    ),
    "search": ("history", "Search the text of all sessions"),
    "export": ("privacy", "Write an anonymized transcript for a bug report"),
    "forget": ("privacy", "Remove a session, a project or everything from Brimful's own stores"),
    "demo": ("tray", "Play a generated session up to a warning and a compaction"),
    "install": ("integration", "Add Brimful's hooks and status line to your coding agent"),
    "uninstall": ("integration", "Remove the hooks and status line that `install` added"),
    "config": ("diagnosis", "The settings in force, and where they come from"),
    "doctor": ("diagnosis", "What Brimful found, and what to do about anything missing"),
    "mcp": ("mcp", "Serve read-only MCP tools over standard input and output"),
}
# A client runs these itself. Their `main` takes the arguments as they are, and never fails.
CALLED_BY_CLIENTS = {
    "statusline": "Draw the status line, for a client that runs one",
    "hook": "Handle one of a client's hook events",
}
_SHORT_LIVED = ("session", "history", "savings", "diagnosis")


def _overview() -> str:
    helps = {name: text for name, (_, text) in COMMANDS.items()} | CALLED_BY_CLIENTS
    rows = "".join(f"  {name:<11} {text}\n" for name, text in helps.items())
    alone = "With no command, Brimful starts in the tray. Each command has its own --help."
    return f"commands:\n{rows}\n{alone}"


def _run(arguments: list[str]) -> int:
    from brimful.cli.options import Parser
    from brimful.services import upkeep

    if arguments and not arguments[0].startswith("-"):
        name, *arguments = arguments
        if name not in COMMANDS:
            from difflib import get_close_matches

            near = get_close_matches(name, [*COMMANDS, *CALLED_BY_CLIENTS], 1)
            hint = f"did you mean `brimful {near[0]}`?" if near else "see `brimful --help`"
            raise BrimfulError(f"No command {name!r}: {hint}")
        module, text = COMMANDS[name]
        parser = Parser(prog=f"brimful {name}", description=text + ".")
    else:
        name = module = "tray"
        description = (
            "Warns before a coding session is compacted, and explains its context and cost."
        )
        parser = Parser(
            prog="brimful",
            usage="brimful [COMMAND] [options]",
            description=description,
            epilog=_overview(),
        )
        parser.add_argument("--version", action="version", version=f"Brimful {__version__}")
    if module not in _SHORT_LIVED:
        heap.resume()
    run = getattr(import_module(f"brimful.cli.commands.{module}"), name)(parser)
    parsed = parser.parse_args(arguments)
    upkeep.at_start()
    status: int | None = run(parsed)
    sys.stdout.flush()
    heap.freeze()  # or the exit would walk every object once more
    return status or 0


def _explain(error: Exception) -> str:
    from brimful import logs
    from brimful.redact import redact

    while isinstance(error, ExceptionGroup):  # from the MCP server's tasks
        error = error.exceptions[0]
    if isinstance(error, BrimfulError):
        return redact(str(error))
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename or 'output'}"
    logs.start()
    return logs.unexpected(error)


def main(argv: list[str] | None = None) -> int:
    """Without `argv`, this is the whole of its process."""
    if argv is not None:
        return _main(argv)
    streams.restart_in_utf8()
    heap.pause()  # most commands end before a collection would be worth its time
    haste.import_libraries()
    arguments = sys.argv[1:]
    if arguments and arguments[0] in COMMANDS and COMMANDS[arguments[0]][0] in _SHORT_LIVED:
        return haste.without_teardown(lambda: _main(arguments))
    return _main(arguments)


def _main(arguments: list[str]) -> int:
    if arguments and arguments[0] in CALLED_BY_CLIENTS:
        import_module(f"brimful.cli.embedded.{arguments[0]}").main(arguments[1:])
        return 0
    streams.prepare()
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        return 0
    except Exception as error:
        streams.complain(_explain(error))
        return 1
    finally:
        streams.settle(sys.stdout)
        streams.settle(sys.stderr)
