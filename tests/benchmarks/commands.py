"""Every command beside its peers, in one run: median wall time, and peak memory of one process.

python -m tests.benchmarks.commands [--frozen EXECUTABLE] [--session MB] [--history MB]

Peers run without a network (`unshare -n`, where that is allowed). codeburn needs Node 24 on PATH.
"""

import json
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from tests.benchmarks import corpus

OFFLINE = ["unshare", "--net", "--map-root-user"]


def measure(command, environment, before):
    if before:
        before()
    start = time.perf_counter()
    quiet = {
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
        "stdin": subprocess.DEVNULL,
    }
    with subprocess.Popen([*OFFLINE, *command], env=environment, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    return None if status else (time.perf_counter() - start, usage.ru_maxrss / 1024)


def race(environment, entries, runs):
    """Take turns, so that a change in the machine's load falls on all alike."""
    entries = [entry for entry in entries if entry[1][0]]
    rounds = [
        [measure(command, environment, before) for _, command, before in entries]
        for _ in range(runs)
    ]
    for (name, *_), results in zip(entries, zip(*rounds, strict=True), strict=True):
        if None in results:
            print(f"  {name:<34} failed")
        else:
            seconds, memory = zip(*results, strict=True)
            print(
                f"  {name:<34} {statistics.median(seconds):6.2f} s {max(memory):5.0f} MiB",
                flush=True,
            )


def plain(brimful, names):
    return [(name, [*brimful, *name.split()], None) for name in names]


def emptying(environment):
    """Removes whatever any of the programs has stored in the home folder."""

    def empty():
        for path in Path(environment["HOME"]).iterdir():
            if path.name != ".claude" and path.is_dir():
                shutil.rmtree(path)

    return empty


def history(brimful, megabytes, runs):
    print(f"A history of {megabytes:,} MB")
    with corpus.scratch(corpus.history(megabytes)) as environment:
        environment["TOKSCALE_PRICING_CACHE_ONLY"] = "1"
        empty, cost = emptying(environment), [*brimful, "cost", "--json"]
        ccusage = [corpus.peer("ccusage"), "claude", "daily", "--offline", "--json"]
        tokscale = [corpus.peer("tokscale"), "models", "--json", "-c", "claude", "--no-spinner"]
        entries = [
            ("ccusage", ccusage, empty),
            ("tokscale, first", tokscale, None),
            ("tokscale, again", tokscale, None),
            ("cost --json, first", cost, None),
            ("cost --json, again", cost, None),
        ]
        race(environment, entries, runs)
        others = (
            "cost",
            "sessions --json",
            "status --json",
            "search no-such-text",
            "compare latest latest",
            "doctor",
            "config",
        )
        race(environment, plain(brimful, others), min(runs, 3))
        rows = subprocess.check_output([*cost, "--by", "project"], env=environment)
        stats = [*brimful, "stats"]
        one = [*stats, "--project", json.loads(rows)["rows"][-1]["key"]]
        for name, command in {"stats of one project": one, "stats": stats}.items():
            race(environment, [(f"{name}, {n}", command, None) for n in ("first", "again")], 1)


def session(brimful, megabytes, runs):
    print(f"A session of {megabytes:,} MB")
    with corpus.scratch(corpus.single(megabytes)) as environment:
        stub = Path(environment["HOME"], "offline.cjs")
        stub.write_text("globalThis.fetch = () => Promise.reject(new Error('offline'));")
        codeburn = corpus.peer("codeburn")
        codeburn = [
            "node" if codeburn else None,
            "-r",
            stub,
            codeburn,
            "context",
            corpus.SINGLE_ID,
            "--json",
        ]
        empty, report, status = (
            emptying(environment),
            [*brimful, "report", "--json"],
            [*brimful, "status", "--json"],
        )
        entries = [
            ("codeburn context", codeburn, empty),
            ("report --json, first", report, None),
            ("report --json, again", report, None),
            ("status --json, first", status, empty),
            ("status --json, again", status, None),
        ]
        race(environment, entries, runs)
        others = (
            "report",
            "evidence",
            "evidence --json",
            "top",
            "timeline",
            "tools",
            "skills",
            "handoff",
        )
        race(environment, plain(brimful, others), min(runs, 3))


def main():
    arguments = corpus.arguments(__doc__)
    history(arguments.brimful, arguments.history, 7 if arguments.history <= 1_000 else 2)
    session(arguments.brimful, arguments.session, 7 if arguments.session <= 50 else 2)


if __name__ == "__main__":
    main()
