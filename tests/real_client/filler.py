"""The sandboxed half of `tray`: one turn of the real client for each line of standard input."""

import sys

from tests.real_client.common import arguments
from tests.tools.recorder.driver import OUT, Rig, enter_sandbox
from tests.tools.recorder.mock_api import Reply
from tests.tools.recorder.scenarios import prose, read

if __name__ == "__main__":
    given = arguments(__doc__)
    enter_sandbox(given.client, given.out)
    rig = Rig(config=OUT / "config")
    rig.api.summary = prose("summary", 600)
    # Real reads fill the window, so no count is scripted.
    with rig.terminal("--model", "claude-sonnet-4-6") as terminal:
        for turn, _ in enumerate(iter(sys.stdin.readline, "")):
            calls = [read(rig, f"src/part_{turn}_{n}.py", 250) for n in range(3)]
            replies = [Reply(tools=[call]) for call in calls]
            terminal.say(f"Study part {turn} of the shop", *replies, Reply(f"Studied part {turn}."))
            compacted = any(request["kind"] == "compaction" for request in rig.api.requests)
            print("compacted" if compacted else rig.api.requests[-1]["usage"], flush=True)
