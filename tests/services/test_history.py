import csv
import io
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from brimful import paths
from brimful.demo.writer import Writer
from brimful.services.history import comparison, history
from brimful.services.history.history import History
from brimful.services.workspace import Workspace
from brimful.store import batches, ledger, pool
from brimful.store.schema import MIGRATIONS
from tests.helpers import LONG_AGO, report_of, run, run_json, use

DAY = 86_400


@pytest.fixture
def sessions(root):
    """Three sessions in two projects, on three days."""
    made = []
    for day, (name, cwd) in enumerate(
        {"aa11": "/work/shop", "aa22": "/work/shop/api", "bb33": "/work/blog"}.items()
    ):
        session = Writer(root, name, cwd, clock=LONG_AGO + day * DAY)
        session.prompt(f"Task {name}")
        use(
            session,
            20_000 * (day + 1),
            "Read",
            f"needle-{name} " + "hay " * 900,
            file_path=f"{cwd}/hidden_name.py",
        )
        session.reply(20_000 * (day + 1) + 2_000)
        session.reply(20_000 * (day + 1) + 2_100)
        made.append(session)
    return made


def keys(*arguments):
    return [row["key"] for row in run_json("cost", *arguments)["rows"]]


def stored():
    return b"".join(path.read_bytes() for path in paths.data_file("").rglob("*") if path.is_file())


def test_cost_by_each_key_and_under_each_filter(sessions):
    assert keys("--by", "project") == ["/work/shop", "/work/blog"]
    assert keys("--by", "model") == ["opus-5-6"]
    assert keys("--by", "session", "--project", "SHOP") == ["aa22", "aa11"]
    day = keys()[1]
    assert keys("--by", "session", "--since", day, "--until", day) == ["aa22"]
    assert [s["session_id"] for s in run_json("sessions", "--since", day)] == ["bb33", "aa22"]
    assert run_json("cost")["usd"] == pytest.approx(sum(report_of(s).cost.usd for s in sessions))


@pytest.mark.skipif(sys.platform == "win32", reason="TZ does not set Windows' time zone")
@pytest.mark.parametrize(
    ("zone", "day"), [("UTC0", "2026-11-18"), ("AAA-13:45", "2026-11-19"), ("BBB12", "2026-11-17")]
)
def test_days_are_local(session, zone, day):
    session.reply(20_000)
    found = run_json("cost", "--since", day, "--until", day, TZ=zone)
    assert [row["key"] for row in found["rows"]] == [day]


def test_worktrees_and_subfolders_group_but_a_home_folder_takes_in_nothing(root):
    for cwd in (
        "/home/a",
        "/home/a/shop/.claude/worktrees/tax",
        "/home/a/shop/api",
        "/home/a/shopping",
    ):
        Writer(root, cwd=cwd, clock=LONG_AGO).reply(20_000)
    assert sorted(keys("--by", "project")) == ["/home/a", "/home/a/shop", "/home/a/shopping"]


def test_totals_survive_whatever_happens_to_transcripts(sessions, root):
    first, second, third = sessions
    before = run_json("cost", "--by", "session")
    (moved := root / "projects" / "moved").mkdir()
    first.path.rename(moved / first.path.name)
    shutil.copy(second.path, moved)
    third.path.write_bytes(b"".join(third.path.read_bytes().splitlines(keepends=True)[:2]))
    assert run_json("cost", "--by", "session") == before
    assert run_json("status", "bb33")["last_request_tokens"] == 60_000
    shutil.rmtree(root)
    assert run_json("cost", "--by", "session") == before
    gone = run_json("compare", "aa11", "bb")
    assert [context for _, context in gone[0]["trajectory"]] == [20_000, 22_000, 22_100]
    assert (gone[0]["session"]["path"], gone[0]["session"]["title"]) == (None, "Task aa11")


