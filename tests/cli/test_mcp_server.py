import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from brimful.cli.mcp import answers as mcp_answers
from brimful.cli.mcp.tools import Server
from brimful.demo.codex_writer import CodexWriter
from brimful.demo.writer import Writer
from brimful.services.session.queries import Queries
from tests.helpers import BRIMFUL, LONG_AGO, use

OWN = ["get_context_status", "get_context_timeline", "get_context_summary"]
TOOLS = [
    "list_sessions", "analyze_session", "rank_token_hogs", "estimate_cost", "list_savings",
    "diff_context_growth", "suggest_compaction", *OWN,
]  # fmt: skip
SECRET = "ghp_" + "a" * 30


@pytest.fixture
def call(workspace):
    server = Server(Queries(workspace))

    def call(tool, **arguments):
        result = asyncio.run(server.call_tool(tool, arguments))
        answer = json.loads(text := result.content[0].text)
        assert answer.keys() == {
            "ok",
            *(("error", "hint") if result.is_error else ("summary", "data")),
        }
        call.size = len(text.encode())
        return answer["data"] if answer["ok"] else answer

    return call


@pytest.fixture
def shop(session):
    session.prompt(f"Make the cart total include the parcel tax, using {SECRET}")
    use(session, 20_000, "Read", "total = 1\n" * 20_000, file_path="/work/shop/cart.py")
    use(session, 140_000, "mcp__stock__find", "bin 7, " * 30_000, sku="A")
    use(session, 270_000, "Bash", "ok " * 20_000, command=f"deploy {SECRET}")
    session.reply(320_000)
    session.register(os.getppid())
    return session


def test_over_stdio_with_the_sdks_client(shop):
    async def talk():
        command = StdioServerParameters(
            command=BRIMFUL[0], args=[*BRIMFUL[1:], "mcp"], env=dict(os.environ)
        )
        async with Client(command) as client:
            tools = (await client.list_tools()).tools
            return tools, await asyncio.gather(*(client.call_tool(t.name, {}) for t in tools))

    tools, results = asyncio.run(talk())
    assert [tool.name for tool in tools] == TOOLS
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
    assert "server" in tools[2].input_schema["properties"]["by"]["enum"]
    for result in results:
        assert json.loads(text := result.content[0].text)["ok"] and SECRET not in text


def test_a_request_that_names_its_session_is_about_that_one(workspace, shop, tmp_path):
    first, second = (CodexWriter(tmp_path / "codex") for _ in range(2))
    first.reply(20_000), second.reply(30_000)

    async def callers():
        async with Client(Server(Queries(workspace))) as client:
            metas = {"sessionId": first.session_id}, {"threadId": second.session_id}, None
            results = [await client.call_tool(OWN[0], {}, meta=meta) for meta in metas]
        return [json.loads(each.content[0].text)["data"]["session_id"] for each in results]

    assert asyncio.run(callers()) == [first.session_id, second.session_id, shop.session_id]


