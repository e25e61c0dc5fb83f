import json
import subprocess
import time
from pathlib import Path

from brimful import launch
from tests.tools.sandbox import HOME, OUT, PROJECT, executable, parser_with

TOOLS = (
    "list_sessions analyze_session rank_token_hogs estimate_cost list_savings diff_context_growth "
    "suggest_compaction get_context_status get_context_timeline get_context_summary"
).split()
failures = []


def arguments(description, **programs):
    """`programs` maps each argument before OUT to the name of the executable that it takes."""
    parser = parser_with(description)
    for name, program in (programs or {"client": "claude"}).items():
        parser.add_argument(name, type=executable, help=f"the native `{program}` executable")
    parser.add_argument("out", type=Path, help="an empty or missing folder, for what was seen")
    return parser.parse_args()


def require_empty(out):
    if out.exists() and any(out.iterdir()):
        raise SystemExit(f"{out} is not empty")


def check(claim, holds, detail=""):
    print("ok    " if holds else "FAILED", claim, "" if holds else detail, flush=True)
    if not holds:
        failures.append(claim)


def finish():
    raise SystemExit(f"{len(failures)} failed" if failures else 0)


def shows(terminal, name, *texts):
    deadline = time.monotonic() + 10
    while not all(text in terminal.screen() for text in texts) and time.monotonic() < deadline:
        terminal.settle(0.2)
    terminal.settle(0.5)
    (OUT / f"{name}.txt").write_text(screen := terminal.screen())
    (OUT / f"{name}.ansi").write_text(terminal.screen(colours=True))
    check(f"{name}: the screen shows {texts}", all(text in screen for text in texts), screen)
    return screen


def brimful(rig, *words, under=()):
    """Run a command in the sandbox, with none of the client's variables but the one for its root.

    `under` is a command that runs it, such as strace.
    """
    environment = {"HOME": str(HOME), "BRIMFUL_HOME": str(HOME / "brimful"), **rig.root_variable}
    command = [*under, *launch.command_line(), *words]
    return subprocess.check_output(command, env=environment, cwd=PROJECT, text=True)


def status(rig):
    return json.loads(brimful(rig, "status", "--json"))
