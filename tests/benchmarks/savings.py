"""Times `brimful savings` on a history that is already indexed, beside a first `cost`."""

import resource
import subprocess
import time
from pathlib import Path

from tests.benchmarks import corpus


def timed(name, command, environment):
    def processor():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime

    began, used = time.perf_counter(), processor()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    print(f"{name:<40}{time.perf_counter() - began:6.2f} s, {processor() - used:.2f} s of CPU")


def main():
    given = corpus.arguments(__doc__)
    savings = [*given.brimful, "savings", "--json"]
    with corpus.scratch(corpus.history(given.history)) as environment:
        timed("a first cost", [*given.brimful, "cost", "--json"], environment)
        timed("a first savings", savings, environment)
        timed("a repeat", savings, environment)
        Path(environment["CLAUDE_CONFIG_DIR"], "settings.json").write_text("{}")
        timed("a repeat after something has changed", savings, environment)


if __name__ == "__main__":
    main()
