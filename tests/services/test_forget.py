import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from brimful import paths
from brimful.demo.writer import Writer
from brimful.store import feed, handoffs
from brimful.store.shown_alerts import TRAY, Shown, ShownAlerts
from tests.helpers import LONG_AGO, run, run_json
from tests.services.repositories import repository, worktree

FIRST_FORMAT = Path(__file__).parents[1] / "fixtures" / "ledger-1.db"


def begin(root, title, cwd="/work/shop", requests=1):
    session = Writer(root, cwd=str(cwd), clock=LONG_AGO)
    session.prompt(title)
    for number in range(requests):
        session.reply(20_000 + number)
    return session


def titles(*arguments):
    return sorted(session["title"] for session in run_json("sessions", *arguments))


def holding(text):
    files = (path for path in paths.data_file("").rglob("*") if path.is_file())
    return [f.name for f in files if text.encode() in f.read_bytes() or text in f.name]


def forget(*arguments):
    done = run("forget", *arguments, "--yes")
    assert done.returncode == 0, done.stderr
    return done.stdout


def damage_the_header():
    with paths.data_file("ledger.db").open("r+b") as stream:
        header = stream.read(100)
        stream.seek(0)
        stream.write(bytes(100))
    return header


def test_it_names_what_it_will_remove_before_it_asks(root):
    going, staying = begin(root, "Merger plan", "/work/acme"), begin(root, "Cart work")
    for session in going, staying:
        for file in (
            handoffs.file("compact", session.session_id),
            feed.mark_file(session.session_id),
        ):
            paths.write_atomically(file, b"{}")
    asked = run("forget", "--project", "acme", input="n\n").stdout
    for part in going.session_id, "acme · Merger plan", "ledger.db", "1 handoff", "1 status-line":
        assert part in asked
    assert "Cart work" not in asked and titles() == ["Cart work", "Merger plan"]
    forget("--project", "acme")
    assert holding(going.session_id) == holding("acme") == []
    assert handoffs.file("compact", staying.session_id).exists()
    assert feed.mark_file(staying.session_id).exists()


def test_a_name_that_fits_two_projects_is_an_error(root):
    for owner in "one", "two":
        begin(root, owner, f"/work/{owner}/api")
    done = run("forget", "--project", "api", "--yes")
    assert done.returncode == 1 and "/work/one/api, /work/two/api" in done.stderr
    forget("--project", "one/api")
    assert titles() == ["two"]


def test_a_folder_that_only_may_be_part_of_a_project_does_not_name_it(root):
    begin(root, "All", "/gone/code")
    begin(root, "Client", "/gone/code/client")
    assert run("forget", "--project", "/gone/code/client", "--yes").returncode == 1
    assert titles() == ["All", "Client"]


def test_all_keeps_to_the_given_root(root, tmp_path):
    other, mine, shared = tmp_path / "other", begin(root, "Mine"), begin(root, "Shared")
    theirs = begin(other, "Theirs")
    shutil.copy(shared.path, theirs.path.parent)
    assert (titles(), titles("--root", other)) == (["Mine", "Shared"], ["Shared", "Theirs"])
    shutil.copy(paths.data_file("ledger.db"), paths.data_file("ledger.v1.backup"))
    for session in mine, shared:
        session.path.unlink()
    said = forget("--all", "--root", other)
    assert "Theirs" in said and "Mine" not in said and "Shared" not in said
    assert holding("Theirs") == holding(str(other)) == []
    assert "ledger.v1.backup" in holding("Mine")
    assert titles() == ["Mine", "Shared"] and run_json("cost")["requests"] == 2


def test_a_migrations_backup_loses_that_session_alone():
    paths.write_atomically(paths.data_file("ledger.db"), FIRST_FORMAT.read_bytes())
    assert "ledger.v1.backup" in forget("cart")
    assert holding("Cart work") == holding("/work/shop") == []
    with closing(sqlite3.connect(paths.data_file("ledger.v1.backup"))) as backup:
        assert backup.execute("SELECT DISTINCT session FROM requests").fetchall() == [("blog",)]


