"""Every command, the status line and the hooks at each size, beside the peers, as Markdown tables.

python -m tests.benchmarks.commands [--frozen EXECUTABLE] [--earlier EXECUTABLE]
    [--sizes small usual large] [--parts history session statusline codex]

It exits with 1 if a command fails, or is over 10% slower than the earlier release. All run without
a network (`unshare -n`). codeburn needs Node 24 on PATH, and `search` is compared with `rg` there.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

from brimful import launch
from tests.benchmarks import codex as rollouts
from tests.benchmarks import corpus, statusline
from tests.benchmarks.race import Bench, peer

SIZES = {"small": (1, 20), "usual": (50, 1_000), "large": (500, 10_000)}  # session, history in MB
NO_MATCH = "no-such-text"
NEW = ("turns", "pin", "savings", "sessions --live", "cost --by month")  # since the first release


def each(bench, environment, *commands):
    for command in commands:
        runs = bench.runs(environment, command.split(), new=command.startswith(NEW))
        bench.time(f"`{command}`", runs, seconds=2)


def history(bench, _, megabytes):
    with corpus.scratch(corpus.history(megabytes)) as environment:
        environment["TOKSCALE_PRICING_CACHE_ONLY"] = "1"
        cost, root = ["cost", "--json"], environment["CLAUDE_CONFIG_DIR"]
        daily = ["claude", "daily", "--offline", "--json"]
        ccusage = peer(corpus.peer("ccusage"), daily, environment, first=True)
        runs = bench.runs(environment, cost, first=True)
        first = bench.time("First `cost`", runs, seconds=25, ccusage=ccusage)

        models = ["models", "--json", "-c", "claude", "--no-spinner"]
        if tokscale := peer(corpus.peer("tokscale"), models, environment):
            tokscale.once()
        bench.time("`cost` again", bench.runs(environment, cost), seconds=6, tokscale=tokscale)

        rg = peer(shutil.which("rg"), ["-iF", NO_MATCH, root], environment, success=1)
        runs = bench.runs(environment, ["search", NO_MATCH])
        bench.time("`search`, with no match", runs, seconds=8, ripgrep=rg)
        each(bench, environment, "cost", "cost --by month", "sessions --json", "sessions --live")
        each(bench, environment, "status --json", "compare latest latest", "doctor", "config")

        if megabytes <= 1_000:  # beyond that, these two would take minutes
            for name in "stats", "savings":
                runs = bench.runs(environment, [name, "--json"], new=name in NEW)
                timing = bench.time(f"First `{name}`", runs, seconds=0)
                bench.beside(f"First `{name}`", timing, "the first `cost`", first)
                bench.time(f"`{name}` again", runs, seconds=2)


def session(bench, megabytes, _):
    with corpus.scratch(corpus.single(megabytes)) as environment:
        stub = Path(environment["HOME"], "offline.cjs")
        stub.write_text("globalThis.fetch = () => Promise.reject(new Error('offline'));")
        script = corpus.peer("codeburn")
        context = ["-r", stub, script, "context", corpus.SINGLE_ID, "--json"]
        codeburn = peer(script and "node", context, environment, first=True)
        status, report = ["status", "--json"], ["report", "--json"]
        bench.time("First `status`", bench.runs(environment, status, first=True), seconds=6)
        bench.time("`status` again", bench.runs(environment, status), seconds=2)
        runs = bench.runs(environment, report, first=True)
        bench.time("First `report`", runs, seconds=10 + megabytes / 50, codeburn=codeburn)
        bench.time("`report` again", bench.runs(environment, report), seconds=4)
        each(bench, environment, "report", "top", "timeline", "handoff", "pin --list")
        each(bench, environment, "evidence --json", "tools", "turns")
        if megabytes <= 50:  # these read as much as the last three
            each(bench, environment, "evidence", "skills")


def codex(bench, _, megabytes):
    if megabytes > 1_000 or not os.environ.get(rollouts.SOURCE):
        return
    with rollouts.scratch(megabytes) as environment:
        daily = ["codex", "daily", "--offline", "--json"]
        ccusage = peer(corpus.peer("ccusage"), daily, environment, first=True)
        runs = bench.runs(environment, ["cost", "--json"], first=True, new=True)
        bench.time("Codex: first `cost`", runs, seconds=15, ccusage=ccusage)
        for command in "cost", "status", "report", f"search {NO_MATCH}":
            runs = bench.runs(environment, [*command.split(), "--json"], new=True)
            bench.time(f"Codex: `{command}`", runs, seconds=2)


def main():
    parts = {"history": history, "session": session}
    parts |= {"statusline": statusline.measure, "codex": codex}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frozen", metavar="EXECUTABLE", help="a bundled brimful")
    parser.add_argument("--earlier", metavar="EXECUTABLE", help="an earlier release's brimful")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    bench = Bench({"now": [given.frozen] if given.frozen else launch.command_line()})
    if given.earlier:
        bench.programs["earlier"] = [given.earlier]
    try:
        for bench.size in given.sizes:
            for part in given.parts:
                print(f"{part}, {bench.size}", flush=True)
                parts[part](bench, *SIZES[bench.size])
    finally:
        bench.print_tables(given.sizes)
    sys.exit(bool(bench.faults))


if __name__ == "__main__":
    main()
