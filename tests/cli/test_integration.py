import json
import stat
import sys

import pytest

from brimful import autostart, launch, paths, settings
from brimful.clients.claude.wiring import EVENTS
from brimful.errors import BrimfulError
from brimful.services.embedded import integration
from brimful.services.embedded.integration import Wiring
from tests.helpers import run, write_json, write_settings

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and symlinks")
THEIRS = {
    "env": {"GREETING": "Grüße 🙂", "N": 1.50},
    "statusLine": {"type": "command", "command": "echo 'mine'", "padding": 2},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "PreCompact": []},
}
LOOKS = {
    "two spaces": json.dumps(THEIRS, indent=2).encode() + b"\n",
    "tabs": json.dumps(THEIRS, indent="\t", ensure_ascii=False).encode(),
    "one line": json.dumps(THEIRS, separators=(",", ":")).encode(),
    "notepad": json.dumps(THEIRS, indent=3).replace("\n", "\r\n").encode("utf-8-sig"),
    "by hand": b'\n{ "a" : [1,2,\n  3],\n     "n": 1.50e3, "hooks":{ },"statusLine":null\n\n}\n\n',
    "empty object": b"{}\n",
    "empty": b"",
}


@pytest.fixture
def file(root):
    root.mkdir()
    return root / "settings.json"


def install(root):
    return integration.apply(integration.plan_install(root))


def uninstall(root):
    return integration.apply(integration.plan_uninstall(root))


def read(file):
    return json.loads(file.read_bytes())


@pytest.mark.parametrize("original", LOOKS.values(), ids=LOOKS)
def test_twice_is_once_and_uninstall_restores_every_byte(root, file, original):
    file.write_bytes(original)
    assert install(root).read_bytes() == original
    once = file.read_bytes()
    assert integration.is_installed(root) and read(file)["hooks"].keys() == EVENTS.keys()
    assert integration.plan_install(root).diff == "" and install(root) is None
    assert file.read_bytes() == once
    uninstall(root)
    assert file.read_bytes() == original and integration.state(root) is Wiring.ABSENT
    assert integration.plan_uninstall(root).diff == ""


