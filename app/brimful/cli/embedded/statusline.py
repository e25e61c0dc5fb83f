"""`brimful statusline`. argparse is slow to import, and exits with 2 on a bad argument."""

import os
import time
from functools import partial
from itertools import pairwise

from brimful.cli.embedded import process

_HELP = """usage: brimful statusline [--width N]

Draw a client's status line from the JSON on standard input. `brimful install` sets it up.

options:
  --width N  draw N cells wide (default: the terminal's COLUMNS, less the client's margins)
"""
_MARGINS = 4  # the client indents the line, and cuts what comes too close to the edge
_USUAL, _WIDEST = 80, 1_000


def _number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 9 else 0


def width_of(arguments: list[str]) -> int:
    words = [word for argument in arguments for word in argument.split("=")]
    asked = _number(dict(pairwise(words)).get("--width", ""))
    columns = _number(os.environ.get("COLUMNS", "")) or _USUAL
    return min(_WIDEST, asked or max(1, columns - _MARGINS))


def render(arguments: list[str], data: bytes) -> str:
    from brimful.cli.text.statusline import draw
    from brimful.services.embedded.statusline import read_line

    coloured = not os.environ.get("NO_COLOR")
    return draw(read_line(data), width_of(arguments), time.time(), coloured)


def main(arguments: list[str]) -> None:
    help = _HELP if process.asks_for_help(arguments) else None
    process.run(partial(render, arguments), help, "◌ Brimful failed: see `brimful doctor`\n")
