import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from brimful import autostart, launch
from brimful.errors import BrimfulError
from tests.helpers import wait_until

linux = pytest.mark.skipif(sys.platform != "linux", reason="XDG autostart is for Linux")
files = pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps it in the registry")


@pytest.fixture
def entry():
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents/app.brimful.Brimful.plist"
    return Path.home() / ".config/autostart/brimful.desktop"


def freeze(monkeypatch, folder):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(folder / "brimful"))


@files
def test_an_entry_comes_and_goes(entry):
    autostart.set_enabled(False)
    assert not entry.parent.exists()
    autostart.set_enabled(True)
    assert "--background" in entry.read_text()
    autostart.set_enabled(False)
    assert not entry.exists()


@files
def test_the_entry_follows_a_moved_installation(entry, monkeypatch, tmp_path):
    autostart.set_enabled(True)
    freeze(monkeypatch, tmp_path)
    autostart.set_enabled(True)
    assert str(tmp_path / "brimful-tray") in entry.read_text()


@files
def test_a_failure_names_its_cause(entry):
    entry.mkdir(parents=True)
    with pytest.raises(BrimfulError, match="start at login: Is a directory"):
        autostart.set_enabled(True)


@linux
def test_the_entry_goes_where_xdg_says(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    autostart.set_enabled(True)
    assert (tmp_path / "autostart/brimful.desktop").exists()


@linux
def test_an_entry_that_the_desktop_disabled_stays_disabled(entry):
    autostart.set_enabled(True)
    entry.write_text(entry.read_text() + "Hidden=true\n")
    autostart.set_enabled(True)
    assert "Hidden=true" in entry.read_text()


def test_exec_is_escaped_as_the_specification_says():
    lines = autostart.desktop_entry(["/a b\\c", '$"%\n']).decode().splitlines()
    assert r'Exec="/a b\\\\c" "\\$\\"%%\n"' in lines
    assert r"TryExec=/a b\\c" in lines


@linux
@pytest.mark.skipif(not shutil.which("gio"), reason="needs GLib's launcher")
def test_a_real_launcher_starts_a_program_in_an_awkward_folder(entry, monkeypatch, tmp_path):
    (folder := tmp_path / 'Zoë\'s "$apps" `a\\b`').mkdir()
    (folder / "brimful-tray").write_text('#!/bin/sh\necho "$@" >~/new; mv ~/new ~/started\n')
    (folder / "brimful-tray").chmod(0o755)
    freeze(monkeypatch, folder)
    autostart.set_enabled(True)
    subprocess.run(["gio", "launch", entry], check=True)
    wait_until((Path.home() / "started").exists)
    assert (Path.home() / "started").read_text() == "--background\n"


def test_a_launch_agent_runs_the_command_at_login():
    agent = plistlib.loads(autostart.launch_agent(["/A & B/brimful-tray", "--background"]))
    assert agent["ProgramArguments"] == ["/A & B/brimful-tray", "--background"]
    assert (agent["Label"], agent["RunAtLoad"]) == ("app.brimful.Brimful", True)


@pytest.mark.skipif(sys.platform != "win32", reason="the registry is Windows' own")
def test_a_run_value_comes_and_goes(monkeypatch):
    import winreg

    monkeypatch.setattr(autostart, "_RUN_KEY", scratch := r"Software\Brimful test")
    freeze(monkeypatch, Path(r"C:\My Apps"))
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, scratch) as key:
        try:
            autostart.set_enabled(True)
            value, _ = winreg.QueryValueEx(key, "Brimful")
            assert value == r'"C:\My Apps\brimful-tray.exe" --background'
            for _ in range(2):
                autostart.set_enabled(False)
            assert winreg.QueryInfoKey(key)[1] == 0
        finally:
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, scratch)


def test_a_bundle_starts_its_own_programs(monkeypatch, tmp_path):
    freeze(monkeypatch, tmp_path)
    programs = [Path(word).with_suffix("") for word in (*launch.command_line(), *launch.tray())]
    assert programs == [tmp_path / "brimful", tmp_path / "brimful-tray"]


def test_a_module_in_the_users_project_is_not_imported(tmp_path):
    (tmp_path / "argparse.py").write_text("raise SystemExit('the wrong argparse')")
    command = [*launch.command_line(), "--version"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).startswith("Brimful ")


@pytest.mark.parametrize(("name", "in_venv"), [("python3", True), ("pythonw.exe", False)])
def test_every_name_of_one_python_gives_one_command(name, in_venv, monkeypatch, tmp_path):
    (plain := tmp_path / ("python.exe" if sys.platform == "win32" else "python")).touch()
    monkeypatch.setattr(sys, "executable", str(tmp_path / name))
    monkeypatch.setattr(sys, "prefix", str(tmp_path) if in_venv else sys.base_prefix)
    assert launch.command_line()[0] == str(plain)