def test_the_look_and_every_other_key_stay(root, file):
    file.write_bytes(LOOKS["notepad"])
    install(root)
    data, now = file.read_bytes(), read(file)
    assert data == json.dumps(now, indent=3).replace("\n", "\r\n").encode("utf-8-sig")
    assert (now["env"], now["statusLine"]["padding"]) == (THEIRS["env"], 2)
    assert now["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]


def test_uninstall_keeps_later_edits(root, file):
    write_json(file, THEIRS)
    install(root)
    edited = read(file) | {"model": "opus"}
    edited["hooks"]["PostToolUse"][0]["hooks"].append(later := {"command": "lint"})
    write_json(file, edited)
    uninstall(root)
    hooks = {"Stop": THEIRS["hooks"]["Stop"], "PostToolUse": [{"hooks": [later]}]}
    assert read(file) == THEIRS | {"model": "opus", "hooks": hooks}


def test_a_file_that_install_made_goes_again(root):
    assert install(root) is None and integration.is_installed(root)
    uninstall(root)
    assert not (root / "settings.json").exists()


@pytest.mark.parametrize(
    "data",
    [
        b'{"a": 1,}',
        b"// mine\n{}",
        b"[]",
        b'{"hooks": []}',
        b'{"hooks": {"Stop": 1}}',
        b"\xff\xfe{\0}\0",
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_alone(root, file, data):  # pitfall 28
    file.write_bytes(data)
    for plan in integration.plan_install, integration.plan_uninstall:
        with pytest.raises(BrimfulError, match=r"settings\.json .* left alone"):
            plan(root)
    assert not integration.is_installed(root)
    assert list(root.iterdir()) == [file] and file.read_bytes() == data


@posix
def test_a_symlink_and_the_mode_stay(root, file, tmp_path):
    write_json(target := tmp_path / "dotfiles/claude.json", {"a": 1})
    target.chmod(0o664)
    file.symlink_to(target)
    backup = install(root)
    assert (
        file.is_symlink() and "hooks" in read(target) and list(target.parent.iterdir()) == [target]
    )
    assert [stat.S_IMODE(each.stat().st_mode) for each in (target, backup)] == [0o664, 0o600]


def test_a_read_only_file_is_left_alone(root, file):
    write_json(file, {})
    file.chmod(0o444)
    with pytest.raises(BrimfulError, match="read-only"):
        install(root)
    assert read(file) == {} and list(root.iterdir()) == [file]
    file.chmod(0o644)


def test_an_edit_between_the_plan_and_the_answer_is_not_lost(root, file):
    change = integration.plan_install(root)
    write_json(file, {"model": "opus"})
    with pytest.raises(BrimfulError, match="in the meantime"):
        integration.apply(change)
    assert read(file) == {"model": "opus"}


def test_being_displaced_is_noticed_and_mended(root, file):  # pitfall 28
    install(root)
    write_json(file, read(file) | {"statusLine": THEIRS["statusLine"]})
    assert integration.state(root) is Wiring.DISPLACED
    assert "taken the place" in integration.plan_install(root).notes[0]
    install(root)
    assert integration.is_installed(root)
    uninstall(root)
    assert read(file) == {"statusLine": THEIRS["statusLine"]}


def test_a_moved_brimful_replaces_its_old_commands(root, file, monkeypatch):
    write_json(file, THEIRS)
    install(root)
    monkeypatch.setattr(launch, "command_line", lambda: [r"C:\Program Files\Brimful\brimful.exe"])
    assert integration.state(root) is Wiring.OUTDATED
    install(root)
    assert "-m brimful" not in file.read_text() and file.read_text().count("brimful.exe") == 7
    uninstall(root)
    assert read(file)["statusLine"] == THEIRS["statusLine"] and "brimful" not in file.read_text()


def test_the_users_own_wrapper_is_theirs(root, file):
    wrapper = {"type": "command", "command": "brimful statusline | head -1"}
    write_json(file, {"statusLine": wrapper})
    install(root)
    assert "by hand" in integration.plan_uninstall(root).notes[0]
    uninstall(root)
    assert read(file) == {"statusLine": wrapper}


def test_settings_that_override_it_are_named(root, file, tmp_path):
    write_json(file, {"disableAllHooks": True})
    write_json(tmp_path / "shop/.claude/settings.json", {"statusLine": THEIRS["statusLine"]})
    assert "disableAllHooks" in integration.plan_install(root).notes[0]
    assert "takes the place" in integration.obstacles(root, str(tmp_path / "shop"))[0]


def test_the_command_shows_the_change_redacted_and_asks(root, file):
    write_json(file, original := {"env": {"API_TOKEN": "hunter2-hunter2"}})
    refused = run("install", input="n\n")
    assert refused.returncode == 1 and read(file) == original
    assert "statusline" in refused.stdout and "hunter2" not in refused.stdout
    assert "claude mcp add --scope user brimful --" in run("install", input="y\n").stdout
    assert integration.is_installed(root) and read(file)["env"] == original["env"]


@pytest.mark.skipif(sys.platform == "win32", reason="the login entry is in the real registry")
def test_everything_is_undone_but_the_ledger(tmp_path, workspace):
    roots = [tmp_path / name for name in ("a", "b broken", "c", "d gone")]
    for each in roots:
        install(each)
    (roots[1] / "settings.json").write_text("{")
    (roots[3] / "settings.json").unlink()
    roots[3].rmdir()
    autostart.set_enabled(True)
    write_settings("start_at_login = true")
    workspace.ledger.query("SELECT 1")
    done = run("uninstall", "--yes", "--everything")
    assert done.returncode == 1 and "b broken" in done.stderr
    assert integration.installed_roots() == [roots[1].resolve()] and not roots[3].exists()
    assert not any(map(integration.is_installed, roots))
    assert not [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert not settings.load().start_at_login and paths.data_file("ledger.db").exists()
