"""The real client fills a session while the tray runs on a real desktop.

    python -m tests.real_client.tray CLIENT OUT

It needs the packages that tests/tools/desktop.sh names. OUT gets the screenshots.
"""

import json
import os
import subprocess
import sys
import time

from brimful import launch
from tests.helpers import wait_until
from tests.real_client.common import arguments, check, finish, require_empty
from tests.tools.recorder.driver import CHECKOUT

_ON_DESKTOP = "BRIMFUL_THROWAWAY_DESKTOP"
_MOST_TURNS = 40


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def screenshot(path, *options):
    subprocess.run(["import", "-window", "root", *options, path], check=True)
    return ask("identify", "-format", "%#", path)


def click(what):
    ask("xdotool", "mousemove", os.environ[f"{what}_X"], os.environ[f"{what}_Y"], "click", "1")


def window():
    return ask("xdotool", "search", "--onlyvisible", "--name", "Brimful$")


def opens_window(what, out):
    check("the window is closed", not window())
    click(what)
    check(f"a click on the {what.lower()} opens it", wait_until(window))
    time.sleep(3)
    screenshot(out / f"window-from-{what.lower()}.png")
    ask("xdotool", "windowactivate", "--sync", window().split()[0], "key", "alt+F4")
    wait_until(lambda: not window())


def notifications():
    """Their titles, oldest first."""
    ask("dunstctl", "close-all")
    return [each["summary"]["data"] for each in json.loads(ask("dunstctl", "history"))["data"][0]][
        ::-1
    ]


def watch(filler, out):
    pies, before, warned_at = [], [], None
    for turn in range(_MOST_TURNS):
        print(file=filler.stdin, flush=True)
        if not (said := filler.stdout.readline().strip()):
            raise SystemExit("The client has stopped")
        pies.append(screenshot(out / f"pie-{turn:02}.png", "-crop", "32x32+0+0"))
        if said == "compacted":
            break
        if ask("dunstctl", "count", "displayed") != "0":
            screenshot(out / f"notification-{turn:02}.png")
            if warned_at is None:
                warned_at = turn
                opens_window("NOTIFICATION", out)
            before = notifications()
    check(f"the pie moved: {len(set(pies))} looks in {len(pies)} turns", len(set(pies)) > turn / 2)
    warnings = [title for title in before if "to auto-compact" in title]
    check(
        f"warned before the compaction in turn {turn}: {warnings}", said == "compacted" and warnings
    )
    time.sleep(3)
    screenshot(out / "compacted.png")
    check("the compaction is announced", any("auto-compacted" in t for t in notifications()))
    opens_window("TRAY", out)


def run(client, out):
    (out / "home").mkdir(parents=True)
    kept = ("PATH", "DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "QT_QPA_PLATFORM")
    environment = {name: os.environ[name] for name in kept} | {
        "HOME": str(out / "home"),
        "LANG": "C.UTF-8",
        "CLAUDE_CONFIG_DIR": str(out / "config"),
        "BRIMFUL_HOME": str(out / "brimful"),
    }
    fill = [sys.executable, "-m", "tests.real_client.filler", client, out]
    with (
        subprocess.Popen([*launch.tray(), "--background"], env=environment) as tray,
        subprocess.Popen(fill, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as filler,
    ):
        try:
            watch(filler, out)
        finally:
            tray.terminate()


if __name__ == "__main__":
    given = arguments(__doc__)
    require_empty(given.out)
    if not os.environ.get(_ON_DESKTOP):
        command = ["bash", CHECKOUT / "tests/tools/desktop.sh", sys.executable, *sys.orig_argv[1:]]
        os.execvpe("bash", command, os.environ | {_ON_DESKTOP: "1"})
    run(given.client.absolute(), given.out.absolute())
    finish()
