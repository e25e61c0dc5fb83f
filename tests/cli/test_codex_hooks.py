"""`install`, `uninstall`, `doctor` and `hook` with Codex."""

import json
import os
import time

import pytest

from brimful.clients.codex.wiring import EVENTS
from brimful.demo.codex_writer import CodexWriter
from brimful.services import doctor
from brimful.services.embedded import hooks, integration
from brimful.services.workspace import Workspace
from tests.helpers import payload, run, run_json, write_json

THEIRS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
TOUCH = {"tool_name": "Bash", "tool_input": {"command": "touch done"}}


@pytest.fixture
def home(tmp_path):
    return tmp_path / "codex"


@pytest.fixture
def codex(home):
    session = CodexWriter(home)
    session.prompt("Make the cart total include the regional parcel tax")
    session.reply(20_000, content=[session.call("exec_command", cmd="touch done")])
    return session


def fire(session, event, **more):
    return hooks.handle(json.dumps(payload(session, event) | more).encode())


def activity(session):
    with Workspace() as workspace:
        return workspace.presence(workspace.place_of(session.session_id), None).activity


def findings(topic):
    with Workspace() as workspace:
        return [each for each in doctor.examine(workspace) if each.topic == topic]


def test_only_brimfuls_hooks_come_and_go_and_no_other_client_is_touched(codex, home, root):
    original = json.dumps(THEIRS, indent=3).replace("\n", "\r\n").encode("utf-8-sig")
    (file := home / "hooks.json").write_bytes(original)
    said = run("install", "--yes").stdout
    assert "codex mcp add brimful -- " in said and "trust" in said and "status line" not in said
    written = json.loads(file.read_bytes())
    assert written.keys() == {"hooks"} and written["hooks"].keys() == EVENTS.keys()
    assert written["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    assert "Already installed" in run("install", "--yes").stdout
    assert "codex mcp remove brimful" in run("uninstall", "--yes").stdout
    assert file.read_bytes() == original and not root.exists()


def test_each_client_is_offered_and_can_be_declined(codex, home, session, root):
    session.reply(20_000)
    declined = run("install", input="n\ny\n")
    assert declined.returncode == 1 and "Claude Code: Nothing was changed" in declined.stderr
    assert integration.installed_roots() == [home.resolve()]
    run("install", "--yes")
    run("uninstall", "--yes", "--client", "codex")
    assert integration.is_installed(root) and not (home / "hooks.json").exists()
    assert "claude or codex" in run("install", "--client", "vim").stderr


def test_a_broken_file_is_left_alone(codex, home):
    (home / "hooks.json").write_text('{"hooks": {"Stop": 1}}')
    assert "`hooks.Stop` is not a list" in run("install", "--yes").stderr
    assert (home / "hooks.json").read_text() == '{"hooks": {"Stop": 1}}'


def test_the_doctor_names_the_hooks_that_codex_will_not_run(codex, home):
    def problems():
        return [each.text for each in findings("Integration") if each.state == "problem"]

    write_json(home / "hooks.json", THEIRS)
    integration.apply(integration.plan_install(home))
    places = "session_start:0 user_prompt_submit:0 permission_request:0 post_tool_use:0 stop:0"
    keys = [f"{home / 'hooks.json'}:{each}:0" for each in places.split()]
    config = "".join(f"[hooks.state.{json.dumps(key)}]\ntrusted_hash = 'x'\n" for key in keys)
    (home / "config.toml").write_text(config)  # the trusted Stop hook is the user's own
    assert problems() == ["Codex has not been told to trust Brimful's hooks for Stop."]
    (home / "config.toml").write_text(config.replace("stop:0", "stop:1"))
    assert problems() == []
    (home / "config.toml").write_text("features.hooks = false")
    assert "switches off all hooks" in problems()[0]


def test_the_doctor_reads_codexs_root_and_limit(codex, home):
    (home / "config.toml").write_text("model_auto_compact_token_limit = 60000")
    assert [each.state for each in findings("Roots")] == ["ok"]
    limits = findings("Limit")
    assert {each.state for each in limits} == {"ok"} and "60000" in limits[-1].text


def test_a_hook_warns_once(codex):
    for context in range(212_000, 216_000, 100):
        codex.reply(context, content=[])
    said = fire(codex, "PostToolUse")["systemMessage"]
    assert said.startswith("Brimful: 88% full")
    assert said.endswith("then /compact.")  # with words after it, Codex would not compact
    assert fire(codex, "Stop") is None


def test_pins_come_back_after_a_compaction_and_nothing_is_printed_before(codex):
    assert run("pin", "Never round a price").returncode == 0
    assert fire(codex, "PreCompact") is None
    codex.compact(245_000)
    answer = fire(codex, "SessionStart", source="compact")
    assert "Never round a price" in answer["hookSpecificOutput"]["additionalContext"]


def test_a_session_waits_until_the_call_that_asked_has_run(codex):
    assert fire(codex, "PermissionRequest", **TOUCH) is None  # an answer would decide for the user
    assert [each["state"] for each in run_json("sessions", "--live")] == ["waiting"]
    fire(codex, "PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert activity(codex) == "waiting"
    fire(codex, "PostToolUse", **TOUCH)
    assert activity(codex) != "waiting"


@pytest.mark.parametrize("event", ["Stop", "UserPromptSubmit", None])
def test_a_wait_also_ends_with_the_turn_or_when_the_rollout_goes_on(codex, event):
    fire(codex, "PermissionRequest", **TOUCH)
    assert activity(codex) == "waiting"
    if event:
        fire(codex, event)
    else:
        os.utime(codex.path, (time.time() + 30,) * 2)
    assert activity(codex) != "waiting"


def test_a_subagent_that_asks_makes_its_session_wait(codex):
    agent = codex.subagent("audit")
    fire(agent, "PermissionRequest", agent_id=agent.thread, **TOUCH)
    os.utime(codex.path, (time.time() + 30,) * 2)
    assert activity(codex) == "waiting"
