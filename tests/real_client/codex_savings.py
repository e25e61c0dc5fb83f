"""Codex's compact limit, tried on the real client.

    python -m tests.real_client.codex_savings CLIENT OUT

The checks are those of savings.py. OUT gets the figures and the rollouts.
"""

import json
import shutil

from tests.real_client.common import arguments, finish, require_empty
from tests.real_client.saving_trial import try_saving
from tests.tools.codex_recorder.driver import Options, Rig, enter_sandbox
from tests.tools.codex_recorder.mock_api import Reply
from tests.tools.sandbox import OUT

MODEL = "gpt-6.2-sol"  # it compacts at 450k unless it is told otherwise
LINE = "The test of the cart passed once the coupon had been taken off the total."


class KeptRig(Rig):
    """It writes the settings once, so that Brimful's change stays."""

    def command(self, *args):
        if (self.root / "config.toml").exists():
            return [str(self.client), *args]
        return super().command(*args)


def try_limit(client):
    rig = KeptRig(client, Options(model=MODEL))

    def run(salt):
        """It passes the default limit once, which shows Brimful what a compaction costs."""
        rig.api.empty_cache()
        with rig.server() as server:
            thread = server.start()
            for turn in range(11):
                replies = [Reply(shell=f"yes '{turn}.{n}: {LINE}' | head -220") for n in range(10)]
                server.say(thread, f"Go on, {salt}{turn}.", *replies, Reply("Done."))

    figures = try_saving(
        "limit", rig, ("compact_window", MODEL), run, lambda: [rig.root / "config.toml"]
    )
    shutil.copytree(rig.root / "sessions", OUT / "sessions")
    return figures


if __name__ == "__main__":
    given = arguments(__doc__, client="codex")
    require_empty(given.out)
    figures = try_limit(enter_sandbox(given.client, given.out))
    (OUT / "savings.json").write_text(json.dumps(figures, indent=1))
    finish()
