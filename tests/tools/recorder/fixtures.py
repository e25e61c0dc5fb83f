"""Record the sessions in tests/fixtures/recordings again, with none of the client's own text.

    python -m tests.tools.recorder.fixtures CLIENT

CLIENT is the native `claude` executable.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from brimful.clients.claude.anonymize import Anonymizer
from tests.tools import archives
from tests.tools.sandbox import executable, parser_with

SCENARIOS = ("auto-compact-400k", "subagents", "resume-fork", "rewind")
TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")


class Recording:
    """The recorder's output. One anonymizer serves all its files, so that their ids still agree."""

    def __init__(self, folder):
        self.folder, self.anonymizer = folder, Anonymizer()
        (self.project,) = (folder / "config/projects").iterdir()

    def alias(self, id):
        return id and self.anonymizer.value(id, ("id",))

    def name(self, part):
        """A part of a path, with the session's or subagent's id in it replaced."""
        stem, dot, suffix = part.partition(".")
        if stem in ("subagents", "model-calls", "calls"):
            return part
        prefix = "agent-" if stem.startswith("agent-") else ""
        return prefix + self.alias(stem.removeprefix(prefix)) + dot + suffix

    def records(self, path):
        return [json.loads(line) for line in path.read_bytes().splitlines()]

    def anonymized(self, path):
        if path.name.endswith(".meta.json"):
            (meta,) = self.records(path)
            ids = {k: self.alias(meta[k]) for k in ("toolUseId", "parentAgentId") if k in meta}
            return [ids | {"finished": meta["finished"]}]
        return map(self.anonymizer.value, self.records(path))

    def write_root(self, root):
        for path in self.project.rglob("*"):
            if path.name.endswith((".jsonl", ".jsonl.record", ".meta.json")):
                parts = map(self.name, path.relative_to(self.project).parts)
                (target := root.joinpath("projects/shop", *parts)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                lines = (json.dumps(each, separators=(",", ":")) for each in self.anonymized(path))
                target.write_text("".join(line + "\n" for line in lines))

    def request(self, seen):
        return {
            "id": self.alias(seen["message_id"]),
            "kind": seen["kind"],
            "session": self.alias(seen["session_id"]),
            "agent": self.alias(seen["agent_id"]) or "",
            "model": seen["model"],
            "usage": {name: seen["usage"][name] for name in TOKENS},
            "tool_results": list(map(self.alias, seen["tool_result_ids"])),
        }

    def truth(self):
        """What the mock API saw, and the cost that the client itself noted at each exit."""
        recorded = json.loads((self.folder / "truth.json").read_text())
        return {
            "client_version": recorded["client_version"],
            "client_usd": {
                self.alias(path.stem): [
                    each["totalCostUSD"] for each in self.records(path) if "totalCostUSD" in each
                ]
                for path in self.project.glob("*.jsonl")
            },
            "requests": [self.request(each) for each in recorded["requests"]],
        }


def make(client, scenario, scratch):
    recorder = [sys.executable, "-m", "tests.tools.recorder.record"]
    subprocess.run([*recorder, client, scenario, scratch / "recorded"], check=True)
    recording = Recording(scratch / "recorded")
    recording.write_root(scratch / "root")
    archives.save(scenario, scratch / "root", recording.truth())


if __name__ == "__main__":
    parser = parser_with(__doc__)
    parser.add_argument("client", type=executable)
    client = parser.parse_args().client
    for scenario in SCENARIOS:
        with tempfile.TemporaryDirectory() as scratch:
            make(client, scenario, Path(scratch))
