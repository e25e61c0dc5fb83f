"""The real client fills a session while the tray runs on a real desktop.

    python -m tests.real_client.tray CLIENT OUT

It needs the packages that tests/tools/desktop.sh names. OUT gets the screenshots.
"""

import os
import time

from tests.helpers import wait_until
from tests.real_client.common import arguments, check, finish
from tests.real_client.desktop import ask, next_turn, notifications, screenshot, tray_beside

_MOST_TURNS = 40


def click(what):
    """One click on the pie would open the panel, and not the window."""
    place, times = (
        (os.environ[f"{what}_X"], os.environ[f"{what}_Y"]),
        "2" if what == "TRAY" else "1",
    )
    ask("xdotool", "mousemove", *place, "click", "--repeat", times, "1")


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


def watch(filler, out):
    pies, before, warned_at = [], [], None
    for turn in range(_MOST_TURNS):
        said = next_turn(filler)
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
    warnings = [title for title in before if "% full" in title]
    check(
        f"warned before the compaction in turn {turn}: {warnings}", said == "compacted" and warnings
    )
    time.sleep(3)
    screenshot(out / "compacted.png")
    check("the compaction is announced", any("auto-compacted" in t for t in notifications()))
    opens_window("TRAY", out)


if __name__ == "__main__":
    given = arguments(__doc__)
    with tray_beside("tests.real_client.filler", given) as filler:
        watch(filler, given.out.absolute())
    finish()
