"""No locale, closed stream or full disk ends a command in a traceback."""

import json
import os
import subprocess
import sys

import pytest

from brimful.cli import main
from brimful.demo.writer import Writer
from tests.helpers import BRIMFUL, run, run_json

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and a Unix shell")
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture(autouse=True)
def foreign(root):
    session = Writer(root, cwd="/work/Мой café")
    session.prompt("Grüße 🙂")
    session.reply(50_000)
    return session


def in_shell(line):
    """`"$@"` stands for brimful."""
    done = subprocess.run(["sh", "-c", line, "sh", *BRIMFUL], input=b"", capture_output=True)
    return done.returncode, done.stderr.decode().splitlines()


@pytest.mark.parametrize("command", ["status", "status --json", "sessions --csv", "handoff"])
def test_output_that_cannot_be_written_is_one_line_of_error(command):
    assert in_shell(f'"$@" {command} >/dev/full') == (
        1,
        ["brimful: No space left on device: output"],
    )


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("status <&- >&- 2>&-", 0),
        ("--help >/dev/full", 0),
        ("status no-such-session 2>/dev/full", 1),
        ("status >/dev/full 2>/dev/full", 1),
        ("hook <&- >&-", 0),
        ("statusline <&- >/dev/full", 0),
        ("mcp <&-", 0),
    ],
)
def test_closed_and_full_streams(line, status):
    assert in_shell(f'"$@" {line}') == (status, [])


@pytest.mark.parametrize("line", ['"$@" install <&-', r"""printf '\377\n' | "$@" install"""])
def test_an_answer_that_cannot_be_read_is_a_no(line, root):
    assert in_shell(line) == (1, ["brimful: Nothing was changed. Answer y, or give --yes."])
    assert not (root / "settings.json").exists()


@pytest.mark.parametrize("command", ["sessions", "report", "install --yes", "forget --all --yes"])
def test_a_disk_with_no_room(command):
    status, errors = in_shell(f'ulimit -f 0; "$@" {command}')
    assert len(errors) == status <= 1 and "unexpected" not in "".join(errors)


def test_a_locale_without_utf8_changes_no_answer(foreign, root):
    root = root.rename(root.with_name("Zoë"))
    found = run_json("sessions", "--root", root, **ASCII)
    assert found == run_json("sessions", "--root", root) and found[0]["project"] == foreign.cwd
    path = root / foreign.path.relative_to(foreign.root)
    given = json.dumps({"transcript_path": str(path), "cwd": foreign.cwd})
    assert "50.1k" in run("statusline", input=given, **ASCII).stdout


def test_an_error_that_no_one_foresaw_is_one_line_that_names_the_log(monkeypatch, capsys):
    monkeypatch.setattr("brimful.services.session.meter.status", lambda *_: {}["private text"])
    monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)
    assert main.main(["status"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert os.environ["BRIMFUL_HOME"] in line and "private" not in line.partition("details")[0]
