import json
import stat
import sys

import pytest

from brimful import autostart, launch, paths, settings
from brimful.clients import shells
from brimful.clients.claude.wiring import EVENTS
from brimful.errors import BrimfulError
from brimful.model.wiring import Wiring
from brimful.services.embedded import integration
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
def test_a_file_that_cannot_be_parsed_is_left_alone(root, file, data):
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


def test_being_displaced_is_noticed_and_mended(root, file):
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


def entry(command):
    return {"type": "command", "command": command}


def edit_later(file):
    """After this, uninstall cannot simply put the backup back."""
    write_json(file, read(file) | {"model": "opus"})


# Commands of the user's that run Brimful, with NAME for `hook` or `statusline`.
CALLS = [
    "brimful NAME",
    "brimful NAME; exit 0",
    "brimful NAME | head -1",
    "/opt/brimful/brimful NAME --width 60; exit 0",
    "/opt/brimful/brimful NAME >>~/log; exit 0",
    "/usr/bin/timeout 5 /opt/brimful/brimful NAME; exit 0",
    "NO_COLOR=1 /opt/brimful/brimful NAME; exit 0",
    "say hello; /opt/brimful/brimful NAME; exit 0",
    "sh -c '/opt/brimful/brimful NAME; exit 0'",
    'echo "[$(brimful NAME)]"',
    shells.beside("mine", ["/opt/brimful/brimful", "NAME"], False) + "; more; exit 0",
]
MENTIONS = [
    "logger 'stopped, see brimful NAME output'",
    'echo "brimful NAME is off"; exit 0',
    "/bin/echo brimful NAME; exit 0",
    "mine.sh # in place of brimful NAME",
    "/opt/not-brimful NAME; exit 0",
]


@pytest.mark.parametrize("command", CALLS + MENTIONS)
def test_a_hook_of_the_users_is_never_changed(root, file, command):
    group = {"hooks": [entry(command.replace("NAME", "hook"))]}
    write_json(file, original := {"hooks": {"Stop": [group], "Notification": [group]}})
    install(root)
    hooks = read(file)["hooks"]
    assert hooks["Notification"] == [group] == hooks["Stop"][:1] and len(hooks["Stop"]) == 2
    edit_later(file)
    assert len(integration.plan_uninstall(root).notes) == (2 if command in CALLS else 0)
    uninstall(root)
    assert read(file) == original | {"model": "opus"}


@pytest.mark.parametrize("command", CALLS + MENTIONS)
def test_a_status_line_of_the_users_is_kept_and_ours_shows_once(root, file, command):
    write_json(file, original := {"statusLine": entry(command.replace("NAME", "statusline"))})
    install(root)
    assert integration.is_installed(root)
    assert (read(file)["statusLine"] == original["statusLine"]) == (command in CALLS)
    edit_later(file)
    assert ("by hand" in str(integration.plan_uninstall(root).notes)) == (command in CALLS)
    uninstall(root)
    assert read(file) == original | {"model": "opus"}


@pytest.mark.parametrize(
    "program",
    [
        "/opt/brimful/brimful",
        "/'home/Zoë/it'\"'\"'s here/brimful'",
        "/home/ann/.local/pipx/venvs/brimful/bin/python -P -m brimful",
        "/'opt/homebrew/opt/python@3.13/bin/python3.13' -P -m brimful",
        "C':/Program Files/Brimful/brimful.exe'",
        "//host/share/Python/python.exe -P -m brimful",
    ],
)
def test_entries_of_any_other_installation_are_replaced_and_removed(root, file, program):
    both = r"""j=$(cat); printf '%s\n' "$(printf '%s\n' "$j" | eval mine)"; printf '%s\n' "$j" | """
    shared = {"matcher": "*", "hooks": [entry("a"), entry(f"{program} hook; exit 0"), entry("b")]}
    for lead, left in ("", {}), (both, {"statusLine": entry("mine")}):
        line = entry(f"{lead}{program} statusline; exit 0")
        for steps in [uninstall], [install, uninstall]:
            write_json(file, {"statusLine": line, "hooks": {"Stop": [shared]}})
            for step in steps:
                step(root)
                assert program not in str(read(file)) and len(read(file)["hooks"]["Stop"]) == 1
            theirs = {"matcher": "*", "hooks": [entry("a"), entry("b")]}
            assert read(file) == left | {"hooks": {"Stop": [theirs]}}


def test_settings_that_override_it_are_named(root, file, tmp_path):
    write_json(file, {"disableAllHooks": True})
    write_json(tmp_path / "shop/.claude/settings.json", {"statusLine": THEIRS["statusLine"]})
    assert "disableAllHooks" in integration.plan_install(root).notes[0]
    assert "takes the place" in integration.obstacles(root, str(tmp_path / "shop"))[0].text


def test_the_command_explains_only_what_changes_and_keeps_the_diff_for_those_who_ask(root, file):
    asked = run("install", input="n\n").stdout
    assert "A status line" in asked and "Hooks" in asked and "show changes" in asked
    assert "@@" not in asked and len(asked.splitlines()) < 12
    assert '"statusLine"' in run("install", "--show-changes", "--yes").stdout
    write_json(file, {"statusLine": read(file)["statusLine"]})
    asked = run("install", input="s\ny\n").stdout
    assert "Hooks" in asked and "A status line" not in asked and integration.is_installed(root)
    assert "will remove" in run("uninstall", input="n\n").stdout


def test_the_command_shows_the_change_redacted_and_asks(root, file):
    write_json(file, original := {"env": {"API_TOKEN": "hunter2-hunter2"}})
    refused = run("install", input="s\nn\n")
    assert refused.returncode == 1 and read(file) == original
    assert '"statusLine"' in refused.stdout and "hunter2" not in refused.stdout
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
