"""Times commands in turns, beside an earlier release and the peers, and prints the tables."""

import os
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

OFFLINE = ["unshare", "--net", "--map-root-user"]
SLOWER = 1.1  # than the earlier release, which no command should be
_MOST_ROUNDS = 11


class Timing(NamedTuple):
    seconds: float
    cpu: float
    mebibytes: float  # the peak of its largest process


@dataclass
class Run:
    """`before` is not timed. What it returns, if anything, is the command's standard input."""

    command: list
    environment: dict
    before: Callable[[], bytes | None] = lambda: None
    success: int = 0

    def once(self):
        """None if it fails."""
        data, start = self.before() or b"", time.perf_counter()
        with subprocess.Popen(
            [*OFFLINE, *self.command],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            process.stdin.write(data)
            process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != self.success:
            return None
        cpu = usage.ru_utime + usage.ru_stime
        return Timing(time.perf_counter() - start, cpu, usage.ru_maxrss / 1024)


def race(runs, seconds):
    """The median of each run, over as many rounds as fit in `seconds`, and at least one.

    They take turns, so that a change in the machine's load falls on all alike.
    """
    start, rounds = time.monotonic(), []
    while True:
        rounds.append([run.once() for run in runs.values()])
        taken = time.monotonic() - start
        if len(rounds) == _MOST_ROUNDS or taken + taken / len(rounds) > seconds:
            break
    return {
        name: None if None in each else Timing(*map(statistics.median, zip(*each, strict=True)))
        for name, each in zip(runs, zip(*rounds, strict=True), strict=True)
    }


def _duration(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 0.995 else f"{seconds:.1f} s"


@dataclass
class Bench:
    """`programs` has the command of "now", and may have that of an "earlier" release."""

    programs: dict
    size: str = ""
    faults: list = field(default_factory=list)
    _tables: dict = field(default_factory=lambda: defaultdict(lambda: defaultdict(dict)))

    def runs(self, environment, arguments, first=False, before=lambda: None, new=False):
        """Each program's run, with stores of its own, which a `first` run finds empty.

        An earlier release does not have a `new` command.
        """
        found = {}
        for name in ["now"] if new else self.programs:
            home = Path(environment["HOME"], f"brimful-{name}")

            def prepare(home=home):
                if first:
                    shutil.rmtree(home, ignore_errors=True)
                return before()

            own = environment | {"BRIMFUL_HOME": str(home)}
            found[name] = Run([*self.programs[name], *arguments], own, prepare)
        return found

    def time(self, title, runs, seconds=3, **peers):
        """Adds a cell to the tables, and gives the time. A peer is None if it is not installed."""
        peers = {name: run for name, run in peers.items() if run}
        found = race(runs | peers, seconds)
        now, earlier = found["now"], found.get("earlier")
        cell = _duration(now.seconds) if now else "failed"
        if now and earlier:
            cell += f" ({now.seconds / earlier.seconds:.2f})"
        if not now or (earlier and now.seconds > SLOWER * earlier.seconds):
            self.faults.append(f"{title}, {self.size}: {cell}")
        self._tables["Time"][title][self.size] = cell
        for name in peers:
            self.beside(title, now, name, found[name])
        shown = (
            f"{name} {_duration(t.seconds)}, {_duration(t.cpu)} CPU, {t.mebibytes:.0f} MiB"
            if t
            else f"{name} failed"
            for name, t in found.items()
        )
        print(f"  {title}: {'; '.join(shown)}", flush=True)
        return now

    def beside(self, title, timing, name, other):
        if timing and other:
            share = f"{timing.seconds / other.seconds:.2f} of {_duration(other.seconds)}"
            self._tables["Share of another's time"][f"{title}, over {name}"][self.size] = share

    def print_tables(self, sizes):
        for title, rows in self._tables.items():
            if title == "Time" and "earlier" in self.programs:
                title += " (and its share of the earlier release's)"
            print(f"\n| {title} | {' | '.join(map(str.title, sizes))} |")
            print("|---|" + "--:|" * len(sizes))
            for name, cells in rows.items():
                print(f"| {name} | {' | '.join(cells.get(size, '') for size in sizes)} |")
        if self.faults:
            print(
                "\nFailed, or over 10% slower than the earlier release:", *self.faults, sep="\n- "
            )


def peer(executable, arguments, environment, first=False, **options):
    """A peer's run, with a home of its own for its caches, which a `first` run finds empty."""
    if not executable:
        return None
    home = Path(environment["HOME"], "peer")

    def prepare():
        if first:
            shutil.rmtree(home, ignore_errors=True)
        if not home.exists():
            home.mkdir()
            (home / ".claude").symlink_to(environment["CLAUDE_CONFIG_DIR"])

    run = Run([executable, *arguments], environment | {"HOME": str(home)}, prepare)
    return replace(run, **options)
