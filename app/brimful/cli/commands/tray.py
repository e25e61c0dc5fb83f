"""Starts the desktop app, on real sessions or on the demo."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from brimful.cli.options import Arguments, Parser, Run
from brimful.errors import BrimfulError


def _has_display() -> bool:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in variables)


def _print_status(roots: Sequence[Path]) -> None:
    from brimful.cli.text import status as status_text
    from brimful.services.session import meter
    from brimful.services.workspace import Workspace

    with Workspace(roots) as workspace:
        status_text.show(meter.status(workspace))


def tray(parser: Parser) -> Run:
    parser.add_roots()
    parser.add_argument("--window", action="store_true", help="open the window as well")
    parser.add_argument(
        "--background",
        action="store_true",
        help="as at login: open no window",
    )

    def run(arguments: Arguments) -> int:
        if _has_display():
            from brimful.desktop import app

            return app.run(arguments.root, show=arguments.window, background=arguments.background)
        print("brimful: There is no display for the tray, so here is the status.", file=sys.stderr)
        try:
            _print_status(arguments.root)
        except BrimfulError as error:
            print(error)
        return 0

    return run


def demo(parser: Parser) -> Run:
    parser.add_argument(
        "--seconds", type=float, default=45, help="how long the session takes to fill (default: 45)"
    )

    def run(arguments: Arguments) -> int:
        from brimful.demo import script as demo

        if not 0 <= arguments.seconds <= 86_400:
            raise BrimfulError("--seconds takes a number from 0 to 86400")
        with demo.stage() as root:
            if _has_display():
                from brimful.desktop import app

                with demo.playing(root, arguments.seconds):
                    return app.run([root], show=True, demo=True)
            print("There is no display, so the demo plays here. Its session is generated.")
            for line in demo.told(root, min(arguments.seconds, 10)):
                print(line, flush=True)
        return 0

    return run
