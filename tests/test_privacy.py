"""Secrets are planted everywhere that a transcript or a setting can hold text."""

import asyncio
import json
import os
import re
import subprocess
import sys

import msgspec
import pytest

from brimful import logs, paths
from brimful.analysis.meter import alerts
from brimful.analysis.report import handoff
from brimful.cli.mcp.tools import Server
from brimful.clients.claude import controls, extensions, registry
from brimful.clients.claude.client import CLIENT
from brimful.demo.codex_writer import CodexWriter, message
from brimful.demo.writer import Writer
from brimful.services.session import fulltext
from brimful.services.session.queries import Queries
from brimful.settings import Settings
from tests.helpers import payload, report_of, run, use, write_json
from tests.secrets import ALL, SECRETS, TRACES

TOKEN = SECRETS[3][0]


def assert_clean(text):
    assert re.findall(f".{{0,60}}(?:{'|'.join(TRACES)})", text)[:3] == []


@pytest.fixture(params=["planted_in_claude", "planted_in_codex"])
def planted(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def planted_in_codex(tmp_path):
    session = CodexWriter(
        tmp_path / "codex", f"/work/{TOKEN}/shop", header={"git": {"branch": TOKEN}}
    )
    session.start_turn()
    schemas = [{"name": name, "description": ALL * 9} for name in (f"mcp__{TOKEN}__x", TOKEN)]
    session.item({"type": "additional_tools", "role": "developer", "tools": schemas})
    session.item(message("user", f"# AGENTS.md instructions for /{TOKEN}\n{ALL * 30}"))
    skills = f"<skills_instructions>\n### Available skills\n- {TOKEN}: {ALL}"
    session.item(message("developer", skills, f"<skill><name>{TOKEN}</name>{ALL}"))
    for number, (text, _) in enumerate(SECRETS):
        for cut in 70, 150, 470:
            session.prompt("x " * ((cut - len(text) + 30) // 2) + text)
        use(session, 50_000 + number, "exec_command", text, cmd=f"run {text}")
        patch = f"*** Begin Patch\n*** Update File: /work/{text}\n+{text}"
        use(session, 50_000 + number, "apply_patch", text, text=patch)
    steps = [{"step": text, "status": "pending"} for text, _ in SECRETS]
    use(session, 60_000, "update_plan", "ok", plan=steps)
    use(session, 61_000, "exec", ALL, text=f"tools.exec_command({json.dumps({'cmd': ALL})})")
    use(session, 62_000, "spawn_agent", ALL * 99, task_name=TOKEN, agent_type=TOKEN)
    agent = session.subagent(TOKEN)
    agent.model = TOKEN
    agent.prompt(ALL)
    agent.reply(9_000, content=ALL)
    session.rate_limits = {"limit_id": TOKEN, "primary": {"used_percent": 9, "window_minutes": 300}}
    use(session, 244_000, TOKEN, ALL * 99, url=f"https://me:{SECRETS[0][1]}@example.com")
    session.compact(245_000)
    use(session, 100_000, "exec_command", ALL * 400, cmd=f"cat /{TOKEN}/SKILL.md")
    session.reply(240_000, content=ALL)
    session.title(ALL)
    (session.root / "config.toml").write_text(f'[mcp_servers.x]\nenv = {{ A = "{TOKEN}" }}')
    (session.root / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": ALL}))
    session.agent_id = agent.thread
    return session


@pytest.fixture
def planted_in_claude(root):
    session = Writer(root, cwd=f"/work/{TOKEN}/shop")
    session.path = root / "projects" / "shop" / session.path.name  # a folder's name is no text
    session.path.parent.mkdir()
    session.shape(ALL, {f"mcp__{TOKEN}__x": ALL * 9, TOKEN: ALL})
    session.attach("instructions", files=[{"path": f"/{TOKEN}/CLAUDE.md", "content": ALL * 30}])
    session.attach("skill_listing", content=f"- {TOKEN}: {ALL}")
    session.attach("deferred_tools_delta", addedNames=[TOKEN + "x"])
    session.attach("hook_success", "x", hookName=TOKEN, content=ALL)
    for number, (text, _) in enumerate(SECRETS):
        for cut in 70, 150, 470:
            session.prompt("x " * ((cut - len(text) + 30) // 2) + text)
        use(session, 50_000 + number, "Edit", text, file_path=f"/work/{text}")
        use(session, 50_000 + number, "Bash", text, True, command=f"run {text}")
    use(
        session,
        60_000,
        "TodoWrite",
        "ok",
        todos=[{"content": t, "status": "pending"} for t, _ in SECRETS],
    )
    use(session, 61_000, "Skill", "ok", skill=TOKEN)
    call = use(session, 62_000, "Agent", ALL * 99, description=TOKEN, subagent_type=TOKEN)
    agent = Writer(root, session.session_id, cwd="shop", agent="a", model=TOKEN)
    agent.prompt(ALL)
    agent.reply(9_000, content=ALL)
    write_json(
        agent.path.with_suffix(".meta.json"),
        {"agentType": TOKEN, "description": ALL, "toolUseId": call["id"]},
    )
    session.reply(190_000, message={"model": TOKEN})
    session.compact(190_000, ALL)
    use(session, 200_000, TOKEN, ALL * 99, url=f"https://me:{SECRETS[0][1]}@example.com")
    session.reply(350_000, content=ALL, gitBranch=TOKEN)
    session.prompt("x", isSidechain=True, agentId=f"\x1b[31m{TOKEN}")
    session.reply(500, isSidechain=True, agentId=f"\x1b[31m{TOKEN}")
    session.title(ALL)
    session.register(name=ALL, nameSource="user")
    write_json(
        root / ".claude.json",
        {"oauthAccount": ALL, "mcpServers": {"x": {"env": {"A": ALL}}}, "env": {"A": ALL}},
    )
    session.agent_id = "a"
    return session


def test_no_command_shows_one_and_no_store_holds_one(planted):
    tables = (
        "evidence",
        "top",
        "top --by file",
        "top --by server",
        "top --by tool",
        "timeline",
        "tools",
    )
    as_json = (
        *tables,
        "status",
        "report",
        f"report --agent {planted.agent_id}",
        "sessions",
        "cost --by model",
        "stats",
        "search work",
    )
    commands = [f"{each} --json" for each in as_json]
    commands += [
        "report",
        "stats",
        "handoff",
        "handoff --compact",
        "export --anonymize",
        "statusline",
        "hook",
        "doctor",
    ]
    for command in commands:
        done = run(*command.split(), input=json.dumps(payload(planted)))
        assert done.stdout or command == "hook", done.stderr
        assert_clean(f"{command} {done.stdout} {done.stderr}")
    assert run("search", TRACES[0], "--json").stdout.strip() == "[]"
    stores = [path for path in paths.data_file("").rglob("*") if path.is_file()]
    assert {"ledger.db", "evidence.db"} < {path.name for path in stores} and any(
        p.suffix == ".md" for p in stores
    )
    for path in stores:
        assert_clean(f"{path} {path.read_bytes()}")


def test_nothing_that_the_window_or_the_tray_shows_holds_one(planted):
    report = report_of(planted)
    shown = [
        (i.label, i.name, i.preview, i.tool, fulltext.full_text(report.status, i).text)
        for i in report.items
    ]
    told = [
        *alerts.meter_alerts(report.status, Settings(), CLIENT.words),
        *alerts.evidence_alerts(report, Settings(), report.status.updated),
    ]
    assert len(told) >= 3
    rest = msgspec.structs.replace(report, items=())
    assert_clean(str([shown, told, rest, handoff.compact_command(report), handoff.note(report)]))


def test_no_mcp_reply_holds_one(planted, workspace):
    server = Server(Queries(workspace))
    for tool in asyncio.run(server.list_tools()):
        result = asyncio.run(
            server.call_tool(
                tool.name, {} if tool.name == "list_sessions" else {"session": "latest"}
            )
        )
        assert not result.is_error
        assert_clean(result.content[0].text)


def test_a_log_entry_holds_no_message():
    try:
        raise ValueError(ALL)
    except ValueError as error:
        assert logs.describe(error).startswith("ValueError at test_privacy.py")
        assert_clean(logs.describe(error))


def test_only_named_keys_are_kept_of_a_process_and_of_claude_json(planted_in_claude, root):
    command = [
        sys.executable,
        "-c",
        "print(flush=True); input()",
        "--token",
        TOKEN,
        "--model",
        "opus",
    ]
    environment = os.environ | {"ANTHROPIC_API_KEY": TOKEN, controls.WINDOW: "200k"}
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        launch = controls.launch_of(registry.Registration(process.pid, "a"))
        process.communicate(b"\n")
    assert (launch.variables, launch.model) == ({controls.WINDOW: "200k"}, "opus")
    assert_clean(
        str([launch, controls.read_controls(root, None, launch), extensions.configured(root, None)])
    )
