"""The tray on a real desktop, timed from outside by what the panel is told over D-Bus.

python -m tests.benchmarks.tray [--frozen EXECUTABLE] [--session MB] [--history MB]
"""

import json
import shutil
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path

import psutil
from jeepney import DBusAddress, HeaderFields, MatchRule, Properties, message_bus
from jeepney.io.blocking import open_dbus_connection

from brimful import formats
from brimful.demo.writer import Writer
from tests.benchmarks import corpus
from tests.end_to_end.desktop import desktop

ITEM = "org.kde.StatusNotifierItem"
WATCHER = "org.kde.StatusNotifierWatcher"


class Panel:
    """Hears what any panel hears."""

    def __init__(self, screen):
        self.bus = open_dbus_connection(screen.environment["DBUS_SESSION_BUS_ADDRESS"])
        self.signals = self.bus.filter(MatchRule(type="signal"), bufsize=1000).queue
        for interface in ITEM, WATCHER:
            self.bus.send_and_get_reply(
                message_bus.AddMatch(MatchRule(type="signal", interface=interface))
            )

    def close(self):
        self.bus.close()

    def until_tooltip(self, text):
        """The tooltip is set after the icon, so the right one means the right pie."""
        while True:
            message = self.bus.recv_until_filtered(self.signals, timeout=60)
            fields = message.header.fields
            if fields[HeaderFields.member] == "StatusNotifierItemRegistered":
                owner = message.body[0].partition("/")[0]
            elif fields[HeaderFields.member] == "NewToolTip":
                owner = fields[HeaderFields.sender]
            else:
                continue
            ask = Properties(DBusAddress("/StatusNotifierItem", owner, ITEM)).get("ToolTip")
            if text in str(self.bus.send_and_get_reply(ask, timeout=60).body):
                return


def live_session(environment, megabytes):
    """A copy of the long session, registered as run by this process."""
    session = Writer(Path(environment["CLAUDE_CONFIG_DIR"]), corpus.SINGLE_ID, "/bench/single")
    shutil.copy(next(corpus.single(megabytes).glob("projects/*/*.jsonl")), session.path)
    session.register()
    return session


def appends(panel, session, count):
    times = []
    for number in range(count):
        context = 100_000 + number % 20 * 5_000
        start = time.perf_counter()
        session.reply(context, 0)
        panel.until_tooltip(f"{formats.tokens(context)} of")
        times.append(time.perf_counter() - start)
        time.sleep(0.047)
    median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    return f"{median * 1000:.0f} ms median, {p95 * 1000:.0f} ms p95"


def until_idle(process):
    while process.cpu_percent(interval=2) > 2:
        pass


def main():
    arguments = corpus.arguments(__doc__)
    command = arguments.brimful
    with (
        corpus.scratch(corpus.history(arguments.history)) as environment,
        desktop("sni", environment) as screen,
        closing(Panel(screen)) as panel,
    ):
        session, home = live_session(environment, arguments.session), environment["BRIMFUL_HOME"]
        status = json.loads(
            subprocess.check_output([*command, "status", "--json"], env=environment)
        )
        right, launches = (
            " of ".join(formats.tokens(status[n]["tokens"]) for n in ("context", "limit")),
            [],
        )
        for last in [False] * 6 + [True]:
            shutil.rmtree(home)
            start = time.perf_counter()
            with screen.running(command) as app:
                panel.until_tooltip(right)
                launches.append(time.perf_counter() - start)
                if not last:
                    time.sleep(0.3)
                    continue
                print(
                    f"Launch to the right pie, nothing indexed: {statistics.median(launches):.2f} s"
                )
                print("Append to pie, while indexing:", appends(panel, session, 40))
                until_idle(process := psutil.Process(app.pid))
                print("Append to pie:", appends(panel, session, 200))
                until_idle(process)
                time.sleep(6)
                written = process.io_counters().write_bytes
                before = sum(process.cpu_times()[:2])
                time.sleep(60)
                cpu = (sum(process.cpu_times()[:2]) - before) / 60 * 100
                rss = process.memory_info().rss / 2**20
                written = process.io_counters().write_bytes - written
                print(f"Idle for 60 s: {rss:.1f} MiB RSS, {cpu:.2f}% CPU, {written} bytes written")


if __name__ == "__main__":
    main()
