"""Live sessions, each with a subagent, each file growing ten lines a second, with the window open.

python -m tests.soak.load [--sessions 30] [--minutes 20]

Every cycle must get one warning, one critical alert and one word of its compaction.
"""

import argparse
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
from jeepney import MatchRule
from jeepney.bus_messages import Monitoring
from jeepney.io.blocking import open_dbus_connection

from brimful.demo.writer import Writer
from tests.benchmarks import corpus
from tests.end_to_end.desktop import desktop
from tests.helpers import BRIMFUL, use

STEPS_A_SECOND = 5  # of two lines each
TEXT = "total = cart.price(item, 42)\n" * 20


class Load:
    def __init__(self, root, number, pid):
        self.name, self.main = f"Load {number}", Writer(root, cwd=f"/work/load{number}")
        self.agent = Writer(root, self.main.session_id, self.main.cwd, agent=f"a{number}")
        self.context, self.steps, self.cycles = 20_000 + number * 7_000 % 250_000, 0, 0
        self.main.title(self.name)
        self.main.register(pid)

    def step(self):
        self.steps += 1
        use(
            self.main,
            self.context,
            "Read",
            f"{self.steps} {TEXT}",
            file_path=f"{self.steps % 99}.py",
        )
        use(self.agent, 20_000 + self.steps, "Grep", TEXT, pattern="total")
        self.context += 600
        if self.context >= 367_000:
            self.main.compact(self.context)
            self.context, self.cycles = 20_000, self.cycles + 1


def told(bus):
    """The notifications that have been sent since the last call, by session and kind."""
    while True:
        try:
            body = bus.receive(timeout=0).body
        except TimeoutError:
            return
        if len(body) == 8:
            title, urgent = body[3], body[6]["urgency"][1] == 2
            name = " ".join(title.replace(":", "").split()[:2])
            kind = "critical" if urgent else "warning" if "%" in title else title.removeprefix(name)
            yield name, kind.strip()


def run(sessions, seconds, environment, report=print):
    with ExitStack() as stack:
        screen = stack.enter_context(desktop("sni", environment))
        bus = stack.enter_context(
            closing(open_dbus_connection(screen.environment["DBUS_SESSION_BUS_ADDRESS"]))
        )
        bus.send_and_get_reply(Monitoring().BecomeMonitor([MatchRule(member="Notify").serialise()]))
        clients = [
            stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
            for _ in range(sessions)
        ]
        root = Path(environment["CLAUDE_CONFIG_DIR"])
        loads = [Load(root, number, client.pid) for number, client in enumerate(clients)]
        app = psutil.Process(stack.enter_context(screen.running([*BRIMFUL, "--window"])).pid)
        start, counts, steps = time.monotonic(), Counter(), seconds * STEPS_A_SECOND
        for step in range(1, steps + 1):
            for load in loads:
                load.step()
            counts.update(told(bus))
            time.sleep(max(0, start + step / STEPS_A_SECOND - time.monotonic()))
            if not step % (steps // 10):
                memory = f"{app.memory_info().rss / 2**20:.0f} MiB, {app.cpu_percent():.0f}% CPU"
                handles = f"{app.num_threads()} threads, {app.num_fds()} files"
                report(f"{time.monotonic() - start:5.0f} s: {memory}, {handles}")
                screen.notifications()
        time.sleep(8)
        counts.update(told(bus))
        expected = Counter()
        for load in loads:
            reached = load.context - 600 + 50 + len(TEXT) // 2  # about what its last rows add
            expected[load.name, "was auto-compacted"] = load.cycles
            expected[load.name, "warning"] = load.cycles + (reached >= 0.85 * 367_000)
            expected[load.name, "critical"] = load.cycles + (reached >= 0.95 * 367_000)
        return expected, counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=30)
    parser.add_argument("--minutes", type=float, default=20)
    arguments = parser.parse_args()
    with corpus.scratch() as scratch:
        wanted, got = run(
            arguments.sessions,
            round(arguments.minutes * 60),
            scratch,
            lambda line: print(line, flush=True),
        )
    missed, extra = dict(wanted - got), dict(got - wanted)
    print(f"{wanted.total()} notifications were due. Missed: {missed}. Extra: {extra}")
    sys.exit(+wanted != +got)
