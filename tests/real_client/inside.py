"""The real client draws the status line, runs the hooks, gets its handoff and calls each MCP tool.

    python -m tests.real_client.inside CLIENT OUT

OUT gets the client's screens, as text and with colours, and the tools' answers.
"""

import json
import subprocess

from brimful import clients
from brimful.services.embedded.integration import mcp_command
from tests.real_client.common import (
    TOOLS,
    arguments,
    brimful,
    check,
    finish,
    require_empty,
    shows,
    status,
)
from tests.tools.recorder.driver import CLIENT, HOME, OUT, PROJECT, Rig, enter_sandbox, wait_for
from tests.tools.recorder.mock_api import Reply
from tests.tools.recorder.scenarios import read

GOAL = "Make the cart total include the regional parcel tax"


def install(rig):
    """As a user would: beside a status line of their own, and with the printed MCP command."""
    earlier = """python3 -c "import json, sys; print('Mine:', json.load(sys.stdin)['version'])\""""
    rig.settings["statusLine"] = {"type": "command", "command": earlier}
    rig.settings["permissions"]["allow"] = [*rig.settings["permissions"]["allow"], "mcp__brimful"]
    rig.env["BRIMFUL_HOME"] = str(HOME / "brimful")
    rig.write(path := rig.config / "settings.json", json.dumps(rig.settings, indent=2))
    brimful(rig, "install", "--yes")
    rig.settings = json.loads(path.read_text())
    rig.onboard()
    command = mcp_command(clients.named("claude")).replace("claude", str(CLIENT), 1)
    subprocess.run(["bash", "-c", command], env=rig.environment(), cwd=PROJECT, check=True)


def main_requests(rig, since=0):
    pairs = list(zip(rig.api.requests, rig.api.bodies, strict=True))[since:]
    return [body for entry, body in pairs if entry["kind"] == "main"]


def call_tools(rig, terminal, tools):
    names = [f"mcp__brimful__{tool}" for tool in tools]
    search = ("ToolSearch", {"query": "select:" + ",".join(names), "max_results": len(names)})
    calls = [Reply(tools=[(name, {})]) for name in names]
    terminal.say("Ask Brimful", Reply(tools=[search]), *calls, Reply(f"Asked {len(tools)} tools."))
    blocks = [
        block
        for message in main_requests(rig)[-1]["messages"]
        if isinstance(message["content"], list)
        for block in message["content"]
    ]
    results = [block["content"] for block in blocks if block["type"] == "tool_result"]
    texts = [each if isinstance(each, str) else each[0]["text"] for each in results[-len(tools) :]]
    decode = json.JSONDecoder().raw_decode  # the client may append a reminder
    return {tool: decode(text)[0] for tool, text in zip(tools, texts, strict=True)}


def handoffs_in(body):
    return json.dumps(body["messages"]).count("# Handoff")


def fill_and_compact(rig, terminal):
    terminal.say("Think hard", Reply("Nearly full.", context=325_000))
    shows(terminal, "warning", "88% full", "Finish this step")
    terminal.resize(60)
    terminal.say("Think on", Reply("Still thinking.", context=330_000))
    narrow = shows(terminal, "narrow", "89% full", "skills 0/")
    check("no row of it is cut short", "…" not in narrow.partition("Mine:")[2], narrow)
    terminal.resize(150)
    terminal.say("Think harder", Reply("Quite full.", context=368_000))
    screen = shows(terminal, "critical", "100% full")
    # At Stop, or with the next prompt where the hook ran before the response was on disk.
    check("a hook warned once", screen.count("Brimful: 88%") + screen.count("Brimful: 89%") == 1)
    check("no message reached the model", "Brimful: " not in json.dumps(main_requests(rig)[-1]))

    seen = len(rig.api.requests)
    terminal.say("Carry on", Reply("Carrying on."))
    check("the client compacted", any(r["kind"] == "compaction" for r in rig.api.requests[seen:]))
    first = main_requests(rig, seen)[0]
    check("the first request after it holds the handoff", handoffs_in(first) == 1)
    check("which names the goal", GOAL in json.dumps(first).partition("# Handoff")[2][:600])
    shows(terminal, "compacted", "○ ", "Summaries")


def handoffs_after_clear(rig, terminal):
    seen = len(rig.api.requests)
    terminal.say("/clear")
    terminal.say("Start again", Reply("Started."))
    return handoffs_in(main_requests(rig, seen)[0])


def clear(rig, terminal):
    check("/clear carries nothing unasked", handoffs_after_clear(rig, terminal) == 0)
    before = status(rig)["session_id"]
    brimful(rig, "handoff", before)
    check("a handoff that was asked for follows /clear", handoffs_after_clear(rig, terminal) == 1)
    check("and is then gone", not any((HOME / "brimful/handoffs").iterdir()))
    answer = call_tools(rig, terminal, ["get_context_status"])["get_context_status"]
    now = answer.get("data", {}).get("session_id")
    check("the MCP server follows it too", now == status(rig)["session_id"] != before, answer)


def run(rig):
    install(rig)
    with rig.terminal() as terminal:
        shows(terminal, "start", "Mine: ", "No token count yet")
        terminal.say(GOAL, Reply("Reading.", [read(rig, "cart.py", 900)]), Reply("Saw the cart."))
        shows(terminal, "working", "Mine: ", "of 367k", "Tool results", "Built-in tools", "shop")
        # A newer session in the same folder must not be taken for the caller.
        own = status(rig)["session_id"]
        with rig.headless() as other:
            other.say("Something else", Reply("Other."))
            wait_for(lambda: len(list(rig.config.glob("projects/*/*.jsonl"))) == 2, lambda: "other")
            answers = call_tools(rig, terminal, TOOLS)
        (OUT / "answers.json").write_text(json.dumps(answers, indent=1, ensure_ascii=False))
        for tool, answer in answers.items():
            about = answer.get("data", {}).get("session_id", own)
            check(f"{tool} answers about the caller", answer["ok"] and about == own, answer)
        shows(terminal, "tools", f"Asked {len(TOOLS)} tools.")
        fill_and_compact(rig, terminal)
        clear(rig, terminal)
    log = HOME / "brimful/brimful.log"
    check("Brimful logged no error", not log.exists(), log.exists() and log.read_text())
    brimful(rig, "uninstall", "--yes")
    left = (rig.config / "settings.json").read_text()
    check("uninstall leaves the user's own", "Mine:" in left and "-m brimful" not in left, left)


if __name__ == "__main__":
    given = arguments(__doc__)
    require_empty(given.out)
    enter_sandbox(given.client, given.out)
    run(Rig())
    finish()
