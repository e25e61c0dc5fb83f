"""Times every interface, beside the peers: python -m tests.benchmarks [EXECUTABLE] [--large]

EXECUTABLE is a frozen `brimful`. The window is always timed from source, as its clock is inside.
"""

import argparse
import subprocess
import sys

from tests.benchmarks import corpus


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable", nargs="*")
    parser.add_argument("--large", action="store_true", help="also a 500 MB session and 10 GB")
    arguments = parser.parse_args()
    frozen, large = arguments.executable, ["--session", "500", "--history", "10000"]
    runs = [[name, *frozen] for name in ("tray", "commands", "statusline", "mcp_tools")]
    runs.append(["window"])
    if arguments.large:
        runs += [["tray", *frozen, *large], ["commands", *frozen, *large, "--runs", "1"]]
    for name, *words in runs:
        print(f"\n== {name}", *words, flush=True)
        desktop = [corpus.TOOLS / "desktop.sh", "--no-tray"] if name == "window" else []
        module = [sys.executable, "-m", f"tests.benchmarks.{name}"]
        subprocess.run([*desktop, *module, *words], check=True)


if __name__ == "__main__":
    main()
