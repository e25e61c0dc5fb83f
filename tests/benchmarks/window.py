"""Times the window on a real desktop: tests/tools/desktop.sh python -m tests.benchmarks.window

Each scenario runs in a new process, with the worker and the window as the app has them. A time
ends when the result has been painted. A frame is the gap between two turns of the event loop.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil

import brimful.desktop  # noqa: F401  (before Qt, as in the app)

# isort: split
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QGraphicsView

from brimful.demo.writer import Writer
from brimful.desktop.interpreter import Interpreter
from brimful.desktop.window.links import Selection
from brimful.desktop.worker import Worker
from tests.benchmarks import corpus

ROWS = 100_000


def say(name, value, target=None, unit="ms"):
    verdict = "" if target is None else f"{target:>6}  {'ok' if value <= target else 'MISSED'}"
    print(f"{name:<52}{value:>7.0f} {unit:<4}{verdict}", flush=True)


def until(condition, each=lambda: None):
    """Run the event loop until `condition` holds, and return its longest frame in ms."""
    loop, timer, marks = QEventLoop(), QTimer(interval=2), [time.perf_counter()]

    def turn():
        marks.append(time.perf_counter())
        if condition() or marks[-1] - marks[0] > 600:
            loop.quit()
        else:
            each()

    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(turn)
    timer.start()
    loop.exec()
    timer.stop()
    assert condition(), "timed out"
    return 1000 * max(marks[n + 1] - marks[n] for n in range(len(marks) - 1))


def pause(seconds, each=lambda: None):
    end = time.perf_counter() + seconds
    return until(lambda: time.perf_counter() > end, each)


def timed(action, done=lambda: True):
    start = time.perf_counter()
    action()
    if not done():
        until(done)
    for _ in range(2):  # the layout, then the paint
        QApplication.processEvents()
    return 1000 * (time.perf_counter() - start)


@contextmanager
def running():
    application, worker = QApplication([]), Worker()
    Interpreter(application)
    worker.start()
    try:
        yield worker
    finally:
        application.closeAllWindows()
        worker.stop()


def open_window(worker, session_id=None):
    with worker.holding():
        from brimful.desktop.window.main import MainWindow

        window = MainWindow(worker)
        window.present(session_id)
    return window


def has_chart(window):
    return window.painted and window.findChild(QGraphicsView)


def whole(page):
    """Whether all has been read that the window reads without being asked."""
    return page.report and not page.report.pending


def memory():
    return psutil.Process().memory_info().rss / 2**20


def use_tabs(page, name):
    times = {}
    for number in [*range(1, page.tabs.count()), 0, 1]:
        spent = timed(lambda n=number: page.tabs.setCurrentIndex(n))
        times.setdefault(page.tab.title, spent)
        pause(0.1)
    slowest = max(times, key=times.get)
    say(f"{name}: slowest tab, first visit ({slowest})", times[slowest], 100)
    tab, table = page.tab, page.tab.table
    say(
        f"{name}: slowest sort", max(timed(lambda n=n: table.sort_by(n)) for n in (1, 2, 3, 0)), 100
    )
    filters = []
    for picker in tab.category, tab.tool, tab.state:
        for index in picker.count() - 2, 1, 0:
            picker.setCurrentIndex(index)
            filters.append(timed(lambda p=picker, n=index: p.activated.emit(n)))
    say(f"{name}: slowest filter", max(filters), 100)
    bar = table.verticalScrollBar()
    scroll = pause(2, lambda: bar.setValue((bar.value() + 3_001) % bar.maximum()))
    say(f"{name}: longest frame, scrolling", scroll, 50)
    tab.search.setText("error")
    frames = pause(0.3), until(lambda: not tab.searching)
    say(f"{name}: longest frame, searching", max(frames), 50)
    tab.search.clear()
    pause(0.3)


def use_reader(page, name):
    page.show_conversation(Selection())
    tab, count = page.tab, len(page.report.items)
    view, bar, chance = tab.view, tab.view.verticalScrollBar(), random.Random(1)
    view.fold_all(False)
    pause(0.3)
    say(f"{name}: reader, unfold all", timed(lambda: view.fold_all(True)), 100)
    for label, move in {
        "scrolling": lambda: bar.setValue((bar.value() + 72) % bar.maximum()),
        "dragging": lambda: bar.setValue(chance.randrange(bar.maximum())),
        "landing": lambda: view.land(chance.randrange(count)),
    }.items():
        say(f"{name}: reader, longest frame, {label}", pause(2, move), 50)
    view.follow()


def append(page, writer, name):
    from brimful.desktop.window.tabs import TABS, Conversation

    for number in 0, 1, TABS.index(Conversation):
        page.tabs.setCurrentIndex(number)
        times = []
        for _ in range(40):
            pause(0.12)
            count, context = len(page.report.steps), page.report.status.context.tokens
            times.append(
                timed(
                    lambda c=context: writer.reply(c + 50),
                    lambda n=count: len(page.report.steps) > n,
                )
            )
        say(f"{name}: append to {page.tab.title}, p95", statistics.quantiles(times, n=20)[-1], 100)


def continued(path):
    """A writer that adds to a transcript's conversation."""
    from brimful.clients.claude import tail

    writer = Writer(path.parents[2], path.stem)
    writer.path, writer.tip = path, tail.last_row(str(path)).uuid
    return writer


