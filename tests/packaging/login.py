"""A user's login to a real desktop on a clean system, which is read and driven through its screen.

BRIMFUL_SYSTEM is that system's folder. prove.sh makes it.
"""

import csv
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy
import psutil
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from brimful import palette
from tests.helpers import wait_until

SYSTEM = Path(os.environ["BRIMFUL_SYSTEM"])
HOME = SYSTEM / "home/user"
PROOFS = Path(__file__).parents[2] / "dist/proofs"
WIDTH, HEIGHT = 1280, 800
PATIENCE = 120  # seconds, for a busy machine that draws with no graphics card
_BARE = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "DISPLAY": ":9", "OMP_THREAD_LIMIT": "1"}
_ZOOM = 2  # Tesseract cannot read text at the size of a screen's


class Login:
    def __init__(self, name, pid):
        self.name, self.is_x11, self._pid = name, name.endswith("-x11"), pid
        entries = (HOME / "session.env").read_text().split("\0")
        self.environment = dict(entry.split("=", 1) for entry in entries if entry)

    def _entered(self, words):
        namespaces = "--mount", "--pid", "--net", "--ipc", "--root", "--wdns=/home/user"
        return ["nsenter", f"--target={self._pid}", *namespaces, "-S1000", "-G1000", *words]

    def run(self, *words, environment=None, input=b""):
        """Run a command as the user, by default in the desktop's environment."""
        command, environment = self._entered(map(str, words)), environment or self.environment
        return subprocess.check_output(command, env=environment, input=input, timeout=60).decode()

    def start(self, *words):
        """Leave a command running, and give its process id."""
        return int(self.run("sh", "-c", '"$@" >>started.log 2>&1 & echo $!', "sh", *words))

    def pixels(self):
        """Rows of blue, green, red and one unused byte, from Xvfb's own memory."""
        data = Path(f"/proc/{self._pid}/root/run/Xvfb_screen0").read_bytes()
        return numpy.frombuffer(data[-WIDTH * HEIGHT * 4 :], numpy.uint8).reshape(HEIGHT, WIDTH, 4)

    def screenshot(self, name):
        """Left in dist/proofs for a person to look at."""
        PROOFS.mkdir(parents=True, exist_ok=True)
        image = QImage(self.pixels().tobytes(), WIDTH, HEIGHT, QImage.Format.Format_RGB32)
        image.convertToFormat(QImage.Format.Format_RGB888).save(f"{PROOFS}/{self.name}-{name}.png")

    def pie(self, level):
        """Where the desktop's bar shows a pie of that level's colour, or None."""
        top, bottom = (HEIGHT - 48, HEIGHT) if self.name.startswith("plasma") else (0, 32)
        bar = self.pixels()[top:bottom, WIDTH // 2 :, 2::-1].astype(int)
        colour = list(bytes.fromhex(palette.LEVEL[level][1:]))
        rows, columns = (abs(bar - colour).max(axis=2) < 24).nonzero()
        return (
            (WIDTH // 2 + int(columns.mean()), top + int(rows.mean())) if len(rows) > 20 else None
        )

    def _dark_words(self, grey):
        """Each word that is darker than its background, with its middle."""
        image = QImage(grey.tobytes(), WIDTH, HEIGHT, QImage.Format.Format_Grayscale8)
        image = image.scaledToWidth(WIDTH * _ZOOM, Qt.TransformationMode.SmoothTransformation)
        image = image.convertToFormat(QImage.Format.Format_Grayscale8)
        picture = b"P5 %d %d 255\n" % (image.width(), image.height()) + bytes(image.constBits())
        options = "--psm", "11", "--dpi", "192", "-c", "thresholding_method=2"
        options += "-c", "tessedit_do_invert=0", "tsv"
        table = self.run("tesseract", "-", "-", *options, environment=_BARE, input=picture)
        rows = csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)

        def middle(row, start, size):
            return (int(row[start]) + int(row[size]) // 2) // _ZOOM

        return [
            (row["text"], (middle(row, "left", "width"), middle(row, "top", "height")))
            for row in rows
            if row["text"].strip()
        ]

    def find(self, pattern):
        """Where the first word of a text is on screen, or None."""
        green = self.pixels()[:, :, 1]
        for words in map(self._dark_words, (green, 255 - green)):
            for start, (_, place) in enumerate(words):
                if re.match(pattern, " ".join(word for word, _ in words[start:])):
                    return place
        return None

    def wait_for(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while True:
            read = self.pixels()
            if place := self.find(pattern):
                return place
            # Reading is slow, so it is done again only when there is something new to read.
            while numpy.array_equal(read, self.pixels()) and time.monotonic() < deadline:
                time.sleep(0.5)
            assert time.monotonic() < deadline, f"{pattern!r} is not on screen"

    def _xdotool(self, *words):
        self.run("xdotool", *words, environment=_BARE)

    def move(self, place):
        """In two steps, since some menus ignore a pointer that has not moved over them."""
        x, y = place
        self._xdotool("mousemove", x - 2, y, "sleep", 0.1, "mousemove", x, y, "sleep", 0.2)

    def click(self, place, button=1, times=1):
        self.move(place)
        self._xdotool("click", "--repeat", times, "--delay", 80, button, "sleep", 0.5)

    def keys(self, *keys):
        self._xdotool("key", "--delay", 100, *keys, "sleep", 0.5)

    def leave_overview(self):
        """GNOME starts in it."""
        call = "gdbus call -e -d org.gnome.Shell -o /org/gnome/Shell -m"
        ask = f"{call} org.freedesktop.DBus.Properties.Get org.gnome.Shell OverviewActive".split()
        wait_until(lambda: "true" in self.run(*ask), PATIENCE)
        wait_until(lambda: self.keys("Escape") or "false" in self.run(*ask))

    def open_terminal(self):
        """It covers the screen and has the focus, as when the user is at work."""
        script = "printf '\\n\\n  Hard at work'; exec cat"
        if self.is_x11:
            self.start("xterm", "-maximized", "-fa", "mono", "-fs", 14, "-e", "sh", "-c", script)
        else:
            self.start("foot", "--maximized", "--font=mono:size=14", "sh", "-c", script)
        time.sleep(2)
        self.keys("Return")  # a desktop guards the focus of a window that has had input
        self.wait_for("Hard at work")

    def clipboard(self):
        if self.is_x11:
            return self.run("xclip", "-out", "-selection", "clipboard")
        return self.run("wl-paste", "--no-newline")


def empty_home():
    shutil.rmtree(HOME, ignore_errors=True)
    HOME.mkdir()


@contextmanager
def logged_in(name):
    """Each login has its own processes, buses and screen, and no network."""
    shutil.copy(Path(__file__).with_suffix(".sh"), SYSTEM)
    (HOME / "session.env").unlink(missing_ok=True)
    subprocess.run(["chown", "-R", "1000:1000", HOME], check=True)
    namespaces = "--pid", "--net", "--ipc", "--fork", "--kill-child", "--mount-proc"
    command = ["unshare", *namespaces, f"--root={SYSTEM}", "bash", "/login.sh", name]
    PROOFS.mkdir(parents=True, exist_ok=True)
    with (
        (PROOFS / f"{name}.log").open("wb") as log,
        subprocess.Popen(command, env=_BARE, stdout=log, stderr=log) as process,
    ):
        try:
            wait_until(
                lambda: (HOME / "session.env").exists() or process.poll() is not None, PATIENCE
            )
            assert process.poll() is None, f"{name} did not start: see {log.name}"
            login = Login(name, psutil.Process(process.pid).children()[0].pid)
            try:
                if name.startswith("gnome"):
                    login.leave_overview()
                yield login
            finally:
                login.screenshot("last")
        finally:
            process.kill()
