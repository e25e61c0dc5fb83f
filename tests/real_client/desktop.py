"""The tray on a throw-away desktop, beside a real client in its sandbox."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from brimful import launch
from tests.real_client.common import require_empty
from tests.tools.recorder.driver import CHECKOUT

_ON_DESKTOP = "BRIMFUL_THROWAWAY_DESKTOP"


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def screenshot(path, *options):
    subprocess.run(["import", "-window", "root", *options, path], check=True)
    return ask("identify", "-format", "%#", path)


def notifications():
    """Their titles, oldest first."""
    ask("dunstctl", "close-all")
    return [each["summary"]["data"] for each in json.loads(ask("dunstctl", "history"))["data"][0]][
        ::-1
    ]


def next_turn(filler):
    """Let the sandboxed client take a turn, and return what it says of it."""
    print(file=filler.stdin, flush=True)
    if not (said := filler.stdout.readline().strip()):
        raise SystemExit("The client has stopped")
    return said


def environment(out):
    kept = ("PATH", "DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "QT_QPA_PLATFORM")
    return {name: os.environ[name] for name in kept} | {
        "HOME": str(out / "home"),
        "LANG": "C.UTF-8",
        "CLAUDE_CONFIG_DIR": str(out / "config"),
        "BRIMFUL_HOME": str(out / "brimful"),
    }


@contextmanager
def tray_beside(module, given):
    """Restart this program on a desktop, with the tray and a `module` that fills a session."""
    require_empty(given.out)
    if not os.environ.get(_ON_DESKTOP):
        command = ["bash", CHECKOUT / "tests/tools/desktop.sh", sys.executable, *sys.orig_argv[1:]]
        os.execvpe("bash", command, os.environ | {_ON_DESKTOP: "1"})
    out = given.out.absolute()
    (out / "home").mkdir(parents=True)
    fill = [sys.executable, "-m", module, given.client.absolute(), out]
    with (
        subprocess.Popen([*launch.tray(), "--background"], env=environment(out)) as tray,
        subprocess.Popen(fill, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as filler,
    ):
        try:
            yield filler
        finally:
            tray.terminate()
