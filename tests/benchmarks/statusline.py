"""The status line and a hook on a session that has just grown, beside ccusage.

    python -m tests.benchmarks.statusline [--frozen EXECUTABLE] [--session MB] [--history MB]

The programs take turns, so that a change in the machine's load reaches all of them.
"""

import json
import shutil
import statistics
import subprocess
from pathlib import Path

from brimful.clients.claude import tail
from brimful.demo.writer import Writer
from brimful.services.embedded.caller import BUDGET
from tests.benchmarks import corpus

RUNS = 9
SOURCE = "".join(f"total_{n} = cart.price(item, {n})\n" for n in range(100))


class Session:
    """The long session, continued by one turn at a time."""

    def __init__(self, root, megabytes):
        (original,) = corpus.single(megabytes).glob(f"projects/*/{corpus.SINGLE_ID}.jsonl")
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


def measure(title, arguments, *roots):
    brimful = arguments.brimful
    commands = {"status line": [*brimful, "statusline"], "hook": [*brimful, "hook"]}
    if ccusage := corpus.peer("ccusage"):
        commands["ccusage"] = [ccusage, "claude", "statusline", "--offline", "--no-cache"]
    with corpus.scratch(*roots) as environment:
        session = Session(Path(environment["CLAUDE_CONFIG_DIR"]), arguments.session)

        def once(name):
            session.grow()
            event = {"hook_event_name": "PostToolUse"} if name == "hook" else {}
            return corpus.median_seconds(
                commands[name], environment, 1, input=session.payload(**event)
            )

        unread = [once("status line") for _ in range(2 + arguments.session * 10**6 // BUDGET)]
        if roots:  # the ledger is as large as history makes it
            cost = [*brimful, "cost", "--json"]
            subprocess.run(cost, env=environment, stdout=subprocess.DEVNULL, check=True)
        line = subprocess.run(
            commands["status line"], env=environment, input=session.payload(), capture_output=True
        ).stdout.decode()
        assert "requests" in line and "Tool results" in line, f"not the whole line:\n{line}"
        times = {name: [] for name in commands}
        for _ in range(3 if roots else RUNS):  # ccusage reads all of history each time
            for name in commands:
                times[name].append(once(name))
        saving, handoffs, compacted = session.payload(hook_event_name="PreCompact"), [], []
        for _ in range(6):
            handoffs.append(corpus.median_seconds(commands["hook"], environment, 1, input=saving))
            session.writer.compact(session.context)
            compacted.append(once("status line"))
            session.context = 30_000
            for _ in range(150):
                session.grow()
            once("status line")

    medians = {name: statistics.median(each) for name, each in times.items()}
    medians["status line, while catching up"] = statistics.median(unread[:8])
    medians["status line, very first call"] = unread[0]
    medians["status line, after a compaction"] = statistics.median(compacted)
    medians["saving the handoff, first time"] = handoffs[0]
    medians["saving the handoff, later"] = statistics.median(handoffs[1:])
    print(title)
    for name, seconds in medians.items():
        share = f"{seconds / medians['ccusage']:6.2f} of ccusage" if ccusage else ""
        print(f"  {name:<32}{seconds * 1000:7.0f} ms{share}")


if __name__ == "__main__":
    given = corpus.arguments(__doc__)
    measure(f"A session of {given.session} MB", given)
    measure(f"With {given.history:,} MB of history", given, corpus.history(given.history))
