"""Drives a throw-away Linux desktop, with a real tray and notification daemon, from outside."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.helpers import BRIMFUL, wait_until

SCRIPT = Path(__file__).parents[1] / "tools" / "desktop.sh"
MODES = {"sni": [], "xembed": ["--xembed"], "no-tray": ["--no-tray"]}
_TOOLS = "Xvfb openbox xfce4-panel trayer dunst xdotool import busctl".split()
MISSING = [tool for tool in _TOOLS if sys.platform != "linux" or not shutil.which(tool)]


class Desktop:
    def __init__(self, environment):
        self.environment = environment

    def run(self, *command, check=True):
        done = subprocess.run(
            command, env=self.environment, capture_output=True, check=check, timeout=30
        )
        return done.stdout

    @contextmanager
    def running(self, command=BRIMFUL, welcomed=True):
        """The app, which must then quit cleanly on SIGTERM, having printed nothing."""
        if welcomed:
            (home := Path(self.environment["BRIMFUL_HOME"])).mkdir(0o700, exist_ok=True)
            (home / "welcomed").touch(0o600)
        with subprocess.Popen(command, env=self.environment, stderr=subprocess.PIPE) as process:
            try:
                yield process
                process.send_signal(signal.SIGTERM)
                assert (process.communicate(timeout=20)[1], process.returncode) == (b"", 0)
            finally:
                process.kill()

    def pixels(self, colour):
        """How many pixels of the tray icon are near a colour such as "#1FA37C"."""
        data = self.run("import", "-window", "root", "-crop", "34x32+0+0", "-depth", "8", "rgb:-")
        wanted = bytes.fromhex(colour[1:])
        pixels = (data[start : start + 3] for start in range(0, len(data), 3))
        return sum(all(abs(a - b) < 24 for a, b in zip(p, wanted, strict=True)) for p in pixels)

    def click(self, what, button=1):
        place = self.environment[f"{what}_X"], self.environment[f"{what}_Y"]
        self.run("xdotool", "mousemove", *place, "click", str(button))

    def windows(self, title):
        return self.run("xdotool", "search", "--onlyvisible", "--name", title, check=False).split()

    def close_window(self, title):
        keys = "xdotool", "windowactivate", self.windows(title)[0], "key", "alt+F4", "sleep", "0.3"

        def closed():  # a window that has only just appeared can miss the keys
            self.run(*keys, check=False)
            return not self.windows(title)

        wait_until(closed)

    def displayed(self):
        return int(self.run("dunstctl", "count", "displayed"))

    def notifications(self):
        """Close them all, and give each one's title and body, oldest first."""
        self.run("dunstctl", "close-all")
        history = json.loads(self.run("dunstctl", "history"))["data"][0]
        history.sort(key=lambda each: each["id"]["data"])
        return [(each["summary"]["data"], each["body"]["data"]) for each in history]


@contextmanager
def desktop(mode="sni", environment=None):
    hold = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"
    command = ["bash", SCRIPT, *MODES[mode], sys.executable, "-c", hold]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment or os.environ, **pipes) as process:
        yield Desktop(json.loads(process.stdout.readline()))
