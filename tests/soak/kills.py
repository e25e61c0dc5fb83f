"""Kills the indexer at random moments, and checks that the totals still come out the same.

python -m tests.soak.kills [KILLS] [MB]

The history has MB of each client's sessions, multiplied from BRIMFUL_BENCH_SOURCE and
BRIMFUL_BENCH_CODEX.
"""

import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks import codex, corpus
from tests.helpers import BRIMFUL

COST = [*BRIMFUL, "cost", "--by", "session", "--json"]


def check(environment, kills, seed=1):
    """Kill up to four runs in a row on one ledger, then let one finish. Gives the ledgers used."""
    pick, home, ledgers = random.Random(seed), Path(environment["BRIMFUL_HOME"]), 0
    start = time.monotonic()
    expected = subprocess.check_output(COST, env=environment)
    takes = time.monotonic() - start
    while kills > 0:
        shutil.rmtree(home)
        for attempt in range(pick.randint(1, 4)):
            with subprocess.Popen(COST, env=environment, stdout=subprocess.PIPE) as process:
                time.sleep(pick.uniform(0.1, 1) * takes)
                process.kill()
                process.communicate(timeout=20)  # ends only once no worker holds the pipe open
            kills -= process.returncode != 0
            if not process.returncode:
                # It ended first. If it had all the work to do, runs have become quicker.
                takes *= 1 if attempt else 0.8
                break
        assert subprocess.check_output(COST, env=environment) == expected
        assert not list(home.glob("*damaged*"))
        ledgers += 1
        print(f"{ledgers} ledgers were right, with {max(0, kills)} kills to go", flush=True)
    return ledgers


def main(kills=200, megabytes=150):
    with corpus.scratch(corpus.history(megabytes)) as scratch:
        ledgers = check(scratch | {"CODEX_HOME": str(codex.history(megabytes))}, kills)
    print(f"{kills} kills on {ledgers} ledgers: the totals were identical every time")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
