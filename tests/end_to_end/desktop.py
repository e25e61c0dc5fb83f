"""Drives a throw-away Linux desktop, with a real tray and notification daemon, from outside."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.helpers import BRIMFUL, wait_until

TOOLS = Path(__file__).parents[1] / "tools"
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
                ending = process.communicate(timeout=20)[1], process.returncode
                assert ending == (b"", 0), ending
            finally:
                process.kill()

    def pixels(self, colour):
        """How many pixels of the tray icon are near a colour such as "#1FA37C"."""
        data = self.run("import", "-window", "root", "-crop", "34x32+0+0", "-depth", "8", "rgb:-")
        wanted = bytes.fromhex(colour[1:])
        pixels = (data[start : start + 3] for start in range(0, len(data), 3))
        return sum(all(abs(a - b) < 24 for a, b in zip(p, wanted, strict=True)) for p in pixels)

    def click(self, what, button=1, times=1):
        place = self.environment[f"{what}_X"], self.environment[f"{what}_Y"]
        self.run("xdotool", "mousemove", *place, "click", "--repeat", str(times), str(button))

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

    def dismiss(self):
        self.run("dunstctl", "close-all")

    def front(self):
        """The title of the window that has the keyboard."""
        # An event, in case openbox sleeps on a queued request to show a window.
        self.run("xprop", "-root", "-f", "NUDGE", "8s", "-set", "NUDGE", "1")
        return self.run("xdotool", "getactivewindow", "getwindowname", check=False).decode().strip()

    def press(self, *keys):
        self.run("xdotool", "key", *keys)

    def screenshot(self, path):
        self.run("import", "-window", "root", path)

    def terminal(self, title, fixed):
        """The start of a command that runs a program in a window, whose title may be `fixed`."""
        return ["xterm", "-xrm", f"*allowTitleOps: {not fixed}", "-T", title, "-e"]

    def launch(self, *command):
        """As a desktop does, so that the test run is not among the program's ancestors."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(["setsid", "--fork", *command], env=self.environment, check=True, **quiet)

    def open_terminal(self, title, *command, fixed=False):
        self.launch(*self.terminal(title, fixed), *command)
        wait_until(lambda: self.front() == title)

    def menu(self):
        """The label and id of each entry of the tray's menu, as a panel is given them."""
        watcher = "org.kde.StatusNotifierWatcher"
        ask = "get-property", watcher, "/StatusNotifierWatcher", watcher
        (item,) = wait_until(lambda: self._bus(*ask, "RegisteredStatusNotifierItems"))
        self._menu = "call", item.partition("/")[0], "/MenuBar", "com.canonical.dbusmenu"
        _, (_, _, entries) = self._bus(*self._menu, "GetLayout", "iias", "0", "1", "0")
        found = (entry["data"] for entry in entries)
        return {fields["label"]["data"]: id for id, fields, _ in found if "label" in fields}

    def choose(self, label):
        id = str(self.menu()[label])
        self.run("busctl", "--user", *self._menu, "Event", "isvu", id, "clicked", "i", "0", "0")

    def _bus(self, *words):
        return json.loads(self.run("busctl", "--user", "--json=short", *words))["data"]

    @contextmanager
    def listening(self):
        """Gives a function that lists the title of every notification sent so far."""
        command = "busctl --user --json=short monitor --match member=Notify".split()
        with (
            tempfile.NamedTemporaryFile("r") as log,
            subprocess.Popen(
                command, env=self.environment, stdout=log, stderr=subprocess.DEVNULL
            ) as monitor,
        ):

            def titles():
                sent = map(json.loads, Path(log.name).read_text().split("\n")[:-1])
                return [m["payload"]["data"][3] for m in sent if m.get("member") == "Notify"]

            try:
                yield titles
            finally:
                monitor.terminate()


class Sway(Desktop):
    """Of the methods above, those that read pixels, list windows or read history are for X11."""

    def __init__(self, environment):
        # Qt warns that this desktop has no portal service.
        super().__init__(environment | {"QT_LOGGING_RULES": "qt.qpa.services.warning=false"})

    def click(self, what, button=1):
        x, y = self.environment[f"{what}_X"], self.environment[f"{what}_Y"]
        steps = f"set {x} {y}", f"press button{button}", f"release button{button}"
        self.run("swaymsg", ", ".join(f"seat - cursor {step}" for step in steps))

    def displayed(self):
        mako = "org.freedesktop.Notifications", "/fr/emersion/Mako", "fr.emersion.Mako"
        return len(self._bus("call", *mako, "ListNotifications")[0])

    def dismiss(self):
        self.run("makoctl", "dismiss", "--all")

    def front(self):
        nodes = [json.loads(self.run("swaymsg", "-r", "-t", "get_tree"))]
        for node in nodes:
            nodes += node["nodes"] + node["floating_nodes"]
        return next((n["name"] or "" for n in nodes if n["focused"] and n.get("pid")), "")

    def press(self, *keys):
        # The pause lets the window take in the new virtual keyboard.
        self.run("wtype", "-s", "300", *(word for key in keys for word in ("-k", key)))

    def screenshot(self, path):
        self.run("grim", path)

    def terminal(self, title, fixed):
        return ["foot", "--title", title, "--override", f"locked-title={'yes' if fixed else 'no'}"]


@contextmanager
def desktop(mode="sni", environment=None):
    """`mode` is one of MODES, or "sway"."""
    hold = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"
    script = [TOOLS / "wayland.sh"] if mode == "sway" else [TOOLS / "desktop.sh", *MODES[mode]]
    command = ["bash", *script, sys.executable, "-c", hold]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment or os.environ, **pipes) as process:
        yield (Sway if mode == "sway" else Desktop)(json.loads(process.stdout.readline()))
