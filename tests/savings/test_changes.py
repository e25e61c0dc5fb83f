"""Applying and undoing, and the record of what was applied."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from brimful import paths
from brimful.demo.codex_writer import CodexWriter
from brimful.errors import BrimfulError
from brimful.services.savings import changes
from tests.helpers import LONG_AGO, run, run_json, write_json
from tests.savings.conftest import apply, climb, found, named, undo

FIXTURE = Path(__file__).parents[1] / "fixtures/savings-1.json"
FILES = {
    "none": None,
    "one line": b'{"model":"opus"}',
    "Windows": b'\xef\xbb\xbf{\r\n\t"permissions": {\r\n\t\t"allow": ["Read"]\r\n\t}\r\n}\r\n',
    "a list of its own": b'{\n    "permissions": {"deny": ["WebFetch"]}\n}\n',
    "an empty list": b'{"permissions": {"deny": []}}\n',
}


@pytest.fixture
def agents(shop):
    shop.sessions(agents=["pricer", "packer"])
    return named("agent", "pricer"), named("agent", "packer")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_undo_restores_the_file_in_either_order(shop, agents, content, order):
    if content:
        shop.user.write_bytes(content)
    for saving in agents:
        apply(saving)
    denied = json.loads(shop.user.read_bytes())["permissions"]["deny"]
    assert denied[-2:] == ["Agent(pricer)", "Agent(packer)"]
    for number in order:
        undo(agents[number])
    assert (shop.user.read_bytes() if shop.user.exists() else None) == content
    assert {each.state for each in found().savings} == {"proposed"}


def test_undo_takes_back_only_its_own_key_after_other_edits(shop):
    shop.install_plugin()
    shop.plugin_sessions()
    apply(saving := named("plugin"))
    write_json(shop.user, {"enabledPlugins": {"kit@shed": False, "new@shed": True}, "model": "x"})
    undo(saving)
    assert json.loads(shop.user.read_text()) == {
        "enabledPlugins": {"kit@shed": True, "new@shed": True},
        "model": "x",
    }


def test_a_value_that_the_user_has_changed_since_stays(shop):
    climb(shop.writer(), 30_000, 360_000, 1_000)
    apply(saving := named("compact_window"))
    theirs = {"modelSettings": {"claude-opus-5-6": {"autoCompactWindow": 500_000}}}
    write_json(shop.user, theirs)
    assert named("compact_window").state == "proposed"
    assert "changed since" in undo(saving).notes[0]
    assert json.loads(shop.user.read_text()) == theirs


@pytest.mark.parametrize(
    "content", ["{broken", "[]", '{"permissions": []}', '{"permissions": {"deny": "Bash"}}']
)
def test_a_file_that_is_not_understood_is_left_alone(shop, agents, content):
    shop.user.write_text(content)
    with pytest.raises(BrimfulError, match="left alone"):
        apply(agents[0])
    assert shop.user.read_text() == content
    assert named("agent", "pricer").state == "proposed"


def test_a_file_that_changes_after_the_plan_is_not_overwritten(shop, agents):
    change = changes.plan_apply(agents[0])
    shop.user.write_text('{"model": "x"}')
    with pytest.raises(BrimfulError, match="in the meantime"):
        changes.carry_out(change)
    with pytest.raises(BrimfulError, match="No applied saving"):
        undo(agents[0])


def test_a_project_that_has_gone_is_not_made_again(shop):
    shop.sessions(agents=["pricer"])
    shop.folder.rmdir()
    with pytest.raises(BrimfulError, match="cannot make this change"):
        apply(named("agent", project="shop"))
    assert not shop.folder.exists()


def test_a_backup_is_kept_in_brimfuls_own_folder_until_all_is_forgotten(shop, agents):
    write_json(shop.local, {"env": {"TOKEN": "not for git"}})
    before = shop.local.read_bytes()
    saving = named("agent", "pricer", project="shop")
    (backup,) = changes.carry_out(changes.plan_apply(saving))
    assert backup.read_bytes() == before
    assert backup.is_relative_to(paths.data_file(""))
    undo(saving)
    assert list(shop.local.parent.iterdir()) == [shop.local]
    assert run("forget", "--all", "--yes").returncode == 0
    assert not list(backup.parent.iterdir())


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_question_says_when_git_would_commit_the_file(shop, agents):
    def notes():
        return changes.plan_apply(named("agent", "pricer", project="shop")).notes

    assert not notes()
    subprocess.run(["git", "init", "-q", shop.folder], check=True)
    (note,) = notes()
    assert f"Git does not ignore {shop.local}" in note
    assert not changes.plan_apply(agents[0]).notes  # it changes the user's own settings
    (shop.folder / ".gitignore").write_text("settings.local.json\n")
    assert not notes()


def test_the_command_says_what_will_change_and_asks(shop, agents):
    (listed, _) = run_json("savings", "--project", "shop")
    assert {"id", "kind", "name", "title", "usd", "share", "tokens_per_request", "basis"} < {
        *listed
    }
    declined = run("savings", "--apply", listed["id"], input="n\n")
    assert declined.returncode == 1
    assert str(shop.local) in declined.stdout
    assert "new sessions" in declined.stdout
    assert not shop.local.exists()
    assert run("savings", "--apply", listed["id"], input="y\n").returncode == 0
    assert f"--undo {listed['id']}" in run("savings").stdout
    assert run("savings", "--undo", listed["id"], "--yes").returncode == 0
    assert not shop.local.exists()


def test_the_brief_line_keeps_to_the_project_that_is_asked_for(shop, tmp_path):
    shop.later()
    shop.clock -= 86_400
    shop.sessions(agents=["pricer"])
    shop.session(cwd=str(tmp_path / "other"))
    assert run("savings", "--brief", "--project", "shop").stdout.startswith("1 saving")
    assert not run("savings", "--brief", "--project", "other").stdout.strip()
    assert "no dates" in run("savings", "--brief", "--since", "2020-01-01").stderr


def test_an_applied_saving_outlives_the_ledger(shop, agents):
    apply(agents[0])
    for path in paths.data_file("").iterdir():
        if path.name != "savings.json" and path.is_file():
            path.unlink()
    assert named("agent", "pricer").state == "applied"


def test_a_record_in_the_first_format_can_still_be_undone(shop):
    shop.root.mkdir()
    shop.user.write_text('{"enabledPlugins": {"kit@shed": false}, "model": "x"}')
    text = FIXTURE.read_text().replace("/home/dev/.claude", shop.root.as_posix())
    paths.write_atomically(paths.data_file("savings.json"), text.encode())
    (saving,) = found().savings
    assert (saving.name, saving.state) == ("kit", "applied")
    undo(saving)
    assert shop.user.read_text() == '{"enabledPlugins": {"kit@shed": true}, "model": "x"}'


@pytest.mark.parametrize("content", ['{"format": 2, "things": []}', '{"format": 1, "appl'])
def test_a_record_that_cannot_be_read_is_never_written_over(shop, agents, content):
    paths.write_atomically(file := paths.data_file("savings.json"), content.encode())
    with pytest.raises(BrimfulError, match=r"savings\.json"):
        apply(agents[0])
    assert file.read_text() == content
    assert not shop.user.exists()


def test_forgetting_a_project_removes_its_savings_and_leaves_the_settings(shop, agents):
    apply(agents[0])
    done = run("forget", "--project", "shop", "--yes")
    assert "no longer undo" in done.stdout
    stored = b"".join(path.read_bytes() for path in paths.data_file("").glob("s*.json"))
    assert b"shop" not in stored
    assert "Agent(pricer)" in shop.user.read_text()


@pytest.mark.parametrize(
    "content",
    [
        b'# mine\r\nmodel = "x"\r\n\r\n[tui]\r\nbell = true\r\n',
        b"model_auto_compact_token_limit = 240000  # high\n\n[tui]\nbell = true\n",
    ],
)
def test_codex_gets_its_compact_limit(tmp_path, monkeypatch, content):
    monkeypatch.setenv("CODEX_HOME", str(root := tmp_path / "codex"))
    session = CodexWriter(root, clock=LONG_AGO)
    session.prompt("Carry on.")
    for context in range(10_000, 235_000, 500):
        session.reply(context)
    (file := root / "config.toml").write_bytes(content)
    apply(saving := named("compact_window"))
    limit = saving.curve.recommended.limit
    assert f"model_auto_compact_token_limit = {limit}".encode() in file.read_bytes().split(b"[")[0]
    undo(saving)
    assert file.read_bytes() == content


def test_codex_is_replayed_from_the_window_that_its_sessions_state(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(root := tmp_path / "codex"))
    session = CodexWriter(root, model="gpt-6.2-sol", clock=LONG_AGO)
    session.window = 475_000
    session.prompt("Carry on.")
    for context in range(10_000, 440_000, 5_000):
        session.reply(context)
    assert named("compact_window").curve.today.limit == 450_000
    assert found().baseline_usd == pytest.approx(found().recorded_usd)
