"""The status line and the hooks on a session that has just grown. `commands` runs this part."""

import json
import shutil
import subprocess
from pathlib import Path

from brimful.clients.claude import tail
from brimful.demo.writer import Writer
from brimful.services.embedded.caller import BUDGET
from tests.benchmarks import corpus
from tests.benchmarks.race import Run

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


def _prepare(bench, environment, session, megabytes):
    """Gives `runs(event)`, once the status line has caught up with the session."""

    def runs(event=None, first=False):
        def grown():
            session.grow()
            return session.payload(**{"hook_event_name": event} if event else {})

        return bench.runs(environment, ["hook" if event else "statusline"], first, grown)

    for name, run in runs().items():
        for _ in range(2 + megabytes * 10**6 // BUDGET):
            run.once()
        line = subprocess.check_output(run.command, env=run.environment, input=run.before())
        assert b"requests" in line and b"Tool results" in line, f"{name}: not the whole line"
    return runs


def measure(bench, megabytes, history):
    with corpus.scratch() as environment:
        session = Session(Path(environment["CLAUDE_CONFIG_DIR"]), megabytes)
        first = bench.runs(environment, ["statusline"], first=True, before=session.payload)
        bench.time("Status line, the very first", first)
        runs, ccusage = _prepare(bench, environment, session, megabytes), None
        if executable := corpus.peer("ccusage"):
            command = [executable, "claude", "statusline", "--offline", "--no-cache"]
            ccusage = Run(command, environment, session.payload)
        bench.time("Status line", runs(), seconds=6, ccusage=ccusage)
        bench.time("Hook after a tool", runs("PostToolUse"), seconds=6, ccusage=ccusage)
        bench.time("Hook before a compaction, the first", runs("PreCompact"), seconds=0)
        bench.time("Hook before a compaction", runs("PreCompact"), seconds=2)

        lines = runs()

        def compact_after_a_cycle():
            for _ in range(150):
                session.grow()
            for run in runs().values():
                run.once()
            session.writer.compact(session.context)
            session.context = 30_000
            session.grow()
            return session.payload()

        for run in lines.values():
            run.before = compact_after_a_cycle
        bench.time("Status line, after a compaction", lines)

    if history <= 1_000:
        with corpus.scratch(corpus.history(history)) as environment:
            session = Session(Path(environment["CLAUDE_CONFIG_DIR"]), megabytes)
            for run in bench.runs(environment, ["cost", "--json"]).values():
                run.once()  # the ledger is now as large as history makes it
            runs = _prepare(bench, environment, session, megabytes)
            bench.time("Status line, beside the history", runs(), seconds=2)
            bench.time("Hook after a tool, beside the history", runs("PostToolUse"), seconds=2)
