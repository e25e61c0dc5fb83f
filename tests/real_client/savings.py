"""Each saving that Brimful can apply, tried on the real client.

    python -m tests.real_client.savings CLIENT OUT [LEVER...]

The client runs one scripted workload before and after Brimful applies the saving. The predicted
dollars must be within 10% of the measured ones, Brimful must mark the saving confirmed, and undo
must restore every settings file. OUT gets the figures and the transcripts.
"""

import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random

from tests.real_client.common import arguments, finish, require_empty
from tests.real_client.saving_trial import try_saving
from tests.tools.recorder.driver import Rig, enter_sandbox
from tests.tools.recorder.mock_api import MockApi, Reply
from tests.tools.recorder.scenarios import MCP_SERVER, bash, read
from tests.tools.sandbox import HOME, OUT, PROJECT

SESSIONS = 3
PAUSE = timedelta(minutes=20)
# Extensions describe themselves in ordinary sentences, which is what the estimates are made for.
DESCRIPTION = (
    "Use this when the user asks for a review of {0} changes, or wants to know whether a pull "
    "request is safe to merge. It reads the diff, checks the tests that cover it, and reports "
    "anything that could break in production. Do not use it for simple questions about style. "
    "For example, after editing the payment flow, run it before opening the pull request. "
)
LEVERS: dict[str, "Lever"] = {}


class KeptRig(Rig):
    """It writes the settings once, so that Brimful's change stays."""

    def prepare(self, args):
        if (self.config / "settings.json").exists():
            return self.environment()
        return super().prepare(args)


def short_sessions(rig, run):
    for number in range(SESSIONS):
        with rig.headless() as session:
            calls = [read(rig, f"src/part_{number}_{n}.py", 40) for n in range(7)]
            replies = [Reply(tools=[call]) for call in calls]
            session.say(f"Read the parts, {run}{number}.", *replies, Reply("Read."))


@dataclass
class Lever:
    set_up: Callable
    kind: str
    name: str
    workload: Callable = short_sessions


def lever(kind, name, workload=short_sessions):
    def register(set_up):
        LEVERS[set_up.__name__] = Lever(set_up, kind, name, workload)
        return set_up

    return register


def definition(name, times=1):
    return f"---\nname: {name}\ndescription: {DESCRIPTION.format(name) * times}\n---\nReview it.\n"


@lever("plugin", "kit")
def plugin(rig):
    market = HOME / "market"
    listed = {
        "name": "shed",
        "owner": {"name": "dev"},
        "plugins": [{"name": "kit", "source": "./kit"}],
    }
    rig.write(market / ".claude-plugin/marketplace.json", json.dumps(listed))
    rig.write(market / "kit/.claude-plugin/plugin.json", '{"name": "kit", "version": "1.0.0"}')
    for n in range(20):
        rig.write(market / f"kit/agents/checker-{n}.md", definition(f"checker-{n}", 2))
    for n in range(4):
        rig.write(market / f"kit/skills/audit-{n}/SKILL.md", definition(f"audit-{n}"))
    installs = [{"scope": "user", "installPath": str(market / "kit"), "version": "1.0.0"}]
    installed = {"version": 2, "plugins": {"kit@shed": installs}}
    rig.write(rig.config / "plugins/installed_plugins.json", json.dumps(installed))
    source = {"source": "directory", "path": str(market)}
    known = {
        "source": source,
        "installLocation": str(market),
        "lastUpdated": "2026-01-01T00:00:00Z",
    }
    rig.write(rig.config / "plugins/known_marketplaces.json", json.dumps({"shed": known}))
    rig.settings["enabledPlugins"] = {"kit@shed": True}


def server(rig):
    instructions = "Look stock up by SKU before promising a delivery date."
    source = MCP_SERVER.replace(instructions, DESCRIPTION.format("stock") * 5)
    return {"stock": {"command": "python3", "args": [rig.write(HOME / "stock.py", source)]}}


@lever("mcp_server", "stock")
def project_server(rig):
    rig.write(".mcp.json", json.dumps({"mcpServers": server(rig)}))
    rig.settings["enableAllProjectMcpServers"] = True


@lever("mcp_server", "stock")
def user_server(rig):
    rig.write(rig.state, json.dumps({"mcpServers": server(rig)}))


@lever("skill", "release")
def skill(rig):
    rig.write(".claude/skills/release/SKILL.md", definition("release", 3))


@lever("skill", "bundled")
def bundled_skills(rig):
    pass


