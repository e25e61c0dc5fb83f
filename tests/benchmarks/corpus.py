"""Inputs and tools for the benchmarks.

BRIMFUL_BENCH_SOURCE names a Claude Code config folder of real sessions to multiply,
BRIMFUL_BENCH_DIR where the copies are kept between runs, and BRIMFUL_BENCH_PEERS the folder given
to `npm install --prefix` for the peers. docs/figures.md has the commands.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from brimful import launch
from tests.tools.scale_corpus import SINGLE_ID

__all__ = ["SINGLE_ID"]
TOOLS = Path(__file__).parents[1] / "tools"
KEPT = Path(os.environ.get("BRIMFUL_BENCH_DIR") or Path(tempfile.gettempdir(), "brimful-bench"))
PEERS = {
    "ccusage": "@ccusage/ccusage-linux-x64/bin/ccusage",
    "tokscale": "@tokscale/cli-linux-x64-gnu/bin/tokscale",
    "codeburn": ".bin/codeburn",
}


def arguments(description, *more):
    """The options that every part takes. `brimful` is the command to time."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--frozen", metavar="EXECUTABLE", help="a bundled brimful")
    parser.add_argument("--session", type=int, default=50, metavar="MB")
    parser.add_argument("--history", type=int, default=1000, metavar="MB")
    for name, options in more:
        parser.add_argument(name, **options)
    found = parser.parse_args()
    found.brimful = [found.frozen] if found.frozen else launch.command_line()
    return found


def source(variable="BRIMFUL_BENCH_SOURCE"):
    if not (folder := os.environ.get(variable)):
        sys.exit(f"Set {variable} to a config folder that holds real sessions.")
    return Path(folder)


def _scaled(name, megabytes, *options):
    root = KEPT / f"{name}-{megabytes}"
    if not root.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        partial = tempfile.mkdtemp(dir=KEPT)
        command = [sys.executable, TOOLS / "scale_corpus.py", source(), partial, str(megabytes)]
        subprocess.run([*command, *options], check=True)
        Path(partial).rename(root)
    return root


def history(megabytes):
    """A root of many sessions. Read it, and never change it."""
    return _scaled("history", megabytes)


def single(megabytes):
    """A root with one long session, SINGLE_ID. Copy it before appending."""
    return _scaled("single", megabytes, "--single")


def peer(name):
    """A peer's executable, or None where the peers are not installed."""
    path = Path(os.environ.get("BRIMFUL_BENCH_PEERS", "."), "node_modules", PEERS[name])
    return path if path.exists() else None


@contextmanager
def scratch(*roots):
    """An environment with a new home, whose `.claude` holds hard links to the files of `roots`."""
    KEPT.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=KEPT) as home:
        config = Path(home, ".claude")
        config.mkdir()
        for root in roots:
            subprocess.run(["cp", "-al", root / "projects", config], check=True)
        desktop = ("PATH", "DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
        yield {name: os.environ[name] for name in desktop if name in os.environ} | {
            "HOME": home,
            "LANG": "C.UTF-8",
            "CLAUDE_CONFIG_DIR": str(config),
            "BRIMFUL_HOME": str(Path(home, "brimful")),
        }


def median_seconds(command, environment, runs=5, before=None, input=b""):
    """Wall time of a command that must succeed. `before` prepares each run, and is not timed."""
    times = []
    for _ in range(runs):
        if before:
            before()
        start = time.perf_counter()
        subprocess.run(command, env=environment, input=input, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
