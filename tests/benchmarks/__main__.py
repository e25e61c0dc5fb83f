"""Times every interface at each size, beside the peers.

python -m tests.benchmarks [--frozen EXECUTABLE] [--sizes small usual large]

With --frozen, each is timed from source and then frozen. The window is timed from source alone, as
its clock is inside.
"""

import argparse
import subprocess
import sys

from tests.benchmarks import corpus
from tests.benchmarks.commands import SIZES

PARTS = ("mcp_tools", "tray")


def run(part, *options):
    print(f"\n== {part}", *options, flush=True)
    desktop = [corpus.TOOLS / "desktop.sh", "--no-tray"] if part == "window" else []
    command = [*desktop, sys.executable, "-m", f"tests.benchmarks.{part}", *options]
    return subprocess.run(command).returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frozen", metavar="EXECUTABLE", help="a bundled brimful")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    arguments, failed = parser.parse_args(), 0
    for frozen in [[], [f"--frozen={arguments.frozen}"]][: 1 + bool(arguments.frozen)]:
        failed |= run("commands", *frozen, "--sizes", *arguments.sizes)
    for session, history in map(SIZES.get, arguments.sizes):
        size = f"--session={session}", f"--history={history}"
        for part in PARTS:
            failed |= run(part, *size)
            if arguments.frozen:
                failed |= run(part, *size, f"--frozen={arguments.frozen}")
        failed |= run("window", *size)
    sys.exit(failed)


if __name__ == "__main__":
    main()
