"""Which roots count in the totals when no `--root` is given."""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from brimful import paths
from brimful.demo.writer import Writer
from tests.helpers import LONG_AGO, run_json, write_settings


def ids(*arguments, **environment):
    return sorted(s["session_id"] for s in run_json("sessions", *arguments, **environment))


def begin(root, name):
    Writer(root, name, clock=LONG_AGO).reply(20_000)
    return root


@pytest.mark.parametrize("look", ["cost", "status"])
def test_a_root_that_was_only_looked_at_never_counts(root, tmp_path, look):
    begin(root, "mine")
    other = begin(tmp_path / "usb", "theirs")
    run_json(look, "--root", other)
    shutil.rmtree(other)
    assert ids() == ["mine"]


def test_a_root_that_became_a_default_one_keeps_its_history(tmp_path):
    other = begin(tmp_path / "wsl", "mine")
    run_json("cost", "--root", other)
    write_settings(f"roots = ['{other}']")
    assert ids() == ["mine"]
    write_settings("")
    shutil.rmtree(other)
    assert ids() == ["mine"]


def test_a_look_at_another_shells_default_root_changes_nothing(tmp_path):
    other = begin(tmp_path / "work", "mine")
    assert ids(CLAUDE_CONFIG_DIR=str(other)) == ids("--root", other) == ["mine"]
    shutil.rmtree(other)
    assert ids() == ["mine"]


def test_an_account_whose_transcripts_are_deleted_keeps_its_history():
    account = begin(Path.home() / ".claude-work", "mine")
    assert ids() == ["mine"]
    shutil.rmtree(account / "projects")
    assert ids() == ["mine"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_a_root_that_is_moved_and_linked_keeps_its_history(root, tmp_path):
    begin(root, "old")
    assert ids() == ["old"]
    next(root.rglob("old.jsonl")).unlink()
    root.symlink_to(root.rename(tmp_path / "disk"))
    assert ids() == ids("--root", root) == ["old"]


def test_the_first_format_did_not_say_which_roots_were_only_looked_at(tmp_path):
    """The fixture's own root has gone, and counted in that format too."""
    other, ledger = begin(tmp_path.resolve() / "usb", "blog"), paths.data_file("ledger.db")
    paths.write_atomically(
        ledger, (Path(__file__).parents[1] / "fixtures/ledger-1.db").read_bytes()
    )
    with closing(sqlite3.connect(ledger)) as db, db:
        db.execute("UPDATE places SET root = ? WHERE session = 'blog'", (str(other),))
    assert ids() == ["cart"]
    shutil.rmtree(other)
    assert ids() == ["cart"]
