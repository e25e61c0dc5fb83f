import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from brimful.clients.claude import registry, roots
from brimful.demo.writer import Writer
from brimful.services.session.queries import Queries
from tests.helpers import LONG_AGO, payload, report_of, run, run_json, status_of, write_settings


def test_nested_subagents_add_cost_and_no_context(session, root):
    session.reply(20_000)
    agent = Writer(root, session.session_id, agent="a")
    agent.reply(90_000)
    folder = agent.path.parent / "workflows" / "wf_1"
    folder.mkdir(parents=True)
    agent.path.rename(folder / "agent-a.jsonl")
    shutil.copy(session.path, folder / "journal.jsonl")
    report = report_of(session)
    assert (report.status.context.tokens, report.cost.requests) == (20_100, 2)
    assert [(a.id, a.status.context.tokens) for a in report.subagents] == [("a", 90_100)]
    assert [(s["session_id"], s["requests"]) for s in run_json("sessions")] == [
        (session.session_id, 2)
    ]


def test_projects_that_share_a_folder_keep_their_names(root):
    for cwd in "/work/Мой Проект", "/work/Наш Портал":
        Writer(root, cwd=cwd).reply(20_000)
    assert len(list((root / "projects").iterdir())) == 1
    assert {s["project"] for s in run_json("sessions")} == {"/work/Мой Проект", "/work/Наш Портал"}


@pytest.mark.parametrize(
    "app",
    [
        "Packages/Claude_8x7/LocalCache/Roaming/Claude",
        "Claude",
        "Library/Application Support/Claude",
        ".config/Claude",
        "Claude-3p",
        "Library/Application Support/Claude-3p",
    ],
)
@pytest.mark.parametrize("account", ["o/a", "o/a/agent"])
def test_the_desktop_apps_sessions_are_found(app, account, workspace):
    """APPDATA and LOCALAPPDATA are the scratch home."""
    session = Writer(
        Path.home() / app / f"local-agent-mode-sessions/{account}/local_1/.claude", cwd="/w"
    )
    session.reply(20_000)
    workspace.find_roots()
    assert workspace.locate("latest").session_id == session.session_id


def test_other_accounts_and_xcode_are_found(root):
    home = Path.home().resolve()
    xcode = home / "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"
    for folder in home / ".claude", home / ".claude-work", xcode:
        Writer(folder).reply(20_000)
    (home / ".claude-router").mkdir()
    for chosen in "", str(home / ".claude-work"):
        found = {each["path"] for each in run_json("config", CLAUDE_CONFIG_DIR=chosen)["roots"]}
        assert found == set(map(str, (home / ".claude", home / ".claude-work", xcode)))


def test_a_root_that_was_installed_to_is_read_unasked(tmp_path):
    session = Writer(tmp_path / "elsewhere")
    session.reply(20_000)
    assert run("install", "--yes", CLAUDE_CONFIG_DIR=str(session.root)).returncode == 0
    assert run_json("status")["session_id"] == session.session_id


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
@pytest.mark.parametrize("linked", ["projects", "projects/-work-shop"])
def test_a_symlinked_folder_is_inside_its_root(session, root, tmp_path, workspace, linked):
    session.reply(360_000)
    session.register()
    (root / linked).symlink_to((root / linked).rename(tmp_path / "synced"))
    for path in session.path, session.path.resolve():
        for place in workspace.source_at(path), Queries(workspace).locate(str(path)):
            assert (place.root, place.source.path) == (root, str(session.path))
    assert root / linked in workspace.watched_folders()
    assert run_json("sessions")[0]["live"] and run_json("status")["live"]
    assert "Brimful:" in run("hook", input=json.dumps(payload(session, "Stop"))).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_accounts_that_share_transcripts_keep_their_own_roots(session, root, workspace):
    session.reply(20_000)
    (account := Path.home().resolve() / ".claude-work").mkdir()
    (account / "projects").symlink_to(root / "projects")
    workspace.find_roots()
    assert workspace.place_at(account / session.path.relative_to(root)).root == account
    assert workspace.place_at(session.path).root == root
    assert [each["requests"] for each in run_json("sessions")] == [1]


