"""The sandboxed Codex of `side_by_side`: one turn for each line of standard input."""

import sys

from tests.real_client.common import arguments
from tests.tools.codex_recorder.driver import Options, Rig, enter_sandbox
from tests.tools.codex_recorder.mock_api import Reply
from tests.tools.codex_recorder.scenarios import read
from tests.tools.sandbox import OUT

if __name__ == "__main__":
    given = arguments(__doc__, client="codex")
    rig = Rig(enter_sandbox(given.client, given.out), Options(), root=OUT / "codex")
    terminal = rig.terminal()
    # Real reads fill the window, so no count is scripted.
    for turn, _ in enumerate(iter(sys.stdin.readline, "")):
        reads = [read(rig, turn * 3 + n, 450) for n in range(3)]
        terminal.say(f"Study part {turn} of the stock", *reads, Reply(f"Studied part {turn}."))
        print("compacted" if rig.api.has_compacted() else rig.api.requests[-1]["usage"], flush=True)
