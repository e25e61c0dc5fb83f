"""The real Claude Code and the real Codex each fill a session, beside one tray on a real desktop.

    python -m tests.real_client.side_by_side CLAUDE CODEX OUT

It needs strace, and the packages that tests/tools/desktop.sh names. OUT gets the screenshots.
"""

import os
import time

from tests.real_client import footprint
from tests.real_client.common import arguments, check, finish
from tests.real_client.desktop import ask, next_turn, notifications, screenshot, tray_beside_all

_MOST_TURNS = 40
# What each mock API calls its session. Both are in a project named shop.
TITLES = {"Claude Code": "Work on the shop", "Codex": "Tidy the stock code"}


def about(product):
    return [title for title in notifications() if TITLES[product] in title]


def show_panel(out):
    click = ("xdotool", "mousemove", os.environ["TRAY_X"], os.environ["TRAY_Y"], "click", "1")
    ask(*click)
    time.sleep(3)
    screenshot(out / "both.png")
    ask("xdotool", "key", "Escape")


def watch(fillers, out):
    """The clients take turns until both have compacted."""
    warned = {}
    for turn in range(_MOST_TURNS):
        for product, filler in list(fillers.items()):
            if next_turn(filler) == "compacted":
                del fillers[product]
                first, title = warned.get(product, (None, None))
                check(f"{product} compacted in turn {turn}, warned in {first}: {title}", title)
                continue
            if ask("dunstctl", "count", "displayed") != "0":
                screenshot(out / f"notification-{turn:02}-{product}.png")
            if warnings := [title for title in about(product) if "% full" in title]:
                if not warned:
                    show_panel(out)
                warned.setdefault(product, (turn, warnings[0]))
        if not fillers:
            break
    check("both compacted", not fillers, list(fillers))
    time.sleep(3)
    for product in TITLES:
        said = about(product)
        check(f"{product}'s compaction is announced", "auto-compacted" in str(said), said)


if __name__ == "__main__":
    given = arguments(__doc__, claude="claude", codex="codex")
    out = given.out.absolute()
    modules = {
        "tests.real_client.filler": given.claude,
        "tests.real_client.codex_filler": given.codex,
    }
    with tray_beside_all(modules, out, under=footprint.strace(out / "tray.strace")) as fillers:
        watch(dict(zip(TITLES, fillers, strict=True)), out)
    footprint.check_only_reads("the tray", out / "tray.strace", out / "codex")
    finish()
