"""The tray on a throw-away desktop, beside real clients in their sandboxes."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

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
        "CODEX_HOME": str(out / "codex"),
        "BRIMFUL_HOME": str(out / "brimful"),
    }


@contextmanager
def tray_beside_all(fillers, out, under=()):
    """Restart this program on a desktop, with the tray and modules that each fill a session.

    `fillers` maps a module to its client. `under` is a command that runs the tray.
    """
    require_empty(out)
    if not os.environ.get(_ON_DESKTOP):
        command = ["bash", CHECKOUT / "tests/tools/desktop.sh", sys.executable, *sys.orig_argv[1:]]
        os.execvpe("bash", command, os.environ | {_ON_DESKTOP: "1"})
    out = out.absolute()
    (out / "home").mkdir(parents=True)
    with ExitStack() as running:

        def start(*command, **options):
            return running.enter_context(subprocess.Popen(command, **options))

        tray = start(*under, *launch.tray(), "--background", env=environment(out))
        running.callback(tray.terminate)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        yield [
            start(sys.executable, "-m", module, client.absolute(), out, **pipes)
            for module, client in fillers.items()
        ]


@contextmanager
def tray_beside(module, given):
    with tray_beside_all({module: given.client}, given.out) as (filler,):
        yield filler
