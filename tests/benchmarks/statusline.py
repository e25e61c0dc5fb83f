"""The status line and a hook on a 50 MB session that has just grown, beside ccusage.

    python -m tests.benchmarks.statusline [EXECUTABLE]

The programs take turns, so that a change in the machine's load reaches all of them.
"""

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from brimful import launch
from brimful.claude import tail
from brimful.claude.writer import Writer
from tests.benchmarks import corpus

RUNS = 9
SOURCE = "".join(f"total_{n} = cart.price(item, {n})\n" for n in range(100))


class Session:
    """The long session, continued by one turn at a time."""

    def __init__(self, root):
        (original,) = corpus.single().glob(f"projects/*/{corpus.SINGLE_ID}.jsonl")
        self.writer = Writer(root, corpus.SINGLE_ID, "/bench/single", "claude-opus-4-6")
        shutil.copy(original, self.writer.path)
        self.writer.tip = tail.last_row(str(original)).uuid
        self.context = 120_000

    def grow(self):
        self.context += 900
        call = self.writer.call("Read", file_path=f"/bench/single/part_{self.context}.py")
        self.writer.reply(self.context, 50, [call])
        self.writer.result(call, SOURCE)

    def payload(self, **more):
        usage = {"input_tokens": 3, "cache_read_input_tokens": self.context - 3}
        window = {
            "context_window_size": 200_000,
            "total_input_tokens": self.context,
            "total_output_tokens": 50,
            "current_usage": usage | {"output_tokens": 50},
        }
        fields = {
            "session_id": corpus.SINGLE_ID,
            "transcript_path": str(self.writer.path),
            "cwd": self.writer.cwd,
            "workspace": {"current_dir": self.writer.cwd, "project_dir": self.writer.cwd},
            "model": {"id": self.writer.model, "display_name": "Opus 4.6"},
            "context_window": window,
        }
        return json.dumps(fields | more).encode()


def measure(title, *roots):
    brimful = sys.argv[1:] or launch.command_line()
    commands = {"status line": [*brimful, "statusline"], "hook": [*brimful, "hook"]}
    if ccusage := corpus.peer("ccusage"):
        commands["ccusage"] = [ccusage, "claude", "statusline", "--offline", "--no-cache"]
    with corpus.scratch(*roots) as environment:
        session = Session(Path(environment["CLAUDE_CONFIG_DIR"]))

        def once(name):
            session.grow()
            event = {"hook_event_name": "PostToolUse"} if name == "hook" else {}
            return corpus.median_seconds(
                commands[name], environment, 1, input=session.payload(**event)
            )

        unread = [once("status line") for _ in range(10)]
        if roots:  # the ledger is as large as history makes it
            cost = [*brimful, "cost", "--json"]
            subprocess.run(cost, env=environment, stdout=subprocess.DEVNULL, check=True)
        line = subprocess.run(
            commands["status line"], env=environment, input=session.payload(), capture_output=True
        ).stdout.decode()
        assert "requests" in line and "Tool results" in line, f"not the whole line:\n{line}"
        times = {name: [] for name in commands}
        for _ in range(RUNS):
            for name in commands:
                times[name].append(once(name))
        session.writer.compact(session.context)
        compacted = once("status line")
        saving = session.payload(hook_event_name="PreCompact")
        handoff = corpus.median_seconds(commands["hook"], environment, 3, input=saving)

    medians = {name: statistics.median(each) for name, each in times.items()}
    medians["status line, while catching up"] = statistics.median(unread[:8])
    medians["status line, very first call"] = unread[0]
    medians["status line, after a compaction"] = compacted
    medians["hook that saves the handoff"] = handoff
    print(title)
    for name, seconds in medians.items():
        share = f"{seconds / medians['ccusage']:6.2f} of ccusage" if ccusage else ""
        print(f"  {name:<32}{seconds * 1000:7.0f} ms{share}")


if __name__ == "__main__":
    measure("50 MB session")
    measure("With 1 GB of history", corpus.history())