def test_processes_give_the_same_ledger_as_slices(sessions, monkeypatch, tmp_path):
    expected = run_json("cost")["usd"]
    monkeypatch.setenv("BRIMFUL_HOME", str(tmp_path / "second"))
    monkeypatch.setattr(pool, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(batches, "_BATCH", 1)
    with Workspace() as workspace:
        assert list(history.refresh(workspace, parallel=True))[-1] == 1
        assert History(workspace).cost().usd == expected


def test_processes_give_the_same_digests_and_store_them(sessions, monkeypatch, tmp_path):
    expected = run_json("stats"), run_json("compare", "aa11", "bb")
    assert expected[0]["sessions_read"] > 1
    monkeypatch.setenv("BRIMFUL_HOME", str(tmp_path / "second"))
    monkeypatch.setattr(pool, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(pool, "_PROCESSES", 2)
    assert run_json("stats") == expected[0]
    monkeypatch.delattr(comparison, "Inspection")
    assert run_json("compare", "aa11", "bb") == expected[1]


def test_a_transcript_outside_the_roots_is_not_added(sessions, tmp_path):
    outside = Writer(tmp_path / "elsewhere")
    outside.reply(99_000)
    assert run_json("report", outside.path)["cost"]["requests"] == 1
    assert run_json("status", outside.path)["session_id"] == outside.session_id
    assert outside.session_id.encode() not in stored()


def test_text_goes_with_its_transcript_and_leaves_no_trace(sessions):
    assert any("hidden_name" in file["name"] for file in run_json("stats")["files"])
    assert b"blog/hidden_name" in stored() and b"needle" not in stored()
    sessions[2].path.unlink()
    run_json("cost")
    assert b"blog/hidden_name" not in stored() and b"shop/hidden_name" in stored()


def test_forget(sessions):
    run_json("stats")
    assert run("forget", "bb33", input="n\n").returncode == 1 and len(run_json("sessions")) == 3
    assert run("forget", "bb33", input="y\n").returncode == 0
    assert [s["session_id"] for s in run_json("sessions")] == ["aa22", "aa11"]
    assert b"bb33" not in stored() and b"blog" not in stored() and sessions[2].path.exists()
    assert "No project" in run("forget", "--project", "", "--yes").stderr
    run("forget", "--project", "shop", "--yes")
    assert run_json("cost")["requests"] == 0 and b"shop" not in stored()
    run("forget", "--all", "--yes")
    assert run_json("cost")["requests"] == 9  # what is still on disk is read again


def test_search_finds_plain_text_in_every_session_and_subagent(sessions, root):
    Writer(root, "bb33", "/work/blog", agent="x").prompt('Ünï "quoted" OR needle* (a')
    assert [hit["session_id"] for hit in run_json("search", "NEEDLE-aa")] == ["aa22", "aa11"]
    assert [hit["agent"] for hit in run_json("search", 'ünÏ "quoted" OR needle* (')] == ["x"]
    assert run_json("search", "tool_use_id") == []


def test_stats_name_the_step_where_a_memory_file_grew(root):
    for number, words in enumerate([100, 100, 5000, 5000]):
        session = Writer(root, f"s{number}", clock=LONG_AGO + number * DAY)
        session.attach(
            "instructions", files=[{"path": "/work/shop/CLAUDE.md", "content": "rule " * words}]
        )
        session.prompt("word " * (9000 if number == 1 else 5))
        use(
            session,
            20_000 + (13_000 if number == 1 else 0) + round(words * 1.46),
            "Read",
            "total = price\n" * 5000,
            file_path="big.py",
        )
        session.compact(60_000)
    found = run_json("stats", "--project", "shop")
    steps = [(start["session_id"], start["cause"]) for start in found["starts"] if start["growth"]]
    assert steps == [("s2", "memory file /work/shop/CLAUDE.md grew")]
    assert (found["auto_compactions"], found["requests_per_compaction"]) == (4, 1)
    assert {clue["kind"]: clue["sessions"] for clue in found["clues"]} == {
        "compaction": 4,
        "low_limit": 4,
    }


@pytest.mark.parametrize("title", ["=1+1", "+1", "-1", "@SUM(A1)", 'a,"b"'])
def test_a_cell_stays_text(session, title):
    session.title(title)
    session.reply(20_000)
    for arguments, column in (["sessions"], "title"), (["cost", "--by", "session"], "label"):
        (row,) = csv.DictReader(io.StringIO(run(*arguments, "--csv").stdout))
        assert row[column] == (title if title[0] == "a" else "'" + title)


def test_an_export_keeps_the_numbers_and_none_of_the_text(session, tmp_path):
    session.title("private title")
    session.shape("private system", {"mcp__private__tool": "private"})
    session.attach("novel", private_key_name={"/private/path": "private"}, model="private")
    session.prompt("private prompt", privateField=12345678)
    use(
        session,
        20_000,
        "mcp__private__tool",
        "private result",
        type="private",
        name="private",
        pin=12345678,
    )
    session.reply(21_000)
    session.compact(21_000, "private summary", postTokens=500)
    session.reply(9_000)
    exported = tmp_path / "export.jsonl"
    assert run("export", "--anonymize", "-o", exported).returncode == 0
    for word in "private", "shop", "12345678", session.session_id:
        assert word not in exported.read_text()
    original, copy = run_json("report"), run_json("report", exported)
    for field in "context", "cost", "cycle", "requests", "skipped_lines":
        assert copy[field] == original[field]
    assert [i["kind"] for i in run_json("evidence", exported)] == [
        i["kind"] for i in run_json("evidence")
    ]
    assert "exists" in run("export", "--anonymize", "-o", exported).stderr


@pytest.fixture
def first_ledger():
    """A ledger of format 1, whose transcripts have long gone."""
    path = paths.data_file("ledger.db")
    path.parent.mkdir()
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "ledger-1.db", path)
    return path


def assert_whole(workspace):
    past = History(workspace)
    assert (past.cost().requests, past.cost().tokens.total) == (4, 701_500)
    assert [(s.title, s.project, s.compactions) for s in past.sessions] == [
        ("Blog post", "/work/blog", 0),
        ("Cart work", "/work/shop", 1),
    ]
    assert [context for _, context in past.trajectory("cart")] == [300_000, 366_000, 20_000]
    assert ("cart", "warning:0") in workspace.ledger.query("SELECT session, key FROM alerts")
    assert workspace.ledger.dismissed("cart") == {"compaction:1"}


def test_the_first_format_opens_whole(first_ledger, workspace):
    assert_whole(workspace)


def test_a_migration_is_backed_up_first(first_ledger, monkeypatch):
    monkeypatch.setattr(ledger, "MIGRATIONS", (*MIGRATIONS, "CREATE TABLE later (x)"))
    with Workspace() as workspace:
        assert_whole(workspace)
    with closing(sqlite3.connect(first_ledger.with_suffix(".v1.backup"))) as backup:
        assert backup.execute("PRAGMA user_version").fetchone() == (1,)
        assert backup.execute("SELECT count(*) FROM requests").fetchone() == (4,)


def test_a_newer_ledger_is_refused_and_left_alone(first_ledger, session):
    with closing(sqlite3.connect(first_ledger)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before, done = first_ledger.read_bytes(), run("cost")
    assert done.returncode == 1 and "newer Brimful" in done.stderr
    session.reply(20_000)
    assert run_json("status")["context"]["tokens"] == 20_100  # the meter needs no ledger
    assert first_ledger.read_bytes() == before


def test_damaged_stores_are_rebuilt_and_the_ledger_is_kept_aside(sessions):
    expected = run_json("stats")
    for path in paths.data_file("ledger.db"), paths.cache_file("evidence.db"):
        with path.open("r+b") as stream:
            stream.seek(4096)
            stream.write(b"\xff" * (path.stat().st_size - 4096))
    assert "damaged" in run("cost").stderr
    assert run_json("stats") == expected
    assert len(list(paths.data_file("").glob("ledger.damaged-*"))) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_brimfuls_files_are_the_owners_alone(sessions):
    old = os.umask(0)
    try:
        run_json("stats")
    finally:
        os.umask(old)
    home = paths.data_file("")
    assert {path.stat().st_mode & 0o077 for path in (home, *home.rglob("*"))} == {0}
