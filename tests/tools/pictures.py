"""Draws the README's pictures of the Now panel and the window, from the demo, with no display.

python -m tests.tools.pictures

It writes docs/now.png and docs/window.png, and needs ImageMagick to make them small.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from brimful.demo import script
from brimful.desktop.app import App
from brimful.desktop.worker import Worker

DOCS = Path(__file__).parents[2] / "docs"
_PLAYED = 0.84  # of the demo's length, by when its session is at the warning level
_SECONDS = 1_500  # how long that should seem to have taken


def play(root):
    """Write the demo at once, on a clock that runs at a real session's pace and ends now."""
    now, played = time.time(), 0
    with mock.patch("time.time", lambda: now - (_PLAYED - played) * _SECONDS):
        for share in script.script(root):
            played += share
            if played >= _PLAYED:
                return


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "The demo did not appear."
        wait(0.2)


def save(widget, name):
    wait(3)  # for the lines that arrive last
    widget.grab().save(path := str(DOCS / name))
    subprocess.run(["convert", path, "+dither", "-colors", "256", f"PNG8:{path}"], check=True)


def main():
    with tempfile.TemporaryDirectory() as home:
        root = Path(home, "claude")
        os.environ.update(
            HOME=home,
            BRIMFUL_HOME=f"{home}/brimful",
            CLAUDE_CONFIG_DIR=str(root),
            CODEX_HOME=f"{home}/codex",
            DBUS_SESSION_BUS_ADDRESS="disabled:",
            QT_QPA_PLATFORM="offscreen",
        )
        play(root)
        application = QApplication([])
        application.setQuitOnLastWindowClosed(False)
        worker = Worker([root])
        worker.start()
        app, savings = App(worker, demo=True), []
        try:
            wait_for(lambda: worker.glance.shown and worker.glance.indexed is None)
            app.open_panel()
            app.panel.savings_line.found.connect(savings.append)
            wait_for(lambda: savings)
            save(app.panel, "now.png")
            app.open()
            app.window.resize(1200, 760)
            wait_for(lambda: app.window.session.report)
            save(app.window, "window.png")
        finally:
            app.close()
            worker.stop()


if __name__ == "__main__":
    main()
