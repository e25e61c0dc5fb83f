"""Times the installed programs: launch to the pie's pixels, and one status line.

Each look at the screen takes some tens of milliseconds, so the pie's time is an upper bound.
"""

import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.helpers import wait_until
from tests.packaging import installed

_RUNS = 9


def to_the_pie(program):
    wait_until(lambda: installed.pie_fill("ok") is None)
    start = time.perf_counter()
    with installed.running("--background", program=program):
        installed.wait_for_pie("ok", 0.5)
        return time.perf_counter() - start


def to_the_status_line(session):
    event = json.dumps({"session_id": session.session_id, "transcript_path": str(session.path)})
    start = time.perf_counter()
    assert "50%" in installed.brimful("statusline", input=event)
    return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, CLAUDE_CONFIG_DIR=f"{home}/claude", BRIMFUL_HOME=f"{home}/own")
        session = installed.live_session(Path(home, "claude"), 0.5)
        measures = {
            "brimful-tray to the pie": lambda: to_the_pie("brimful-tray"),
            "brimful to the pie": lambda: to_the_pie("brimful"),
            "brimful statusline": lambda: to_the_status_line(session),
        }
        print(f"{'milliseconds':<24} median  worst")
        for name, measure in measures.items():
            times = [measure() * 1000 for _ in range(_RUNS)]
            print(f"{name:<24} {statistics.median(times):6.0f} {max(times):6.0f}")


if __name__ == "__main__":
    main()
