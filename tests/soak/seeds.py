"""Short, sound transcripts for the fuzzer to damage. Each is a list of lines."""

import re
import tarfile
from pathlib import Path

from brimful.demo.codex_writer import CodexWriter, message
from brimful.demo.writer import Writer
from tests.helpers import LONG_AGO

CONTEXT = "## Context Usage\n**Tokens:** 23.3k / 400k (6%)\n| Autocompact buffer | 33k |"
REMARKS = (CONTEXT, "Auto-compact window set to 1m tokens", "Set model to Opus 5.6 (1M context)")
_RECORDINGS = Path(__file__).parents[1] / "fixtures" / "recordings"
_PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
_PATCH = "*** Begin Patch\n*** Update File: a.py\n+b\n*** End Patch"
_LONGEST_LINE = 1500
_LONG_TEXT = re.compile(rb"([a-z ]{40})[a-z ]+")  # the recordings' text is filler


def _use(session, tool, output="ok", **arguments):
    call = session.call(tool, **arguments)
    session.reply(900, content=[call])
    session.result(call, output, error="xit" in output)


def _printed(session, text):
    session.row("system", subtype="local_command", content=f"<local-command-stdout>{text}")


def _rewind(session):
    first = session.tip
    session.prompt("Use tabs.")
    session.reply(900)
    session.prompt("No, use spaces.", parentUuid=first)


def _clear(session):
    call = session.call("Read", file_path="a.py")
    session.reply(900, content=[call])
    session.result(call, "text")
    cleared = {"compactedToolIds": [call["id"]]}
    session.row("system", subtype="microcompact_boundary", microcompactMetadata=cleared)


_IMAGE = {"type": "image", "source": {"data": _PICTURE}}
_ATTEMPTS = [{"type": "message", "input_tokens": 5}, {"type": "advisor_message", "model": "m"}]
_CLAUDE = (
    lambda s: s.prompt([_IMAGE, {"type": "text", "text": "<command-name>/a</command-name>"}]),
    lambda s: _use(s, "TodoWrite", todos=[{"content": "a", "status": "pending"}]),
    lambda s: _use(s, "TaskCreate", "Task #1 created successfully", subject="a"),
    lambda s: _use(s, "TaskUpdate", taskId="1", status="completed"),
    lambda s: _use(s, "ToolSearch", [{"type": "tool_reference", "tool_name": "a"}], query="a"),
    lambda s: _use(s, "Bash", "Exit code 1", command="cd b && sed -n '1,2p' a | head"),
    lambda s: _use(s, "Read", file_path="/work/shop/a.py", offset=1, limit=2),
    lambda s: _use(s, "Edit", file_path="a.py", old_string="a", new_string="b"),
    lambda s: _use(s, "Agent", "agentId: a", description="Look", subagent_type="Explore"),
    lambda s: _use(s, "Skill", skill="a"),
    lambda s: _use(s, "mcp__a__b", query="c"),
    lambda s: (s.prompt("Never push."), s.compact(900, postTokens=5)),
    lambda s: s.compact(900, preservedMessages={"uuids": [s.tip]}),
    lambda s: s.compact(900, preservedSegment={"headUuid": s.tip, "tailUuid": s.tip}),
    lambda s: s.shape("system", {"mcp__a__b": "text"}),
    lambda s: s.title("Cart work"),
    lambda s: s.attach("instructions", "text", files=[{"path": "a", "content": "b"}]),
    lambda s: s.attach("skill_listing", content="- a: b"),
    lambda s: s.attach("deferred_tools_delta", addedNames=["mcp__a__b"], removedNames=["c"]),
    lambda s: s.attach("queued_command", prompt="Stop.", commandMode="prompt"),
    lambda s: s.attach("model_call", sent={"model": "m"}, came={"usage": {"output_tokens": 1}}),
    lambda s: s.reply(900, content=[{"type": "thinking", "thinking": "a"}, s.call("Glob")]),
    lambda s: s.reply(900, usage={"iterations": _ATTEMPTS, "speed": "fast"}, requestId="req_1"),
    lambda s: s.row("progress", data={"agentId": "a", "message": s.reply(700)}),
    *(lambda s, text=text: _printed(s, text) for text in REMARKS),
    _rewind,
    _clear,
)
_WINDOW = {"used_percent": 62.0, "window_minutes": 300, "resets_at": 1_800_000_000}
_PICTURED = [{"type": "input_image", "image_url": f"data:image/png;base64,{_PICTURE}"}]
_CODEX = (
    lambda s: _use(s, "exec_command", "Process exited with code 1", cmd="cat a", workdir="/b"),
    lambda s: _use(s, "shell", command=["bash", "-lc", "sed -n '1,2p' a"]),
    lambda s: _use(s, "apply_patch", text=_PATCH),
    lambda s: _use(s, "exec", text='await tools.exec_command({cmd: "cat a"})'),
    lambda s: _use(s, "update_plan", plan=[{"step": "a", "status": "pending"}]),
    lambda s: _use(s, "spawn_agent", '{"agent_id":"a"}', task_name="a", message="Look."),
    lambda s: _use(s, "view_image", _PICTURED, path="a.png"),
    lambda s: _use(s, "mcp__a__b", query="c"),
    lambda s: s.reply(900, thinking=20),
    lambda s: s.reply(900, content=[{"type": "web_search_call", "action": {"type": "search"}}]),
    lambda s: (s.reply(900), s.compact(1000, 10)),
    lambda s: s.compact(1000, 10, manual=True),
    lambda s: s.offer([{"type": "function", "name": "a", "description": "b"}]),
    lambda s: s.item(message("user", "# AGENTS.md instructions for /a\n\n<INSTRUCTIONS>b")),
    lambda s: s.item(message("developer", "<skills_instructions>\n- a: b (file: c)")),
    lambda s: (s.event("thread_rolled_back", num_turns=1), s.prompt("No, use spaces.")),
    lambda s: s.event("thread_settings_applied", thread_settings={"service_tier": "flex"}),
    lambda s: s.event("thread_name_updated", thread_name="Cart work"),
    lambda s: setattr(s, "rate_limits", {"limit_id": "codex", "primary": _WINDOW}),
)


def _lines(session):
    lines = session.path.read_bytes().splitlines(keepends=True)
    session.path.unlink()
    return lines


def _recorded(folder, kept):
    """Every few lines in a row of the real client's recordings, after the first `kept` lines."""
    for archive in sorted(folder.glob("*.tar.xz")):
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.name.endswith(".jsonl"):
                    lines = [_LONG_TEXT.sub(rb"\1", line) for line in tar.extractfile(member)]
                    short = [line for line in lines[kept:60] if len(line) < _LONGEST_LINE]
                    yield from (lines[:kept] + short[n : n + 3] for n in range(0, len(short), 3))


def claude(root):
    """Generated seeds, and recorded ones."""
    written = []
    for scene in _CLAUDE:
        session = Writer(root, clock=LONG_AGO)
        session.reply(500)
        scene(session)
        session.reply(1500)
        written.append(_lines(session))
    return written, list(_recorded(_RECORDINGS, kept=0))


def codex(root):
    """Generated seeds, of an old client and a current one, and recorded ones."""
    written = []
    for version in "0.120.0", "0.177.4":
        for scene in _CODEX:
            session = CodexWriter(root, version=version, clock=LONG_AGO)
            session.turn = "turn"  # under way already, which saves a line
            session.prompt("Never push.")
            scene(session)
            session.count({"input_tokens": 1500, "output_tokens": 9})
            written.append(_lines(session))
    return written, list(_recorded(_RECORDINGS / "codex", kept=1))
