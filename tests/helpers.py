"""Short ways for tests to ask Brimful about a session that they have written."""

import json
import os
import subprocess
import sys
import time

from brimful import paths
from brimful.services.session import inspection, meter
from brimful.services.workspace import Workspace

LONG_AGO = 1_795_000_000  # 18 November 2026, 11:06 UTC
BRIMFUL = [sys.executable, "-m", "brimful"]


def status_of(session):
    with Workspace([session.root]) as workspace:
        return meter.status(workspace, str(session.path))


def report_of(session, agent=""):
    with Workspace([session.root]) as workspace:
        return inspection.report(workspace, str(session.path), agent)


def use(session, context, tool, result, error=False, output=50, **arguments):
    """One request that calls a tool, and the tool's result."""
    call = session.call(tool, **arguments)
    session.reply(context, output, [call])
    session.result(call, result, error)
    return call


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def write_settings(text):
    paths.write_atomically(paths.settings_file(), text.encode())


def run(*arguments, input="", **environment):
    """Run the `brimful` command in a process of its own."""
    return subprocess.run(
        [*BRIMFUL, *map(str, arguments)], input=input, env=os.environ | environment,
        capture_output=True, encoding="utf-8", timeout=120,
    )  # fmt: skip


def run_json(*arguments, **environment):
    done = run(*arguments, "--json", **environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def payload(session, event="PreCompact"):
    """What Claude Code gives a hook or the status line."""
    return {
        "session_id": session.session_id,
        "transcript_path": str(session.path),
        "cwd": session.cwd,
        "hook_event_name": event,
        "trigger": "auto",
    }


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value
