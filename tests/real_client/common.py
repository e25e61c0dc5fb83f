import argparse
import json
import subprocess
from pathlib import Path

from brimful import launch
from tests.tools.recorder.driver import HOME, PROJECT

failures = []


def arguments(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("client", type=Path, help="the native `claude` executable")
    parser.add_argument("out", type=Path, help="an empty or missing folder, for what was seen")
    given = parser.parse_args()
    if not given.client.is_file():
        parser.error(f"{given.client} is not a file")
    return given


def require_empty(out):
    if out.exists() and any(out.iterdir()):
        raise SystemExit(f"{out} is not empty")


def check(claim, holds, detail=""):
    print("ok    " if holds else "FAILED", claim, "" if holds else detail, flush=True)
    if not holds:
        failures.append(claim)


def finish():
    raise SystemExit(f"{len(failures)} failed" if failures else 0)


def brimful(rig, *words):
    """Run a command in the sandbox, with none of the client's variables."""
    environment = {
        "HOME": str(HOME),
        "CLAUDE_CONFIG_DIR": str(rig.config),
        "BRIMFUL_HOME": str(HOME / "brimful"),
    }
    command = [*launch.command_line(), *words]
    return subprocess.check_output(command, env=environment, cwd=PROJECT, text=True)


def status(rig):
    return json.loads(brimful(rig, "status", "--json"))