@pytest.mark.parametrize("by", ["id", "project"])
def test_a_damaged_ledger_loses_a_session_that_only_it_holds_and_keeps_the_rest(root, tmp_path, by):
    acme = repository(tmp_path.resolve() / "acme")
    tree = worktree(acme / ".git", tmp_path.resolve() / "secret-tree")
    going, staying = begin(root, "Merger plan", tree, 400), begin(root, "Cart work", requests=400)
    run_json("status", going.session_id)  # which stores a checkpoint
    run_json("cost")
    for gone in root, acme, tree:
        shutil.rmtree(gone)
    header = damage_the_header()
    said = forget(going.session_id[:8]) if by == "id" else forget("--project", "acme")
    assert "acme · Merger plan" in said and "ledger.damaged-" in said
    for text in going.session_id, "Merger plan", "secret-tree", "acme":
        assert holding(text) == []
    (copy,) = paths.data_file("").glob("ledger.damaged-*")
    (mended := tmp_path / "mended.db").write_bytes(header + copy.read_bytes()[100:])
    with closing(sqlite3.connect(mended)) as db:
        rows = db.execute("SELECT session, context FROM requests NOT INDEXED WHERE context")
        assert sorted(rows) == [(staying.session_id, 20_000 + number) for number in range(400)]


def test_pages_that_cannot_be_read_and_a_log_are_cleared_too(root):
    going, _ = begin(root, "Merger plan", "/work/acme"), begin(root, "Cart work")
    run_json("cost")
    ledger, copy = paths.data_file("ledger.db"), paths.data_file("ledger.damaged-1")
    with closing(sqlite3.connect(ledger)) as db:
        with db:
            db.execute("UPDATE sessions SET title = title || ' again'")
        shutil.copy(f"{ledger}-wal", f"{copy}-wal")
        copy.write_bytes(ledger.read_bytes())
    paths.data_file("ledger.damaged-2").write_bytes(b"shifted" + ledger.read_bytes())
    forget(going.session_id)
    assert holding(going.session_id) == holding("Merger plan") == holding("acme") == []
    assert {"ledger.damaged-1", "ledger.damaged-2"} <= set(holding("Cart work again"))


@pytest.mark.parametrize("loss", [damage_the_header, lambda: paths.data_file("ledger.db").unlink()])
def test_it_stays_forgotten_in_a_rebuilt_ledger(root, loss):
    going, _ = begin(root, "Merger plan"), begin(root, "Cart work")
    forget(going.session_id)
    loss()
    assert titles() == ["Cart work"] and holding("Merger plan") == []


def test_all_removes_every_copy_and_says_so(root):
    begin(root, "Cart work")
    run_json("cost")
    damage_the_header()
    said = forget("--all")
    assert "ledger.damaged-" in said and "Cart work" in said
    assert holding("Cart work") == holding("ledger.damaged") == []


def test_a_root_that_has_been_unplugged_can_still_be_forgotten(tmp_path):
    usb = tmp_path / "usb"
    one, _ = begin(usb, "Merger plan"), begin(usb, "Pay review")
    run_json("cost", "--root", usb)
    shutil.rmtree(usb)
    forget(one.session_id)
    assert holding("Merger plan") == [] and holding("Pay review")
    assert "not a folder" in run("forget", "--all", "--root", tmp_path / "typo", "--yes").stderr
    forget("--all", "--root", usb)
    assert holding("Pay review") == []


def test_the_alerts_that_a_session_was_shown_go_with_it(root):
    sessions = begin(root, "Merger plan"), begin(root, "Cart work")
    records = [ShownAlerts(session.session_id, TRAY) for session in sessions]
    for each in records:
        each.add(Shown("warning-0", LONG_AGO, None))
    forget(sessions[0].session_id)
    assert [len(each.read()) for each in records] == [0, 1]
