"""Live sessions of both clients, each with a subagent, all growing while the window is open.

python -m tests.soak.load [--sessions 30] [--minutes 20] [--rate 5]

Every cycle must get one warning, one critical alert and one word of its compaction.
"""

import argparse
import fcntl
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from subprocess import PIPE

import psutil
from jeepney import MatchRule
from jeepney.bus_messages import Monitoring
from jeepney.io.blocking import open_dbus_connection

from brimful.clients.codex.homes import LOCKS
from brimful.demo.codex_writer import CodexWriter
from brimful.demo.writer import Writer
from tests.benchmarks import corpus
from tests.end_to_end.desktop import desktop
from tests.helpers import BRIMFUL, use

TEXT = "total = cart.price(item, 42)\n" * 20
CYCLE = 120  # seconds from one compaction to about the next
START = 20_000  # tokens after a compaction
KINDS = "warning", "critical", "compacted"
REPORTS = 20
CALM = 0.6  # a fill at which no alert is near


class Load:
    """A session and its subagent. A step is one tool call in each."""

    limit = 0

    def __init__(self, number, rate):
        self.name, self.steps, self.cycles = f"Load {number}", 0, 0
        self.growth = round((self.limit - START) / (CYCLE * rate))
        self.context = START + number * 7_000 % (self.limit // 2)

    def step(self):
        self.steps += 1
        self.work()
        self.context += self.growth
        if self.context >= self.limit:
            self.main.compact(self.context)
            self.context, self.cycles = START, self.cycles + 1


class ClaudeLoad(Load):
    limit = 367_000

    def __init__(self, environment, number, rate, stack):
        super().__init__(number, rate)
        root = Path(environment["CLAUDE_CONFIG_DIR"])
        self.main = Writer(root, cwd=f"/work/load{number}")
        self.agent = Writer(root, self.main.session_id, self.main.cwd, agent=f"a{number}")
        self.main.title(self.name)
        self.main.register(stack.enter_context(subprocess.Popen(["cat"], stdin=PIPE)).pid)

    def work(self):
        file = f"{self.steps % 99}.py"
        use(self.main, self.context, "Read", f"{self.steps} {TEXT}", file_path=file)
        use(self.agent, START + self.steps, "Grep", TEXT, pattern="total")


class CodexLoad(Load):
    limit = 244_800

    def __init__(self, environment, number, rate, stack):
        super().__init__(number, rate)
        root = Path(environment["CODEX_HOME"])
        self.main = CodexWriter(root, f"/work/load{number}")
        self.main.title(self.name)
        self.main.prompt("Fix the cart")
        self.agent = self.main.subagent(f"a{number}")
        self.agent.prompt("Find the totals")
        (root / LOCKS).mkdir(exist_ok=True)
        lock = stack.enter_context((root / LOCKS / f"{self.main.thread}.lock").open("w"))
        fcntl.flock(lock, fcntl.LOCK_EX)

    def work(self):
        for writer, context in (self.main, self.context), (self.agent, START + self.steps):
            call = writer.call("exec_command", cmd=f"cat {self.steps % 99}.py")
            writer.reply(context, 50, [call])
            writer.result(call, f"{self.steps} {TEXT}")


def told(bus):
    """The notifications that have been sent since the last call, by session and kind."""
    while True:
        try:
            body = bus.receive(timeout=0).body
        except TimeoutError:
            return
        if len(body) == 8:
            title, urgent = body[3], body[6]["urgency"][1] == 2
            name = re.search(r"Load \d+|$", f"{title} {body[4]}")[0]
            compacted = "compacted" if "compacted" in title else title
            yield name, "critical" if urgent else "warning" if "%" in title else compacted


def run(sessions, seconds, rate, environment):
    """True if every notification came, and came once."""
    environment = environment | {"CODEX_HOME": str(Path(environment["HOME"], ".codex"))}
    with ExitStack() as stack:
        screen = stack.enter_context(desktop("sni", environment))
        bus = stack.enter_context(
            closing(open_dbus_connection(screen.environment["DBUS_SESSION_BUS_ADDRESS"]))
        )
        bus.send_and_get_reply(Monitoring().BecomeMonitor([MatchRule(member="Notify").serialise()]))
        kinds = ClaudeLoad, CodexLoad
        loads = [kinds[n % 2](environment, n, rate, stack) for n in range(sessions)]
        app = psutil.Process(stack.enter_context(screen.running([*BRIMFUL, "--window"])).pid)
        start, counts, steps = time.monotonic(), Counter(), round(seconds * rate)
        step, working = 0, loads
        while working:
            step += 1
            for load in working:
                load.step()
            counts.update(told(bus))
            time.sleep(max(0, start + step / rate - time.monotonic()))
            if step >= steps:  # each goes on until it is well within a cycle
                working = [load for load in working if not START < load.context < CALM * load.limit]
            if step <= steps and not step % (steps // REPORTS):
                # A busy system takes back the pages of libraries, which would hide any growth.
                held = app.memory_info()
                sizes = (
                    f"{held.rss / 2**20:.0f} MiB ({(held.rss - held.shared) / 2**20:.0f} private)"
                )
                memory = f"{sizes}, {app.cpu_percent():.0f}% CPU"
                handles = f"{app.num_threads()} threads, {app.num_fds()} files"
                print(f"{time.monotonic() - start:5.0f} s: {memory}, {handles}", flush=True)
                screen.notifications()
        time.sleep(8)
        counts.update(told(bus))
        due = Counter({(each.name, kind): each.cycles for each in loads for kind in KINDS})
        missed, extra = dict(due - counts), dict(counts - due)
        print(f"{due.total()} notifications were due. Missed: {missed}. Extra: {extra}", flush=True)
        return not (missed or extra)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=30)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=float, default=5, help="tool calls a second in each file")
    arguments = parser.parse_args()
    with corpus.scratch() as scratch:
        passed = run(arguments.sessions, arguments.minutes * 60, arguments.rate, scratch)
    sys.exit(not passed)