def test_roots_are_the_default_and_the_users_unless_given(session, tmp_path):
    added = Writer(tmp_path / "wsl")
    for each in session, added:
        each.reply(20_000)
    write_settings(f"roots = ['{added.root}']")
    assert len(run_json("sessions")) == 2
    assert [s["session_id"] for s in run_json("sessions", "--root", added.root)] == [
        added.session_id
    ]


def test_the_default_root_is_in_the_home_folder():
    session = Writer(Path.home() / ".claude")
    session.reply(20_000)
    assert run_json("status", CLAUDE_CONFIG_DIR="")["session_id"] == session.session_id


def liveness(session):
    status = status_of(session)
    return status.live and status.live_basis


def test_a_registered_process_is_live_however_old_its_rows(session):
    session.reply(20_000)
    session.register(status="waiting", name="Cart work", nameSource="user")
    status = status_of(session)
    assert (liveness(session), status.activity, status.title) == (
        "observed",
        "waiting",
        "Cart work",
    )


def test_a_killed_clients_entry_is_not_live(root):
    session = Writer(root)
    session.reply(20_000)
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        pass
    session.register(process.pid)
    assert not liveness(session)


def test_a_reused_pid_is_not_live(session):
    session.reply(20_000)
    session.register(startedAt=(psutil.Process().create_time() - 3600) * 1000)
    assert not liveness(session)


@pytest.mark.skipif(sys.platform != "linux", reason="procStart counts Linux's clock ticks")
def test_the_start_in_ticks_tells_a_reused_pid(session):
    session.reply(20_000)
    ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    session.register(procStart=str(ticks))
    assert liveness(session) == "observed"
    session.register(procStart=str(ticks + 1000))
    assert not liveness(session)


def test_access_denied_means_alive(monkeypatch):
    def deny(self):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil.Process, "status", deny)
    assert registry.check(registry.Registration(os.getpid(), "a")) is registry.Process.ALIVE


@pytest.mark.parametrize(("age", "expected"), [(60, "inferred"), (3600, False)])
def test_in_another_pid_namespace_recent_writes_decide(root, age, expected):
    session = Writer(root, clock=time.time() - age)
    session.reply(20_000)
    session.register(pidDomain="linux:0123:pid:[1]")
    assert liveness(session) == expected


@pytest.mark.parametrize(
    ("version", "clock", "expected"),
    [("2.0.76", None, "inferred"), ("2.0.76", LONG_AGO, False), ("2.1.358", None, False)],
    ids=["old client", "old rows in a new file", "a current client that has exited"],
)
def test_without_an_entry(root, version, clock, expected):
    session = Writer(root, version=version, clock=clock)
    session.reply(20_000)
    (root / "sessions").mkdir()
    assert liveness(session) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a file name")
def test_bad_names_hide_nothing(session):
    session.reply(20_000)
    shutil.copy(session.path, session.path.with_name("caf\udce9.jsonl"))
    write_settings("roots = ['~nobody9/x']")
    Writer(session.root, "x").register(sessionId="a\0b")
    assert run_json("status")["session_id"] == session.session_id
    assert "1 unreadable file" in run("cost").stdout


def test_subagents_beside_their_sessions_are_opened_once_and_new_ones_found(root, monkeypatch):
    def start(session, agent):
        helper = Writer(root, session.session_id, agent=agent)
        helper.path = session.path.with_name(helper.path.name)
        helper.reply(5_000)

    def agents(session):
        main = roots.find_main(root, session.session_id)
        return [source.agent for source in roots.side_sources(main)]

    sessions, opened, session_of = [Writer(root) for _ in range(3)], [], roots.session_of
    for number, session in enumerate(sessions):
        session.reply(20_000)
        start(session, f"a{number}")
    os.utime(session.path.parent, (LONG_AGO, LONG_AGO))
    monkeypatch.setattr(roots, "session_of", lambda s: opened.append(s) or session_of(s))
    assert list(map(agents, sessions)) == [["a0"], ["a1"], ["a2"]]
    assert len(opened) == 3
    session.path.with_name("agent-b.jsonl").touch()
    assert agents(session) == ["a2"]
    start(session, "b")
    assert agents(session) == ["a2", "b"]