def session(megabytes):
    root, name = Path(os.environ["CLAUDE_CONFIG_DIR"]), f"{megabytes} MB"
    shutil.copytree(corpus.single(megabytes) / "projects", root / "projects")
    with running() as worker:
        until(lambda: worker.glance.indexed is None and worker.glance.shown)
        opened = []
        ready = timed(lambda: opened.append(open_window(worker)), lambda: has_chart(opened[0]))
        page = opened[0].session
        began, first = time.process_time(), timed(int, lambda: page.report)
        cpu, rest = time.process_time() - began, timed(int, lambda: whole(page))
        say("Window open, with its chart built", ready, 600)
        say(f"{name}: first seen, after that", first, 500)
        say(f"{name}: the same, in CPU time", 1000 * cpu)
        say(f"{name}: earlier cycles too, after that", rest)
        use_tabs(page, name)
        use_reader(page, name)
        append(page, continued(Path(page.report.status.path)), name)
        say(f"{name}: memory, every tab visited", memory(), 200, "MiB")
        say(f"{name}: CPU time so far", 1000 * time.process_time())
        opened[0].close()
        pause(6)
        say(f"{name}: memory, window closed", memory(), None, "MiB")


def rows():
    writer = Writer(Path(os.environ["CLAUDE_CONFIG_DIR"]), clock=time.time() - 10**6)
    for number in range(ROWS // 10):
        if number % 200 == 199:
            writer.compact(360_000)
        if number % 10 == 0 and number < ROWS // 20:  # the second half is one very long turn
            writer.prompt(f"Look at the next files, from number {number} on.")
        calls = [
            writer.call(tool, file_path=f"/work/{number}.py")
            for tool in ("Read", "Grep", "Edit", "Glob", "Read")
        ]
        writer.reply(20_000 + number % 200 * 1_700, 100, calls)
        for call in calls:
            writer.result(call, f"line {number} " * (number % 40 + 1))
    with running() as worker:
        until(lambda: worker.glance.indexed is None)
        window = open_window(worker, writer.session_id)
        until(lambda: whole(window.session))
        assert len(window.session.report.items) >= ROWS
        use_tabs(window.session, "100,000 rows")
        use_reader(window.session, "100,000 rows")


def history(megabytes):
    name = f"{megabytes:,} MB"
    with running() as worker:
        window = open_window(worker)
        until(lambda: window.session.report)
        window.show_history()
        pause(0.3)
        say(f"{name}: longest frame, indexing", until(lambda: worker.glance.indexed is None), 50)
        window.close()
        pause(1)
        window = open_window(worker)
        until(lambda: whole(window.session) and window.sidebar.sessions)
        pause(0.5)
        say(f"{name}: History view", timed(window.show_history, lambda: window.history.view), 300)
        page = window.history
        regroup = timed(lambda: page.spend.by.choose("project"), lambda: page.view.by == "project")
        say(f"{name}: by project", regroup, 100)
        say(f"{name}: sort the sessions", timed(lambda: page.spend.table.sort_by(7)), 100)
        page.tabs.setCurrentWidget(page.search)
        page.search.query.setText("deadlock")
        pause(0.1)
        page.search.start()
        say(f"{name}: longest frame, searching", pause(5), 50)


def main():
    given = corpus.arguments(
        __doc__, ("--inside", {"help": argparse.SUPPRESS}), ("--only", {"metavar": "SCENARIO"})
    )
    scenarios = {
        "session": partial(session, given.session),
        "rows": rows,
        "history": partial(history, given.history),
    }
    if given.inside:
        scenarios[given.inside]()
        return
    print(f"{'':<52}{'measured':>12}{'target':>7}", flush=True)
    inputs = {name: value for name, value in os.environ.items() if name.startswith("BRIMFUL_BENCH")}
    for name in [given.only] if given.only else scenarios:
        roots = [corpus.history(given.history)] if name == "history" else []
        with corpus.scratch(*roots) as environment:
            command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--inside", name]
            subprocess.run(command, env=environment | inputs, check=True)


if __name__ == "__main__":
    main()
