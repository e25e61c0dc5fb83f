"""`savings`."""

from msgspec.structs import asdict, replace

from brimful.cli import output
from brimful.cli.commands.history import add_filters, opened
from brimful.cli.options import Arguments, Parser, Run, limit_of
from brimful.errors import BrimfulError
from brimful.services.history import history
from brimful.services.savings import changes, proposals
from brimful.services.savings.changes import Change
from brimful.services.workspace import Workspace

_COLUMNS = (
    "id", "kind", "name", "title", "usd", "share", "tokens_per_request", "basis", "state",
    "upper_bound", "usd_alone",
)  # fmt: skip


def _carry_out(change: Change, arguments: Arguments) -> None:
    id = change.record.saving.id
    if arguments.json:
        changes.carry_out(change)
        files = [str(each.path) for each in change.rewrites]
        state = "proposed" if change.undoes else "applied"
        output.print_json({"id": id, "state": state, "files": files, "notes": change.notes})
        return
    for text in *change.summary, *change.notes:
        output.paragraph(text)
    output.confirm("Make this change?", arguments.yes, change.diff)
    for backup in changes.carry_out(change):
        output.say(f"The earlier file is kept as {backup}")
    if change.undoes:
        output.say("Undone.")
    else:
        output.say("Applied. `brimful savings` will show its real effect in later sessions.")
        output.say(f"To take it back: brimful savings --undo {id}")


def savings(parser: Parser) -> Run:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--apply", metavar="ID", help="show a saving's change, ask, and make it")
    action.add_argument("--undo", metavar="ID", help="take an applied saving back")
    action.add_argument(
        "--curves", action="store_true", help="each model's cost and compactions at every limit"
    )
    action.add_argument(
        "--starts", action="store_true", help="projects by the context that a session starts with"
    )
    action.add_argument(
        "--brief", action="store_true", help="the last 30 days in one line, as in the Now panel"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    add_filters(parser)
    parser.add_limit(15, "savings")
    parser.add_formats(csv=True)

    def show(arguments: Arguments) -> None:
        with opened(arguments) as past:
            found = output.finish(proposals.propose(past, parallel=True), "Replaying sessions")
        limit, other = limit_of(arguments), arguments.curves or arguments.starts
        if arguments.json:
            rows = found.curves if arguments.curves else found.starts if other else found.savings
            output.print_json(rows[:limit])
        elif arguments.csv:
            if other:
                raise BrimfulError("--curves and --starts come as text or as --json")
            output.print_csv(map(asdict, found.savings[:limit]), _COLUMNS)
        else:
            from brimful.cli.text import savings as text

            (text.curves if arguments.curves else text.starts if other else text.savings)(
                found, limit
            )

    def run(arguments: Arguments) -> None:
        if arguments.brief:
            if arguments.since or arguments.until:
                raise BrimfulError("--brief is about the last 30 days, and takes no dates")
            month = replace(
                proposals.last_month(), project=arguments.project, client=arguments.client
            )
            with Workspace(arguments.root) as workspace:
                past = output.finish(history.read(workspace, month), "Reading")
                found = output.finish(proposals.propose(past), "Replaying sessions")
            print(found.headline("last month") or "")
        elif arguments.apply is None and arguments.undo is None:
            show(arguments)
        elif arguments.json and not arguments.yes:
            raise BrimfulError("With --json there is no question to answer, so give --yes")
        elif arguments.undo is not None:
            _carry_out(changes.plan_undo(arguments.undo), arguments)
        else:
            with opened(arguments) as past:
                work = proposals.find(past, arguments.apply, parallel=True)
                saving = output.finish(work, "Replaying sessions")
            _carry_out(changes.plan_apply(saving), arguments)

    return run
