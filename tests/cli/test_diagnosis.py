import os
import sys

import pytest

from brimful import paths
from brimful.cli.commands import desktop_checks
from tests.helpers import run, run_json, write_json, write_settings


def findings(topic=None):
    found = run_json("doctor")["findings"]
    return [each for each in found if topic in (None, each["topic"])]


def test_config_says_where_each_value_comes_from(root):
    write_settings('roots = ["~/wsl"]\n[levels]\nwarning = 80\n[limits.models]\n"glm-4.6" = 90000')
    shown = run_json("config")
    values = {each["key"]: (each["value"], each["source"]) for each in shown["settings"]}
    assert (values["levels.warning"], values["levels.notice"]) == ((80, "file"), (70, "default"))
    assert values['limits.models."glm-4.6"'] == (90_000, "file")
    assert [each["source"] for each in shown["roots"]] == ["CLAUDE_CONFIG_DIR", "file"]
    assert str(paths.settings_file()) in run("config").stdout


def test_doctor_on_a_new_machine_says_what_to_do():
    found = findings()
    assert {"Roots", "Sessions", "Limit", "Ledger", "Integration", "Tray", "Notifier"} <= {
        each["topic"] for each in found
    }
    assert all(each["action"] for each in found if each["state"] != "ok")
    assert [each["topic"] for each in found if each["state"] == "problem"] == ["Roots"]


def test_doctor_names_limits_skipped_lines_and_a_displaced_status_line(session, root):
    session.reply(50_000)
    session.register()
    with session.path.open("a") as stream:
        stream.write("junk\n")
    run("install", "--yes")
    file = root / "settings.json"
    hooks = file.read_text().replace("brimful statusline", "other")
    file.write_text(hooks.replace("{", '{"autoCompactWindow": 200000,', 1))
    text = run("doctor").stdout
    for said in (
        "1 live",
        "167k, inferred: autoCompactWindow",
        "1 unreadable line",
        "taken the place",
    ):
        assert said in text


def test_doctor_carries_on_past_broken_files(session, root):
    session.model = "glm-4.6"
    session.reply(50_000)
    write_settings("[levels]\nwarnin = 80")
    write_json(root / "settings.json", [])
    paths.write_atomically(paths.data_file("ledger.db"), b"junk" * 999)
    found = findings()
    problems = {each["topic"]: each["text"] for each in found if each["state"] == "problem"}
    assert (
        problems.keys() == {"Settings", "Limit", "Integration"} and "warnin" in problems["Settings"]
    )
    assert any("set aside" in each["text"] for each in found)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a session bus to ask")
@pytest.mark.parametrize(
    ("names", "states"),
    [
        ({"org.kde.StatusNotifierWatcher", "org.freedesktop.Notifications"}, ["ok", "ok"]),
        (set(), ["note", "problem"]),
        (None, ["note", "note"]),
    ],
)
def test_the_tray_and_the_notifier(monkeypatch, names, states):
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(desktop_checks, "_bus_names", lambda: names)
    paths.write_atomically(paths.state_file("lock"), f"{os.getpid()}\nbrimful\n".encode())
    assert [each.state for each in desktop_checks.examine()] == ["ok", *states]
