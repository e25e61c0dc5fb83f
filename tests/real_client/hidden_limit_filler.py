"""The sandboxed half of `hidden_limit`: one turn of the real client for each line of input."""

import itertools
import sys

from tests.real_client.common import arguments
from tests.tools.recorder.driver import FOLDERS, OUT, Rig, enter_sandbox
from tests.tools.recorder.mock_api import Reply
from tests.tools.recorder.scenarios import prose

WINDOW, LIMIT, START, STEP = 180_000, 147_000, 60_000, 9_000


def compactions(rig):
    return sum(request["kind"] == "compaction" for request in rig.api.requests)


def fill(rig, terminal):
    """Grow the context until the client compacts, and say how large it is after each turn."""
    before = compactions(rig)
    for context in itertools.count(START, STEP):
        if not sys.stdin.readline():
            raise SystemExit
        # The turn after the one that passes the limit should begin with a compaction.
        reported = context if context - STEP < LIMIT else START - STEP
        turn = len(rig.api.requests)
        terminal.say(f"Study part {turn}", Reply(f"Studied part {turn}.", context=reported))
        if compactions(rig) > before:
            print("compacted", flush=True)
            return
        if reported != context:
            raise SystemExit(f"The client did not compact at {LIMIT:,}")
        print(context, flush=True)


if __name__ == "__main__":
    given = arguments(__doc__)
    enter_sandbox(given.client, given.out)
    rig = Rig(config=OUT / "config")
    rig.api.summary = prose("summary", 600)
    rig.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = str(WINDOW)
    for folder, cycles in zip(FOLDERS, (2, 1), strict=True):
        with rig.terminal(folder=folder) as terminal:
            for _ in range(cycles):
                fill(rig, terminal)
