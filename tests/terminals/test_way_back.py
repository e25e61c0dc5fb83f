"""The resume command, and what `brimful focus` says where it cannot go to a session."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from brimful import paths
from brimful.demo.writer import Writer
from brimful.services.session import focus
from brimful.services.workspace import Workspace
from brimful.terminals import shell
from tests.helpers import LONG_AGO, run
from tests.terminals.stage import needs


def ended(root, cwd="/work/shop", **fields):
    session = Writer(root, cwd=str(cwd), clock=LONG_AGO, **fields)
    session.reply(1000)
    return session


def way_back(session):
    with Workspace([session.root]) as workspace:
        return focus.way_back(workspace.place_at(session.path))


@needs("sh")
def test_the_default_root_needs_no_variable():
    session = ended(Path.home() / ".claude")

    assert way_back(session).resume == f"cd /work/shop && claude --resume {session.session_id}"


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=needs(name)) for name in ("sh", "bash", "zsh", "fish", "tcsh")],
)
def test_a_real_shell_resumes_in_the_right_folder_and_root(name, tmp_path, monkeypatch):
    monkeypatch.setenv("SHELL", shutil.which(name))
    folder = tmp_path / 'it\'s  \\\\ $(a) `b` !c "é" *\\'
    folder.mkdir()
    session = ended(tmp_path / "my root's", folder)
    client = tmp_path / "claude"
    client.write_text('#!/bin/sh\nprintf "%s\\n" "$(pwd)" "$CLAUDE_CONFIG_DIR" "$@"')
    client.chmod(0o700)

    printed = subprocess.check_output(
        [shutil.which(name), "-c", way_back(session).resume],
        env={"PATH": f"{tmp_path}:{os.defpath}", "HOME": str(Path.home()), "LANG": "C.UTF-8"},
        text=True,
    )

    assert printed.splitlines() == [str(folder), str(session.root), "--resume", session.session_id]


def test_powershell_gets_its_own_quoting():
    line = shell.command(["claude", "--resume", "1"], r"C:\Jo’s [a]", {"A": "it's $x"}, "pwsh")

    assert line == (
        r"cd -LiteralPath 'C:\Jo’’s [a]'; if ($?) { $env:A = 'it''s $x'; claude --resume 1 }"
    )


@pytest.mark.parametrize("cwd", ["/work/a\nreboot", "/work/\x1b[201~", "-", "relative"])
def test_a_folder_that_is_unsafe_to_paste_is_left_out(root, cwd):
    found = way_back(ended(root, cwd))

    assert found.folder is None
    assert "cd " not in found.resume and "--resume" in found.resume


@pytest.mark.parametrize("id", ["--dangerously-skip-permissions", "a; reboot"])
def test_a_file_name_that_is_no_id_gives_no_command(root, id):
    assert way_back(ended(root, session_id=id)).resume is None


def test_an_ended_session_is_refused_with_the_exact_command(root, tmp_path):
    session = ended(root, tmp_path / "two  spaces")

    done = run("focus", "--json")

    answer = json.loads(done.stdout)
    assert (done.returncode, answer["focused"], answer["folder"]) == (1, False, session.cwd)
    assert answer["resume"] == way_back(session).resume
    assert done.stderr == (
        f"brimful: Cannot go to this session: it has ended. To resume it: {answer['resume']}\n"
    )


@needs("sh")
@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"pidDomain": "linux:other:pid:[1]"}, "container"), ({"procStart": "1"}, "has ended")],
)
def test_a_pid_that_now_means_another_process_is_not_followed(root, workspace, fields, cause):
    session = ended(root)
    session.register(**fields)
    place = workspace.locate(session.session_id)

    with pytest.raises(focus.CannotFocus, match=cause):
        focus.focus(workspace, place)
    assert focus.is_in_front(workspace, place) is None
    assert not paths.data_file("ledger.db").exists()


def test_a_transcript_outside_the_roots_is_offered_its_folder(root, tmp_path):
    copy = shutil.copy(ended(root, tmp_path).path, tmp_path)

    done = run("focus", copy)

    assert done.returncode == 1
    assert "outside the folders" in done.stderr and f"Its folder is {tmp_path}" in done.stderr
