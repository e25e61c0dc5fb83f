"""Measure where a real client compacts, and report any drift from the limit that Brimful resolves.

    python -m tests.real_client.drift CLIENT OUT

Brimful is asked first, with nothing to go on but the table and the running process.
The status is 1 where they differ. OUT gets the figures as drift.json.
"""

import json
import subprocess

from tests.real_client.common import arguments, check, finish, require_empty, status
from tests.tools.recorder.driver import CLIENT, OUT, Rig, enter_sandbox, wait_for
from tests.tools.recorder.mock_api import Reply
from tests.tools.recorder.scenarios import find_trigger

MODELS = (
    "default claude-opus-5-6 claude-sonnet-5-6 claude-fable-5-2 claude-haiku-5-5 claude-opus-4-8 "
    "claude-opus-4-6 claude-sonnet-4-6 claude-sonnet-4-6[1m] claude-sonnet-4-5 claude-haiku-4-5"
).split()
# Neither leaves a trace on disk, so Brimful has to read them from the process.
FLAG, VARIABLE = "--autocompact", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
CASES = [
    *((model, ("--model", model), {}) for model in MODELS),
    (FLAG, (FLAG, "250k"), {}),
    (VARIABLE, (), {VARIABLE: "150000"}),
]
PRECISION = 100
TOLERANCE = 300  # the client adds its estimate of the probe's own prompt


def measure(options, variables):
    rig = Rig()
    rig.env |= variables
    with rig.headless(*options) as session:
        session.say("Hello", Reply("Hello."))
        transcripts = rig.config.glob
        wait_for(
            lambda: any(b'"usage"' in p.read_bytes() for p in transcripts("projects/*/*.jsonl")),
            lambda: "the client wrote no response",
        )
        said = status(rig)
        measured = find_trigger(session, PRECISION)
    rig.api.close()
    return said, measured


def run():
    rows = []
    for name, options, variables in CASES:
        said, measured = measure(options, variables)
        limit, window = said["limit"]["tokens"], said["model_window"]["tokens"]
        # A reactive model compacts only once the API refuses, which is at its window.
        agrees = limit == window if measured is None else abs((limit or 0) - measured) <= TOLERANCE
        check(f"{name:<32} client {measured or 'reactive':>8}  Brimful {limit or '?':>8}", agrees)
        if name in (FLAG, VARIABLE):
            seen = said["live"], said["live_basis"], said["limit"]["source"]
            check("  read from the running process", seen == (True, "observed", name), seen)
        rows.append({"case": name, "model": said["model"], "client": measured, "brimful": limit})
    (OUT / "drift.json").write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    given = arguments(__doc__)
    require_empty(given.out)
    enter_sandbox(given.client, given.out)
    subprocess.run([CLIENT, "--version"], env=Rig().environment(), check=True)
    run()
    finish()
