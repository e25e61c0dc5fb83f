"""The real Codex runs the hooks, gets its handoff and calls the MCP tools, and Brimful only reads.

    python -m tests.real_client.codex_inside CLIENT OUT

It needs strace. OUT gets the client's screens, and the calls that Brimful made.
"""

import json
import shlex

from tests.real_client import footprint
from tests.real_client.common import TOOLS, arguments, brimful, check, finish, require_empty, shows
from tests.tools.codex_recorder.driver import Options, Rig, enter_sandbox
from tests.tools.codex_recorder.mock_api import Reply
from tests.tools.codex_recorder.scenarios import LOG_FLUSH, ask_before_touch, read
from tests.tools.sandbox import HOME, OUT

GOAL = "Make the cart total include the regional parcel tax"
PIN = "Never round a price before the last step"
COMMANDS = ("status", "report", "sessions", "cost", "tools", "handoff", "savings", "doctor")
THEIRS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}


def install(rig):
    """As a user would: beside a hook of their own, and with the printed MCP command."""
    rig.env["BRIMFUL_HOME"] = str(HOME / "brimful")
    rig.write(rig.root / "hooks.json", json.dumps(THEIRS))
    rig.run("--version")  # which writes config.toml
    said = brimful(rig, "install", "--yes")
    check("install speaks only of Codex", "Codex" in said and "claude" not in said.lower(), said)
    rig.run(*shlex.split(said.splitlines()[-1])[1:])
    servers = (rig.root / "config.toml").read_text().partition("[mcp_servers")
    # The client gives a server few variables, and this one is only the check's.
    rig.options.config = ("".join(servers[1:]), 'env_vars = ["BRIMFUL_HOME"]')


def integration_problems(rig):
    findings = json.loads(brimful(rig, "doctor", "--json"))["findings"]
    return [f["text"] for f in findings if f["topic"] == "Integration" and f["state"] != "ok"]


def live_states(rig):
    return [each["state"] for each in json.loads(brimful(rig, "sessions", "--live", "--json"))]


def waits(rig, terminal):
    rig.api.script(Reply(shell="touch done"), Reply("Marked as done.", pause=8))
    terminal.say("Mark it done")
    terminal.expect("Yes, proceed")
    terminal.settle(LOG_FLUSH)
    check("a request for permission shows", (seen := live_states(rig)) == ["waiting"], seen)
    terminal.press("Enter")
    terminal.settle(2)
    check("and ends with the answer", (seen := live_states(rig)) == ["working"], seen)
    terminal.expect("Marked as done.")
    terminal.settle(2)
    check("the turn is then done", (seen := live_states(rig)) == ["done"], seen)


def call_tool(rig, terminal, tool):
    """Current models call tools from a script."""
    script = f"text((await tools.mcp__brimful__{tool}({{}})).content[0].text)"
    rig.api.script(Reply(calls=[{"type": "custom_tool_call", "name": "exec", "input": script}]))
    terminal.say(f"Ask {tool}", Reply(f"Heard {tool}."))
    return rig.api.main_bodies()[-1]["input"][-1]["output"][-1]["text"]


def mcp(rig, terminal):
    own = rig.api.requests[0]["thread"]
    # A newer session in the same folder must not be taken for the caller.
    with rig.server() as other:
        other.say(other.start(), "Something else", Reply("Other."))
        for tool in TOOLS:
            text = call_tool(rig, terminal, tool)
            answer = json.loads(text) if text.startswith("{") else {"ok": False}
            about = answer.get("data", {}).get("session_id", own)
            check(f"{tool} answers about the caller", answer["ok"] and about == own, text)


def fill_and_compact(rig, terminal):
    terminal.say("Think hard", Reply("Nearly full.", total=216_000))
    screen = shows(terminal, "warning", "Brimful: 88% full")
    check("a hook warned once", screen.count("Brimful: 88%") == 1)
    full = read(rig, 1)
    full.total, seen = 245_000, len(rig.api.main_bodies())
    terminal.say("Carry on", full, Reply("Carrying on."))
    check("the client compacted in the middle of the turn", rig.api.has_compacted())
    check(
        "no message reached the model", "Brimful: " not in json.dumps(rig.api.main_bodies()[seen])
    )
    first = json.dumps(rig.api.main_bodies()[-1])
    check("the first request after it holds the handoff", first.count("# Handoff") == 1)
    check("with the pin", PIN in first)
    shows(terminal, "compacted", "Context compacted")


def run(rig):
    ask_before_touch(rig)
    install(rig)
    check("doctor asks to trust the hooks", "/hooks" in brimful(rig, "doctor"))
    terminal = rig.terminal()
    terminal.trust_hooks()
    check("and is then content", not (found := integration_problems(rig)), found)
    terminal.say(GOAL, read(rig, 0), Reply("Saw the cart."))
    brimful(rig, "pin", PIN)
    waits(rig, terminal)
    fill_and_compact(rig, terminal)
    for command in COMMANDS:
        said = brimful(rig, command, under=footprint.strace(OUT / "commands.strace"))
        check(f"{command} does not talk of Claude", "claude" not in said.lower(), said)
    footprint.check_only_reads("the commands", OUT / "commands.strace", rig.root)
    mcp(rig, terminal)
    log = HOME / "brimful/brimful.log"
    check("Brimful logged no error", not log.exists(), log.exists() and log.read_text())
    brimful(rig, "uninstall", "--yes")
    left = (rig.root / "hooks.json").read_text()
    check("uninstall leaves the user's own", left == json.dumps(THEIRS), left)


if __name__ == "__main__":
    given = arguments(__doc__, client="codex")
    require_empty(given.out)
    run(Rig(enter_sandbox(given.client, given.out), Options()))
    finish()
