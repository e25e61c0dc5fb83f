"""The Now panel on a real desktop: from a click on the pie to its pixels, and memory afterwards.

python -m tests.benchmarks.panel [--frozen EXECUTABLE] [--history MB]
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.benchmarks import corpus
from tests.benchmarks.tray import until_idle
from tests.crowd import crowd
from tests.end_to_end.desktop import desktop
from tests.helpers import wait_until

_LAUNCHES, _OPENINGS = 3, 5


def time_a_click():
    """Runs on the desktop. Prints the seconds until the panel's foot has been drawn."""
    from PySide6.QtGui import QGuiApplication

    screen = QGuiApplication([]).primaryScreen()

    def is_drawn():
        return screen.grabWindow(0, 300, 600, 1, 1).toImage().pixelColor(0, 0).lightness() > 128

    # xdotool's own `click` sleeps. This one says when the button goes down.
    place = os.environ["TRAY_X"], os.environ["TRAY_Y"]
    subprocess.run(["xdotool", "mousemove", *place, "sleep", "0.2", "mousedown", "1"], check=True)
    start = time.perf_counter()
    with subprocess.Popen(["xdotool", "mouseup", "1"]):
        while not is_drawn() and time.perf_counter() < start + 10:
            time.sleep(0.002)
        print(time.perf_counter() - start)


def open_and_close(screen):
    code = "from tests.benchmarks.panel import time_a_click; time_a_click()"
    seconds = json.loads(screen.run(sys.executable, "-c", code))
    wait_until(lambda: screen.front() == "Brimful: Now")
    time.sleep(1)
    screen.press("Escape")
    time.sleep(1)
    return seconds


def idle_memory(process):
    until_idle(process)
    time.sleep(5)
    return process.memory_info().rss / 2**20


def main():
    arguments = corpus.arguments(__doc__)
    history = [corpus.history(arguments.history)] if arguments.history else []
    with corpus.scratch(*history) as environment, desktop("sni", environment) as screen:
        screen.launch("sh", "-c", f"echo $$ > {environment['HOME']}/pid; exec sleep 600")
        note = Path(environment["HOME"], "pid")
        client = psutil.Process(int(wait_until(lambda: note.exists() and note.read_text())))
        crowd(Path(environment["CLAUDE_CONFIG_DIR"]), client.pid)
        for _ in range(_LAUNCHES):
            with screen.running(arguments.brimful) as app:
                before = idle_memory(process := psutil.Process(app.pid))
                first, *later = (open_and_close(screen) * 1000 for _ in range(_OPENINGS))
                print(
                    f"Click to pixels: {first:.0f} ms the first time, then "
                    f"{statistics.median(later):.0f} ms. Idle memory: {before:.1f} MiB before, "
                    f"{idle_memory(process):.1f} MiB after.",
                    flush=True,
                )
        client.kill()


if __name__ == "__main__":
    main()
