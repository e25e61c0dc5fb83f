"""Times `brimful savings` on a history that is already indexed, beside a first `cost`."""

import json
import resource
import subprocess
import time
import uuid
from pathlib import Path

from tests.benchmarks import corpus


def timed(name, command, environment):
    def processor():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime

    began, used = time.perf_counter(), processor()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    print(f"{name:<40}{time.perf_counter() - began:6.2f} s, {processor() - used:.2f} s of CPU")


def grow(transcript):
    """Repeat its last reply as a new request. It is a hard link, so it is replaced."""
    data = transcript.read_bytes()
    rows = (json.loads(line) for line in reversed(data.splitlines()))
    row = next(row for row in rows if row.get("requestId"))
    new = str(uuid.uuid4())
    row |= {"parentUuid": row["uuid"], "uuid": new, "requestId": new}
    row["message"]["id"] = new
    transcript.unlink()
    transcript.write_bytes(data + json.dumps(row).encode() + b"\n")


def main():
    given = corpus.arguments(__doc__)
    savings = [*given.brimful, "savings", "--json"]
    with corpus.scratch(corpus.history(given.history)) as environment:
        timed("a first cost", [*given.brimful, "cost", "--json"], environment)
        timed("a first savings", savings, environment)
        timed("a repeat", savings, environment)
        root = Path(environment["CLAUDE_CONFIG_DIR"])
        grow(max(root.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_size))
        timed("after the longest transcript has grown", savings, environment)
        (root / "settings.json").write_text("{}")
        timed("after the settings have changed", savings, environment)


if __name__ == "__main__":
    main()
