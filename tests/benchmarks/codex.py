"""Codex's rollouts: the first `cost` beside ccusage, an append to the pie, and the warnings.

python -m tests.benchmarks.codex [--frozen EXECUTABLE] [--history MB] [--parts cost pie warnings]

BRIMFUL_BENCH_CODEX names a Codex folder of real rollouts. The history is copies of them with new
ids and times.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import psutil

from brimful.demo.codex_writer import CodexWriter
from brimful.model.cost import BUCKETS
from brimful.model.place import Place
from brimful.model.request import Claim
from brimful.model.status import Level
from brimful.services.session.meter import Meter
from brimful.services.workspace import Workspace
from tests.benchmarks import corpus
from tests.benchmarks.race import OFFLINE

ID = re.compile(rb"(?<=[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-)[0-9a-f]{4}")
MILLISECONDS = re.compile(rb'(?m)(?<=^\{"timestamp":".{20})[0-9]{3}')
RUNS = 5
SOURCE = "BRIMFUL_BENCH_CODEX"


def history(megabytes):
    """Each copy has other ids and times, in the same order, so no program takes it for a fork."""
    root = corpus.KEPT / f"codex-{megabytes}"
    if not root.exists():
        corpus.KEPT.mkdir(parents=True, exist_ok=True)
        partial, written = Path(tempfile.mkdtemp(dir=corpus.KEPT)), 0
        for number in count():
            mark = b"%04x" % number
            for path in corpus.source(SOURCE).glob("sessions/**/*.jsonl"):
                name = ID.sub(mark, bytes(path.relative_to(corpus.source(SOURCE)))).decode()
                data = MILLISECONDS.sub(b"%03d" % number, ID.sub(mark, path.read_bytes()))
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                written += (partial / name).write_bytes(data)
            if written >= megabytes * 1_000_000:
                break
        partial.rename(root)
    return root


@contextmanager
def scratch(megabytes):
    with corpus.scratch() as environment:
        root = Path(environment["HOME"], ".codex")
        subprocess.run(["cp", "-al", history(megabytes), root], check=True)
        yield environment | {"CODEX_HOME": str(root)}


def timed(command, environment):
    """Wall seconds, CPU seconds with those of its children, and what it printed."""
    start, before = time.perf_counter(), os.times()
    printed = subprocess.check_output([*OFFLINE, *command], env=environment)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return time.perf_counter() - start, cpu, json.loads(printed)


def cost(arguments):
    commands = {"brimful cost": [*arguments.brimful, "cost", "--json"]}
    if ccusage := corpus.peer("ccusage"):
        commands["ccusage codex"] = [ccusage, "codex", "daily", "--offline", "--json"]
    results = {name: [] for name in commands}
    with scratch(arguments.history) as environment:
        for _ in range(RUNS):  # in turns, so that a change in the machine's load falls on both
            shutil.rmtree(environment["BRIMFUL_HOME"], ignore_errors=True)
            for name, command in commands.items():
                results[name].append(timed(command, environment))
    for name, runs in results.items():
        wall, cpu, printed = zip(*runs, strict=True)
        own = printed[0].get("tokens")
        tokens = sum(map(own.get, BUCKETS)) if own else printed[0]["totals"]["totalTokens"]
        print(
            f"{name}: {statistics.median(wall):.2f} s, {statistics.median(cpu):.2f} s of CPU,"
            f" {tokens:,} tokens"
        )


def pie(arguments):
    from tests.benchmarks.tray import Panel, appends, until_idle
    from tests.end_to_end.desktop import desktop

    with (
        scratch(arguments.history) as environment,
        desktop("sni", environment) as screen,
        closing(Panel(screen)) as panel,
    ):
        session = CodexWriter(Path(environment["CODEX_HOME"]))
        session.prompt("Fix the cart")
        session.reply(50_000, 0)
        with screen.running(arguments.brimful) as app:
            panel.until_tooltip("50.0k of")
            print("Append to pie, while indexing:", appends(panel, session, 40))
            until_idle(psutil.Process(app.pid))
            print("Append to pie:", appends(panel, session, 200))


def cycles(workspace, source, root):
    """For each cycle: how it ended, how many requests followed its first warning, and its size."""
    meter, since, cycle = Meter(workspace, Place(source, root)), None, 0
    while True:
        requests = meter.reading.thread.count
        done = meter.reading.advance(1)  # one line
        thread = meter.reading.thread
        if len(thread.compactions) > cycle:
            last, cycle = thread.compactions[-1], cycle + 1
            if not last.copied:
                yield "auto" if last.auto else "manual", since, last.before
            since = None
        elif since is None:
            since = 0 if meter.status().level.rank >= Level.WARNING.rank else None
        elif thread.count > requests:
            since += thread.last.claim != Claim.COPY
        if done:
            yield "open", since, thread.context().tokens
            return


def warnings(arguments):
    """Subagents too. No log or settings file is in view, and no session teaches another."""
    root = corpus.source(SOURCE).resolve()
    with corpus.scratch() as environment:
        os.environ.update(environment)
        with Workspace([root]) as workspace:
            sources = sorted(
                workspace.client_of(root).files.list_sources(root), key=lambda s: s.path
            )
            found = [(s.agent, *cycle) for s in sources for cycle in cycles(workspace, s, root)]
    for name, is_agent in ("Main threads", False), ("Subagents", True):
        own = [cycle[1:] for cycle in found if bool(cycle[0]) == is_agent]
        print(f"{name}, {len(own)} cycles")
        for ending in "auto", "manual", "open":
            shown = [
                (n, at) for how, n, at in own if how == ending and (n is not None or how == "auto")
            ]
            print(f"  {ending}, as (requests after the warning, tokens at the end): {shown}")


if __name__ == "__main__":
    parts = {"cost": cost, "pie": pie, "warnings": warnings}
    given = corpus.arguments(__doc__, ("--parts", {"nargs": "+", "choices": parts}))
    for part in given.parts or parts:
        parts[part](given)
