"""What is loaded and not used, and the switch that turns it off."""

import json
from datetime import date

import pytest

from brimful.demo.writer import Writer
from tests.helpers import write_json
from tests.savings.conftest import ABOUT, Shop, apply, climb, found, named


def edits(saving):
    return [(edit.path, edit.keys, edit.value) for edit in saving.switch.edits]


def test_an_unused_plugin_costs_a_write_and_a_read_for_every_later_request(shop):
    shop.install_plugin()
    shop.plugin_sessions()
    (saving,) = found().savings
    assert (saving.kind, saving.name, saving.state) == ("plugin", "kit", "proposed")
    assert saving.tokens_per_request == pytest.approx(3 * len(ABOUT) / 3.5, rel=0.3)
    assert saving.usd == pytest.approx(3 * saving.tokens_per_request * (5e-6 + 7 * 0.2e-6))
    assert saving.share == pytest.approx(saving.usd / found().recorded_usd)
    assert edits(saving) == [(str(shop.user), ("enabledPlugins", "kit@shed"), False)]


@pytest.mark.parametrize(("count", "requests"), [(2, 40), (5, 2)])
def test_too_little_evidence_proposes_nothing(shop, count, requests):
    shop.install_plugin()
    shop.plugin_sessions(count, requests=requests)
    assert found().savings == ()


@pytest.mark.parametrize(
    "how", ["call", "typed", "typed bare", "subagent", "read", "hook", "hook file"]
)
def test_a_plugin_that_is_used_in_any_way_loses_only_its_unused_agents(shop, how):
    shop.install_plugin()
    session = shop.plugin_sessions()[0]
    if how == "call":
        shop.call(session, "Skill", skill="kit:audit")
    elif how.startswith("typed"):
        session.prompt(f"<command-name>/{'kit:' * (how == 'typed')}audit</command-name>")
    elif how == "subagent":
        agent = Writer(shop.root, session.session_id, session.cwd, clock=session.clock, agent="a1")
        shop.call(agent, "Skill", skill="kit:audit")
    elif how == "read":
        shop.call(session, "Bash", command="cat ~/kit/skills/audit/SKILL.md")
    elif how == "hook":
        session = shop.writer()
        session.attach("hook_success", "Audit mode is on.", hookName="SessionStart")
        session.attach("skill_listing", content=f"- kit:audit: {ABOUT}")
        session.reply(30_000)
        shop.plugin_sessions(1)
    else:
        write_json(shop.root / "kit/hooks/hooks.json", {})
    (saving,) = found().savings
    assert saving.title == "Turn off 2 agents of plugin kit"
    assert [value for _, _, value in edits(saving)] == ["Agent(kit:a)", "Agent(kit:b)"]


def test_an_agent_that_ran_with_no_call_to_name_it_is_used(shop):
    session = shop.sessions(agents=["pricer"])[0]
    agent = Writer(shop.root, session.session_id, session.cwd, clock=session.clock, agent="a1")
    agent.reply(9_000)
    write_json(agent.path.with_suffix(".meta.json"), {"agentType": "pricer"})
    assert named("agent") is None


def test_use_counts_within_the_dates_and_the_project_asked_for(shop, tmp_path):
    shop.install_plugin()
    shop.plugin_sessions()
    other = Shop(shop.root, tmp_path / "other")
    other.clock -= 30 * 86_400
    other.call(other.plugin_sessions()[0], "Agent", subagent_type="kit:a")
    assert named("plugin") is None
    assert named("plugin", since=date.fromtimestamp(shop.clock - 86_400))
    assert edits(named("plugin", project="shop"))[0][0] == str(shop.local)


def test_a_plugin_that_the_shared_file_turns_on_is_turned_off_in_the_local_one(shop):
    shop.install_plugin(shop.folder / ".claude/settings.json")
    shop.plugin_sessions()
    assert edits(named("plugin"))[0][0] == str(shop.local)


def test_what_is_off_already_or_has_gone_is_not_proposed(shop):
    shop.sessions(skills=["kit:audit"], agents=["old", "pricer"], servers=["stock"])
    shop.session(skills=["kit:audit"], agents=["pricer"], servers=["stock"])
    assert {each.name for each in found().savings} == {"kit", "pricer", "stock"}
    off = {
        "enabledPlugins": {"kit@shed": False},
        "permissions": {"deny": ["Agent(pricer)"]},
        "deniedMcpServers": [{"serverName": "stock"}],
    }
    write_json(shop.user, off)
    assert found().savings == ()


