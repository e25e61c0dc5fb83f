"""Drives an installed Brimful from outside, as a user and Claude Code do.

BRIMFUL_INSTALLED is the folder of its programs. BRIMFUL_THROUGH is a command to start them with,
such as `wine` or `chroot DIR`.
"""

import math
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from brimful import logs, palette
from brimful.demo.writer import Writer
from tests.end_to_end.desktop import Desktop
from tests.helpers import wait_until

LIMIT = 367_000
FOLDER = Path(os.environ["BRIMFUL_INSTALLED"])
THROUGH = shlex.split(os.environ.get("BRIMFUL_THROUGH", ""))
WINE = THROUGH == ["wine"]
ON_DISK = Path(f"{THROUGH[-1]}{FOLDER}") if THROUGH[:1] == ["chroot"] else FOLDER
SUFFIX = ".exe" if WINE or sys.platform == "win32" else ""
# Read now, since the fixtures take it out of the environment.
_BUS = {name: value for name, value in os.environ.items() if name.startswith("DBUS_")}
_PANEL = 32

needs_desktop = pytest.mark.skipif("TRAY_X" not in os.environ, reason="needs tools/desktop.sh")


def environment():
    ours = ("QT_", "PYTHON", "VIRTUAL_ENV")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    for name in ("BRIMFUL_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME") if WINE else ():
        kept[name] = f"Z:{kept[name]}"  # an installer starts programs on drive C
    return kept | _BUS


def command(*arguments, program="brimful"):
    return [*THROUGH, str(FOLDER / (program + SUFFIX)), *map(str, arguments)]


def shell(*words, input="", check=True):
    done = subprocess.run(
        list(map(str, words)), input=input, env=environment(), cwd=Path.home(),
        capture_output=True, encoding="utf-8", errors="replace", timeout=300,
    )  # fmt: skip
    assert not (check and done.returncode), f"{words}: {done.stdout}{done.stderr}"
    return done.stdout


def brimful(*arguments, input=""):
    return shell(*command(*arguments), input=input)


@contextmanager
def running(*arguments, program="brimful"):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    words = command(*arguments, program=program)
    with subprocess.Popen(words, env=environment(), cwd=Path.home(), **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


def upgrade_under(tray):
    """Install BRIMFUL_INSTALLER over the running tray, and wait until that has made way."""
    installer = os.environ["BRIMFUL_INSTALLER"]
    if WINE:
        # Not read to their end: the restarted tray inherits these pipes.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(["wine", installer, "/S"], env=environment(), **pipes) as setup:
            assert setup.wait(300) == 0
        assert tray.poll() == 0
    else:  # the tray becomes the new program, under the same process id
        shell(
            *THROUGH,
            "apt-get",
            "-qq",
            "install",
            "--no-install-recommends",
            "--reinstall",
            installer,
        )
        program, new = Path(f"/proc/{tray.pid}/exe"), ON_DISK / "brimful-tray"
        wait_until(lambda: program.exists() and program.samefile(new), 40)


def logged_errors():
    lines = logs.log_file().read_text("utf-8").splitlines() if logs.log_file().exists() else []
    return [line for line in lines if " ERROR " in line]


def live_session(root, fill):
    session = Writer(root)
    session.title("Smoke")
    session.prompt("Fix the cart.")
    session.reply(round(fill * LIMIT))
    session.register(**({"pidDomain": "linux:host"} if WINE else {}))
    return session


def pie_fill(level):
    """The fill of the pie on screen, or None where the tray shows none of that level's colour."""
    crop = ["import", "-silent", "-window", "root", "-crop", f"{_PANEL}x{_PANEL}+0+0"]
    pixels = subprocess.check_output([*crop, "-depth", "8", "rgb:-"])
    colour = bytes.fromhex(palette.LEVEL[level][1:])
    points = {
        divmod(index, _PANEL)
        for index in range(_PANEL**2)
        if math.dist(pixels[index * 3 : index * 3 + 3], colour) < 60
    }
    if len(points) < 20:
        return None
    rows, columns = zip(*points, strict=True)
    y, x = (max(rows) + min(rows)) / 2, (max(columns) + min(columns)) / 2
    radius = (max(rows) - min(rows)) * 0.36  # inside the ring, and outside a warning's badge
    turns = [math.radians(degree) for degree in range(0, 360, 4)]
    circle = [(round(y + radius * math.sin(t)), round(x + radius * math.cos(t))) for t in turns]
    return sum(point in points for point in circle) / len(circle)


def wait_for_pie(level, fill):
    wait_until(lambda: abs((pie_fill(level) or -1) - fill) < 0.08, 40)


def desktop():
    return Desktop(environment())


def screenshot(name):
    """Left in dist/proofs for a person to look at."""
    folder = Path(__file__).parents[2] / "dist/proofs"
    folder.mkdir(parents=True, exist_ok=True)
    proof = os.environ.get("BRIMFUL_PROOF", "smoke")
    shell("import", "-silent", "-window", "root", folder / f"{proof}-{name}.png")
