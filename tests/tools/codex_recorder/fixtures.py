"""Record the sessions in tests/fixtures/recordings/codex again, with none of the client's own text.

    python -m tests.tools.codex_recorder.fixtures CLIENT

CLIENT is the native `codex` executable.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from brimful.clients.codex import anonymize
from tests.tools import archives
from tests.tools.sandbox import executable, parser_with

SCENARIOS = ("auto_config", "manual", "fork", "rollback", "subagent")
_ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def line_of(record):
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


class Anonymizer(anonymize.Anonymizer):
    def alias(self, text):
        """A thread's id is also in its file's name, where it must still look like a UUID."""
        alias = super().alias(text)
        return str(uuid.UUID(alias.replace("-", "")[:32])) if re.fullmatch(_ID, text) else alias


class Recording:
    """The recorder's output. One anonymizer serves all its files, so that their ids still agree."""

    def __init__(self, folder):
        self.home, self.anonymizer = folder / "home", Anonymizer()
        self.recorded = json.loads((folder / "truth.json").read_text())

    def alias(self, id):
        return self.anonymizer.value(id, ("id",))

    def anonymized(self, path):
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        result = list(map(self.anonymizer.value, records))
        if base := records[0]["payload"].get("history_base"):
            result[0]["payload"]["history_base"] = self.moved(base)
        return result

    def moved(self, base):
        """A fork or a rollback points into its thread's first file, whose lines have changed."""
        (holder,) = self.home.rglob(f"rollout-*-{base['thread_id']}.jsonl")
        lines = holder.read_bytes()[: base["end_byte_offset"]].count(b"\n")
        offset = sum(len(line_of(record)) for record in self.anonymized(holder)[:lines])
        return base | {"thread_id": self.alias(base["thread_id"]), "end_byte_offset": offset}

    def write_root(self, root):
        for path in self.home.rglob("rollout-*.jsonl"):
            name = re.sub(_ID, lambda id: self.alias(id[0]), str(path.relative_to(self.home)))
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(b"".join(map(line_of, self.anonymized(path))))
            shutil.copystat(path, root / name)
        if limit := self.recorded["options"]["limit"]:
            (root / "config.toml").write_text(f"model_auto_compact_token_limit = {limit}\n")

    def request(self, seen):
        return {
            "id": self.alias(seen["response_id"]),
            "kind": seen["kind"],
            "thread": self.alias(seen["thread"]),
            "usage": seen["usage"],
            "trigger": seen["compaction"] and seen["compaction"]["trigger"],
        }

    def truth(self):
        """What the mock API saw, and the limit that was measured on the client."""
        return {
            "client_version": self.recorded["client_version"],
            "limit": self.recorded["limit"],
            "requests": list(map(self.request, self.recorded["requests"])),
        }


def make(client, scenario, scratch):
    recorder = [sys.executable, "-m", "tests.tools.codex_recorder.record"]
    subprocess.run([*recorder, client, scenario, scratch / "recorded"], check=True)
    recording = Recording(scratch / "recorded")
    recording.write_root(scratch / "root")
    archives.save(f"codex/{scenario}", scratch / "root", recording.truth())


if __name__ == "__main__":
    parser = parser_with(__doc__)
    parser.add_argument("client", type=executable)
    client = parser.parse_args().client
    for scenario in SCENARIOS:
        with tempfile.TemporaryDirectory() as scratch:
            make(client, scenario, Path(scratch))