@lever("agent", "pricer")
def agent(rig):
    rig.write(rig.config / "agents/pricer.md", definition("pricer", 6))


@lever("tool", "Workflow")
def tool(rig):
    pass


@lever("tool_search", "tool search")
def tool_search(rig):
    rig.settings["env"] = {"ENABLE_TOOL_SEARCH": "false"}


@lever("cache_lifetime", "5m")
def cache_lifetime(rig):
    rig.settings["promptCacheTtl"] = "1h"


def write_pauses(transcript, moments):
    """Move each row on by the pauses that came before it."""
    rows = [json.loads(line) for line in transcript.read_text().splitlines()]
    for row in rows:
        if "timestamp" in row:
            time = datetime.fromisoformat(row["timestamp"])
            time += PAUSE * sum(moment <= time for moment in moments)
            row["timestamp"] = time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    transcript.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


def paused_session(rig, run):
    """Nobody waits for a pause. The mock's cache ages, and the transcript's times are moved."""
    moments = []
    with rig.headless() as session:
        for turn in range(6):
            calls = [read(rig, f"src/step_{turn}_{n}.py", 100) for n in range(4)]
            replies = [Reply(tools=[call]) for call in calls]
            session.say(f"Go on, {run}{turn}.", *replies, Reply("Done."))
            rig.api.pause(PAUSE.total_seconds())
            moments.append(datetime.now(UTC))
    write_pauses(next(rig.config.glob(f"projects/*/{session.session_id}.jsonl")), moments)


@lever("cache_lifetime", "1h", paused_session)
def hour_cache(rig):
    pass


def noisy_sessions(rig, run):
    with rig.headless() as session:
        line = "The test of the cart passed once the coupon had been taken off the total."
        command = f"yes '{{0}}: {line}' | head -300"
        replies = [Reply(tools=[bash(command.format(n))]) for n in range(6)]
        session.say(f"Run the tests, {run}.", *replies, Reply("They pass."))


@lever("output_cap", "command output", noisy_sessions)
def output_cap(rig):
    pass


def long_session(rig, run):
    """It passes a limit of 367k once, which shows Brimful what a compaction costs."""
    rig.api.summary = DESCRIPTION * 40
    with rig.headless() as session:
        for turn in range(11):
            calls = [read(rig, f"src/step_{turn}_{n}.py", 400) for n in range(10)]
            replies = [Reply(tools=[call]) for call in calls]
            session.say(f"Go on, {run}{turn}.", *replies, Reply("Done."))


@lever("compact_window", "claude-opus-5-6", long_session)
def compact_window(rig):
    pass


@lever("compact_window", "claude-opus-5-6", long_session)
def low_limit_in_project(rig):
    rig.write(".claude/settings.json", '{"autoCompactWindow": 100000}')


@lever("compact_window", "claude-opus-5-6", long_session)
def low_limit_in_shell(rig):
    rig.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "100000"


def uneven_session(rig, run):
    """Files of all sizes, so that no two cycles are alike."""
    rig.api.summary, sizes = DESCRIPTION * 25, Random(2)
    with rig.headless() as session:
        for turn in range(12):
            names = [f"src/step_{turn}_{n}.py" for n in range(sizes.randint(4, 14))]
            replies = [Reply(tools=[read(rig, name, sizes.randint(30, 700))]) for name in names]
            session.say(f"Go on, {run}{turn}.", *replies, Reply("Done."))


@lever("compact_window", "claude-opus-5-6", uneven_session)
def low_limit_uneven(rig):
    low_limit_in_project(rig)


def try_lever(name, lever):
    rig = KeptRig()
    lever.set_up(rig)

    def run(salt):
        rig.api.close()
        rig.api = MockApi(salt=salt)  # each run starts with a cold cache
        lever.workload(rig, salt)

    def settings():
        return [rig.config / "settings.json", *PROJECT.glob(".claude/settings*.json")]

    figures = try_saving(name, rig, (lever.kind, lever.name), run, settings)
    shutil.copytree(rig.config / "projects", OUT / name / "projects")
    rig.api.close()
    return figures


if __name__ == "__main__":
    names = [name for name in sys.argv[3:] if name in LEVERS]
    sys.argv = [word for word in sys.argv if word not in names]
    given = arguments(__doc__ + f"\nThe levers are {', '.join(LEVERS)}.")
    require_empty(given.out)
    enter_sandbox(given.client, given.out)
    figures = {name: try_lever(name, LEVERS[name]) for name in names or LEVERS}
    (OUT / "savings.json").write_text(json.dumps(figures, indent=1))
    finish()