def test_it_ends_with_its_input_and_prints_nothing_of_its_own():
    done = subprocess.run([*BRIMFUL, "mcp"], input=b"", capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_what_the_tools_say(call, shop):
    analysis = call("analyze_session", session=shop.session_id[:8])
    assert sum(share["tokens"] for share in analysis["composition"].values()) == 320_100
    tops = [call("rank_token_hogs", by=by)["hogs"][0]["label"] for by in ("tool", "file", "server")]
    assert tops == ["mcp__stock__find", "/work/shop/cart.py", "stock"]
    growth = call("diff_context_growth", min_tokens=100_000)
    assert [(j["growth"], j["cause"].split()[0]) for j in growth["jumps"]] == [
        (130_000, "mcp__stock__find"),
        (120_000, "Read"),
    ]
    assert [(c["level"], c["request"]) for c in growth["crossings"]] == [
        ("warning", 4),
        ("notice", 3),
    ]
    advice = call("suggest_compaction")
    assert advice["compact"] == "soon" and advice["command"].startswith(
        "/compact Keep the latest request"
    )


def test_answers_follow_the_transcript(call, shop):
    assert call("get_context_timeline")["requests"][0]["context"] == 320_000
    shop.compact(320_000)
    shop.reply(30_000)
    assert call("get_context_timeline")["compactions"][0]["after"] == 30_000
    assert call("suggest_compaction")["compact"] == "not_needed"


def test_sessions_and_cost_by_project_and_date(call, shop, root):
    Writer(root, cwd="/work/blog", clock=LONG_AGO + 10 * 86_400).reply(50_000)
    assert [s["project"] for s in call("list_sessions")["sessions"]] == ["blog", "shop"]
    assert [s["project"] for s in call("list_sessions", since="2026-11-25")["sessions"]] == ["blog"]
    assert call("list_sessions", limit=1)["omitted"] == {"sessions": 1}
    own = call("estimate_cost", session=shop.session_id)["usd"]
    assert own == call("estimate_cost", project="shop")["usd"] > 0
    assert own == call("estimate_cost", until="2026-11-25")["usd"]


def test_the_caller_among_sessions_in_one_folder(call, shop, root, monkeypatch):
    (other := Writer(root)).reply(50_000)
    other.register(os.getpid())
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", other.session_id)  # as it was before /clear
    assert {call(tool)["session_id"] for tool in OWN} == {shop.session_id}
    (root / f"sessions/{os.getppid()}.json").unlink()
    assert call("get_context_status")["session_id"] == other.session_id
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID")
    assert "which session" in call("get_context_status")["error"]


def test_a_path_outside_the_roots_is_refused(call, shop, tmp_path):
    (outside := Writer(tmp_path / "elsewhere")).reply(50_000)
    names = [outside.path, tmp_path / "missing.jsonl", shop.path.parent / "../../.." / "elsewhere"]
    if sys.platform != "win32":
        (link := shop.path.with_name("linked.jsonl")).symlink_to(outside.path)
        names += [link, "linked", "latest"]
    for name in names:
        assert "outside the folders" in call("analyze_session", session=str(name))["error"]
    assert call("analyze_session", session=str(shop.path))["session_id"] == shop.session_id


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("analyze_session", {"session": "nobody"}, "No transcript"),
        ("analyze_session", {"session": "a/\0"}, "Not a session id"),
        ("list_sessions", {"since": "soon"}, "Not a date"),
        ("list_sessions", {"limit": -1}, "limit: "),
        ("rank_token_hogs", {"by": "colour"}, "by: "),
        ("estimate_cost", {"session": "latest", "since": "7d"}, "whole of it"),
        ("delete_session", {}, "No such tool"),
    ],
)
def test_failures_name_the_cause(call, shop, tool, arguments, cause):
    assert cause in call(tool, **arguments)["error"]


def test_answers_are_short_unless_more_is_asked_for(call, shop, root):
    for step in range(150):
        name = f"/work/shop/{'深い/' * 40}{step}.py"
        use(shop, 20_000 + 3_000 * (step % 10), "Read", "a = 1\n" * 900, file_path=name)
        if step % 10 == 9:
            shop.compact(50_000)
            (other := Writer(root)).prompt("長い題名" * 40)
            other.reply(9_000)
    for tool in TOOLS:
        assert "error" not in call(tool) and call.size <= mcp_answers.USUAL
    growth = call("diff_context_growth")
    assert len(growth["jumps"]) + growth["omitted"]["jumps"] == 138
    assert len(call("get_context_timeline", limit=100)["requests"]) == 100


def test_savings_are_listed(call, session):
    for context in range(30_000, 360_000, 2_000):
        session.reply(context)
    data = call("list_savings", project="shop")
    assert "compact_window" in [saving["kind"] for saving in data["savings"]]
    assert 0 < data["share"] < 1
