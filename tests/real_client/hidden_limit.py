"""The real client has its limit set only in its shell, where the tray cannot read it.

    python -m tests.real_client.hidden_limit CLIENT OUT

The first compaction comes unannounced. The second, and the first in another folder, must not.
It needs the packages that tests/tools/desktop.sh names. OUT gets the screenshots.
"""

import json
import subprocess
import time

from brimful import launch
from tests.real_client.common import arguments, check, finish
from tests.real_client.desktop import (
    ask,
    environment,
    next_turn,
    notifications,
    screenshot,
    tray_beside,
)
from tests.real_client.hidden_limit_filler import LIMIT, STEP


def shown_limit(out):
    command = [*launch.command_line(), "status", "--json"]
    return json.loads(subprocess.check_output(command, env=environment(out)))["limit"]


def warnings():
    return [title for title in notifications() if "% full" in title]


def cycle(filler, out, name):
    """Fill one cycle, and return the context at which the desktop first warned, if it did."""
    known, warned_at = len(warnings()), None
    while (said := next_turn(filler)) != "compacted":
        time.sleep(0.5)
        if warned_at is None and ask("dunstctl", "count", "displayed") != "0":
            screenshot(out / f"{name}-{said}.png")
            warned_at = int(said) if len(warnings()) > known else None
    print(f"{name}: warned at {warned_at}", flush=True)
    return warned_at


def in_time(warned_at):
    return warned_at is not None and LIMIT / 2 < warned_at <= LIMIT - STEP


if __name__ == "__main__":
    given = arguments(__doc__)
    out = given.out.absolute()
    with tray_beside("tests.real_client.hidden_limit_filler", given) as filler:
        check("the first cycle has no warning", not cycle(filler, out, "first"))
        check("the second cycle is warned of", in_time(cycle(filler, out, "second")))
        check("a second folder is warned of", in_time(cycle(filler, out, "other-folder")))
        limit = shown_limit(out)
        check(f"the limit shown is just below: {limit}", LIMIT - STEP <= limit["tokens"] <= LIMIT)
    finish()
