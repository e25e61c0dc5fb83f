"""Fuzzes the record reader, through to a report, and the /context parser.

pip install atheris && python -m tests.soak.fuzz records|context [-max_total_time=120]
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import atheris
import msgspec

with atheris.instrument_imports(include=["brimful"]):
    from brimful.analysis.report import handoff
    from brimful.clients.claude import remarks
    from brimful.clients.claude.records import Record
    from brimful.demo.writer import Writer
    from brimful.services.history import history
    from brimful.services.session import inspection, meter, serialize
    from brimful.services.workspace import Workspace

from tests.helpers import LONG_AGO, use

CONTEXT = "## Context Usage\n**Tokens:** 23.3k / 400k (6%)\n| Autocompact buffer | 33k |"


def seeds(root):
    """Short transcripts that between them hold every kind of row."""
    image = {"type": "image", "source": {"data": "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"}}
    for write in (
        lambda s: s.prompt([image, {"type": "text", "text": "<command-name>/a</command-name>"}]),
        lambda s: use(
            s,
            900,
            "TodoWrite",
            [{"type": "tool_reference", "tool_name": "a"}],
            todos=[{"content": "a"}],
        ),
        lambda s: use(s, 900, "Bash", "Exit code 1", True, command="cat a"),
        lambda s: s.compact(900, postTokens=5, preservedMessages={"uuids": [s.tip]}),
        lambda s: s.shape("system", {"mcp__a__b": "text"}),
        lambda s: s.attach("instructions", "text", files=[{"path": "a", "content": "b"}]),
        lambda s: s.attach("skill_listing", content="- a: b"),
        lambda s: s.attach("model_call", sent={"model": "m"}, came={"usage": {"output_tokens": 1}}),
        lambda s: s.row(
            "system", subtype="local_command", content=f"<local-command-stdout>{CONTEXT}"
        ),
        lambda s: s.row("progress", data={"agentId": "a", "message": s.reply(700)}),
    ):
        session = Writer(root, clock=LONG_AGO)
        session.reply(500)
        write(session)
        session.reply(1500)
        yield session.path.read_bytes()
        session.path.unlink()


def read(workspace, path, data):
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    report = inspection.report(workspace, str(path))
    assert sum(share.tokens for share in report.composition) == (report.status.context.tokens or 0)
    assert all(share.tokens > 0 for share in report.composition)
    msgspec.json.encode(
        [serialize.report(report), [serialize.item(report, i) for i in report.items]]
    )
    handoff.note(report).encode()
    meter.status(workspace, str(path))
    with workspace.ledger.transaction() as db:
        db.execute("DELETE FROM files")
    history.History(workspace).cost()
    with workspace.ledger.transaction() as db:
        for table in "requests", "spend", "sessions", "compactions":
            db.execute(f"DELETE FROM {table}")


def parse(data):
    text = data.decode(errors="replace")
    remark = remarks.read_remark(
        Record(tag="auto_compact_window" if len(data) % 7 == 0 else None), text
    )
    if remark and remark.window:
        assert 50_000 <= remark.window <= 10**8 and (remark.buffer or 0) < remark.window


def main():
    target, *options = sys.argv[1:]
    folder = Path(tempfile.mkdtemp(prefix="brimful-fuzz-"))  # kept: it holds what is found
    os.environ["BRIMFUL_HOME"] = str(folder / "home")
    (inputs := folder / "inputs").mkdir()
    texts = [
        f"<local-command-stdout>{text}".encode()
        for text in (CONTEXT, "Auto-compact window set to 1m tokens")
    ]
    for number, data in enumerate(texts if target == "context" else seeds(folder)):
        (inputs / str(number)).write_bytes(data)
    path = folder / "projects" / "-work-shop" / "fuzz.jsonl"
    test = parse if target == "context" else partial(read, Workspace([folder]), path)
    atheris.Setup(
        [
            sys.argv[0],
            str(inputs),
            f"-artifact_prefix={folder}/",
            "-max_total_time=120",
            "-timeout=10",
            *options,
        ],
        test,
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
