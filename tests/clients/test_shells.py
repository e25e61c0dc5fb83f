"""The installed commands in real shells. A missing shell is skipped."""

import shutil
import subprocess
import sys

import pytest

from brimful.clients import shells

INPUT = r'{"cwd": "C:\\Мой $HOME `x` 100%s"}'
NAME = "it's Ann’s $dir & (more) `x` Мой"
ECHO = "import sys; sys.stdout.buffer.write(' '.join([*sys.argv[1:], sys.stdin.buffer.read().decode().strip()]).encode())"  # noqa: E501


@pytest.fixture(params=["bash", "dash", "pwsh"])
def shell(request):
    path = shutil.which(request.param)
    if not path or (sys.platform == "win32" and "system32" in path.lower()):  # that one is WSL's
        pytest.skip(f"needs {request.param}")
    powershell = request.param == "pwsh"

    def run(command):
        options = ["-NoProfile", "-NonInteractive", "-Command"] if powershell else ["-c"]
        done = subprocess.run([path, *options, command], input=INPUT.encode(), capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().splitlines()

    run.powershell = powershell
    return run


@pytest.fixture(autouse=True)
def offline_powershell(monkeypatch):
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")


@pytest.fixture
def program(tmp_path):
    """It prints its arguments and its input, from a path that needs every kind of quoting."""
    (folder := tmp_path / NAME).mkdir()
    (folder / "echo.py").write_text(ECHO)
    if sys.platform == "win32":
        return [sys.executable, str(folder / "echo.py")]
    (folder / "python 3").symlink_to(sys.executable)
    return [str(folder / "python 3"), str(folder / "echo.py")]


def test_an_awkward_path(shell, program):
    assert shell(shells.command([*program, "ours"])) == [f"ours {INPUT}"]


def test_both_status_lines_get_the_input(shell, program):
    earlier = shells.join([*program, "theirs"]) + " # a comment"
    command = shells.beside(earlier, [*program, "ours"], shell.powershell)
    assert shell(command) == [f"theirs {INPUT}", f"ours {INPUT}"]
    assert shells.parts_of(command) == (
        earlier,
        shells.words_of(shells.command([*program, "ours"])),
    )


def test_a_deleted_brimful_breaks_nothing(shell, program, tmp_path):
    gone = [str(tmp_path / "not there" / "brimful"), "hook"]
    assert shell(shells.command(gone)) == []
    earlier = shells.join([*program, "theirs"])
    assert shell(shells.beside(earlier, gone, shell.powershell)) == [f"theirs {INPUT}"]


def test_a_failing_earlier_line_leaves_ours(shell, program):
    command = shells.beside("no-such-program (", [*program, "ours"], shell.powershell)
    assert shell(command)[-1] == f"ours {INPUT}"


def test_windows_paths_get_forward_slashes():
    assert shells.quote(r"C:\Python314\python.exe") == "C:/Python314/python.exe"
    assert shells.quote(r"C:\Program Files\b.exe") == "C':/Program Files/b.exe'"