def test_each_server_gets_the_switch_that_works_for_its_source(shop):
    write_json(shop.folder / ".mcp.json", {"mcpServers": {"stock": {}}})
    write_json(shop.root / ".claude.json", {"mcpServers": {"mail": {}, "maps": {}}})
    sessions = shop.sessions(servers=["stock", "mail", "maps", "wiki", "claude.ai Notes"])
    shop.call(sessions[0], "ReadMcpResourceTool", server="wiki", uri="wiki://home")
    shop.call(sessions[1], "mcp__maps__route")
    assert {each.name: edits(each) for each in found().savings} == {
        "stock": [(str(shop.local), ("disabledMcpjsonServers",), "stock")],
        "mail": [(str(shop.user), ("deniedMcpServers",), {"serverName": "mail"})],
        "claude_ai_Notes": [],
    }


def test_a_skill_listing_that_would_refill_saves_nothing(shop):
    shop.sessions(skills=[*(f"skill-{n}" for n in range(29)), "- bare", "- barer"])
    assert named("skill") is None


def test_the_switches_that_backfire_are_never_proposed(shop):
    tools = ["Bash", "Skill", "ToolSearch", "Agent", "Workflow"]
    shop.sessions(skills=["workflow-authoring", "dataviz"], agents=["Explore"], tools=tools)
    assert {each.name: edits(each)[0][1:] for each in found().savings} == {
        "bundled": (("skillOverrides", "dataviz"), "user-invocable-only"),
        "Workflow": (("permissions", "deny"), "Workflow"),
    }


def test_a_name_that_could_void_the_file_is_never_written(shop):
    shop.sessions(agents=["odd) name("])
    assert found().savings == ()


def test_tool_search_is_turned_on_again(shop):
    write_json(shop.user, {"env": {"ENABLE_TOOL_SEARCH": "false"}})
    shop.session(tools=["Bash", "WebFetch", "CronCreate", "CronList", "Monitor"])
    apply(named("tool_search"))
    assert json.loads(shop.user.read_text()) == {"env": {"ENABLE_TOOL_SEARCH": "true"}}


def test_a_memory_file_is_priced_and_never_edited(shop):
    session = shop.writer()
    session.attach("instructions", files=[{"path": "/shop/CLAUDE.md", "content": ABOUT * 9}])
    climb(session, 30_000, 40_000)
    saving = named("memory")
    assert (saving.title, saving.upper_bound) == ("Shorten shop/CLAUDE.md", True)
    assert saving.usd == pytest.approx(saving.tokens_per_request * (5e-6 + 4 * 0.2e-6))
    assert not saving.can_apply


def test_projects_are_ranked_by_what_they_start_with(shop, tmp_path):
    shop.session(start=20_000)
    Shop(shop.root, tmp_path / "heavy").session(agents=["a", "b"], start=45_000)
    heavy, light = found().starts
    assert (heavy.name, heavy.tokens, light.name) == ("heavy", 45_000, "shop")
    assert sum(tokens for _, tokens in heavy.parts) == 45_000
    assert dict(heavy.parts)["Agents"] > 400


@pytest.mark.parametrize("gone", [True, False])
def test_later_sessions_confirm_or_refute_a_removal(shop, gone):
    shop.install_plugin()
    shop.plugin_sessions()
    apply(proposed := named("plugin"))
    shop.later()
    if gone:
        shop.sessions(start=30_000 - 700)
    else:
        shop.plugin_sessions()
    saving = named("plugin")
    assert (saving.id, saving.usd) == (proposed.id, proposed.usd)
    assert saving.state == ("confirmed" if gone else "refuted")
    assert saving.effect.usd == pytest.approx(3 * 700 * (5e-6 + 7 * 0.2e-6) if gone else 0)


def test_a_small_saving_is_not_refuted_by_whatever_else_has_grown(shop):
    shop.sessions(agents=["pricer"])
    apply(proposed := named("agent"))
    shop.later()
    shop.session(start=31_000)
    effect = named("agent").effect
    assert (effect.state, effect.tokens_per_request) == ("confirmed", proposed.tokens_per_request)
