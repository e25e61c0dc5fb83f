import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brimful import paths
from brimful.cli.embedded import statusline
from brimful.cli.text.statusline import apportion, cells
from brimful.demo.writer import Writer
from brimful.services.embedded import caller
from brimful.store import feed
from tests.helpers import BRIMFUL, run, status_of, use, write_settings

BAR = set("█▓▒░")


@pytest.fixture(autouse=True)
def plain_text(root, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")


def payload(session, tokens=0, percent=None, window=1_000_000, **more):
    usage = {"input_tokens": 3, "cache_read_input_tokens": tokens - 3, "output_tokens": 100}
    return json.dumps(
        {
            "session_id": session.session_id,
            "transcript_path": str(session.path),
            "cwd": session.cwd,
            "version": session.version,
            "model": {"id": session.model},
            "context_window": {
                "context_window_size": window,
                "current_usage": usage if tokens else None,
                "used_percentage": percent,
            },
            **more,
        }
    )


def rows(session, *arguments, width=200, **fields):
    data = payload(session, *arguments, **fields).encode()
    return statusline.render([f"--width={width}"], data).splitlines()


def fill(session, context):
    """Slowly at the end, so that the runway leaves the level to the fill."""
    session.prompt("Fix the cart")
    use(session, 20_000, "Read", "total = 1\n" * 9_000, file_path="/work/shop/cart.py")
    for step in range(35, -1, -1):
        session.reply(context - 110 * step)


def test_every_segment(session):
    listing = "- release: Ship it\n- review: Read it"
    session.attach("skill_listing", listing, content=listing)
    use(session, 19_000, "Skill", "Loaded.", skill="release")
    use(session, 19_500, "Edit", "Done.", file_path="/work/shop/cart.py")
    fill(session, 183_400)
    more = {"cost": {"total_cost_usd": 12.4}, "prompt_cache": {"expires_at": time.time() + 3_120}}
    assert re.fullmatch(
        r"◑ 184k of 367k · 50% full · about \d+ requests .* · habits \d+ · \$12\.40"
        r" · cache 52 min, to \d\d:\d\d · skills release active, 1 inactive · main · shop",
        rows(session, 183_400, **more)[0],
    )


def test_the_user_picks_segments_and_turns_the_bar_off(session):
    fill(session, 300_000)
    write_settings('[statusline]\nsegments = ["folder", "pie", "branch"]\nbar = false')
    assert rows(session) == ["shop · ◕ main"]


@pytest.mark.parametrize("width", [1, 2, 5, 12, 30, 47, 80, 133])
def test_no_row_is_too_wide_and_the_bar_is_exact(session, width):
    session.cwd = "/work/店の在庫と注文の管理システム"
    fill(session, 330_000)
    drawn = rows(session, width=width)
    assert max(map(cells, drawn)) <= width
    assert width in [len(row) for row in drawn if set(row) <= BAR]
    if width >= 30:
        assert "89%" in drawn[0] and any("店の" in row for row in drawn)


def test_the_width_is_the_terminals(session, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    assert [statusline.width_of(a) for a in ([], ["--width", "40"], ["--width", "x"])] == [
        96,
        40,
        96,
    ]


@settings(derandomize=True, database=None)
@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=16), st.integers(1, 300))
def test_cells_sum_to_the_width_with_one_for_each(amounts, width):
    counts = apportion(amounts, width)
    assert sum(counts) == width
    assert sum(count > 0 for count in counts) == min(width, len(amounts))


def test_the_largest_takes_up_the_rounding():
    assert apportion([1, 1, 698, 300], 10) == [1, 1, 5, 3]
    assert apportion([34, 33, 33], 10) == [4, 3, 3]


@pytest.mark.parametrize(
    ("context", "advice"),
    [(256_700, None), (256_800, "Plan a"), (315_000, "Finish this"), (350_000, "Run /compact now")],
)
def test_one_row_of_advice_from_70_percent(session, context, advice):
    fill(session, context)
    _, _, legend, *more = rows(session)
    assert "Tool results ~" in legend and "Free ~" in legend
    assert [row[: len(advice)] for row in more] == ([advice] if advice else [])


def test_it_tells_the_tray_the_windows_and_the_plan(session):
    session.reply(100_000)
    limits = {"five_hour": {"used_percentage": 23.5}, "seven_day": {"used_percentage": 41}}
    assert "of 167k" in rows(session, 100_000, 50, rate_limits=limits)[0]
    assert status_of(session).limit.source == "the status line"
    windows = [allowance.window for allowance in feed.read_plan(session.root)]
    assert [(each.name, round(each.used, 2)) for each in windows] == [
        ("5-hour", 0.23),
        ("weekly", 0.41),
    ]


def test_it_sees_the_clients_variables(session, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "150000")
    session.reply(50_000)
    assert "of 117k" in rows(session)[0]


def test_the_client_may_be_ahead_of_the_transcript(session):
    assert rows(session, 90_000)[0].startswith("◔ 90.1k of 367k")
    session.reply(90_000)
    session.reply(380_000)
    assert rows(session, 30_000)[0].startswith("○ 30.1k of 367k")


def test_an_advisors_sum_does_not_double_it(session):
    steps = [{"type": "message", "input_tokens": n} for n in (153_796, 154_883)]
    session.reply(308_679, usage={"iterations": steps})
    assert "155k of 367k" in rows(session, 308_679)[0]


def test_the_clients_stale_count_does_not_undo_a_compaction(session):
    fill(session, 360_000)
    session.compact(360_000, postTokens=5_000)
    assert rows(session, 360_000)[0].startswith("○ ~25")


def test_a_backlog_is_worked_off_in_bounded_steps(session, monkeypatch):
    monkeypatch.setattr(caller, "BUDGET", 250_000)
    for step in range(8):
        use(session, 20_000 + step, "Read", "a" * 100_000, file_path="/work/shop/cart.py")
    session.reply(120_000)
    assert "Reading the session…" in rows(session)[0]
    behind, caught_up = (rows(session, 120_000)[0] for _ in range(2))
    assert "120k of 367k" in behind and "main" not in behind
    assert "120k of 367k" in caught_up and "main" in caught_up


def test_a_transcript_outside_the_roots(tmp_path, workspace):
    fill(session := Writer(tmp_path / "elsewhere"), 100_000)
    assert "100k of 367k" in (drawn := rows(session))[0] and "Tool results" in drawn[2]
    assert not workspace.ledger.query("SELECT * FROM files")


def test_it_never_waits_for_the_ledger(session, workspace):
    use(session, 20_000, "Read", "a" * 300_000)
    session.reply(100_000)
    with workspace.ledger.transaction():
        start = time.monotonic()
        assert "100k of 367k" in rows(session)[0]
        assert time.monotonic() - start < 10  # a wait would be 30 s


@pytest.mark.parametrize("broken", ["settings", "ledger", "newer ledger", "home", "mark"])
def test_broken_files_do_not_blank_it(session, broken):
    fill(session, 100_000)
    ledger = paths.data_file("ledger.db")
    if broken == "settings":
        write_settings("[levels")
    elif broken == "home":
        ledger.parent.write_text("a file in place of the folder")
    elif broken == "mark":
        paths.write_atomically(feed.mark_file(session.session_id), b'{"offset":')
    else:
        paths.write_atomically(ledger, b"junk" * 999 if broken == "ledger" else b"")
    if broken == "newer ledger":
        with closing(sqlite3.connect(ledger)) as db:
            db.execute("PRAGMA user_version = 999")
    drawn = rows(session)
    assert "100k of 367k" in drawn[0] and "Tool results" in drawn[2]
    # Windows reports a file in a folder's place as nothing there.
    unreadable = broken == "settings" or (broken == "home" and sys.platform != "win32")
    assert ("settings are broken" in drawn[-1]) == unreadable


@pytest.mark.parametrize(
    "data",
    [
        b"", b"\xff\x00", b"[]", b"[" * 100_000, b'{"transcript_path": "/"}',
        b'{"transcript_path": "a\\u0000b", "session_id": "../..", "model": 4, "cost": []}',
        b'{"context_window": {"current_usage": {"input_tokens": -1e99}}, "cwd": "\\ud800"}',
        b'{"prompt_cache": {"expires_at": 9e10}, "cost": {"total_cost_usd": true}}',
    ],
    ids=range(8),
)  # fmt: skip
def test_any_input_gives_a_line(data):
    assert statusline.render([], data).startswith("◌ No token count yet")


def test_transcript_text_stays_text(session, monkeypatch):
    monkeypatch.delenv("NO_COLOR")
    session.cwd = "/work/sh\x1b]0;owned\x07op"
    session.reply(50_000, gitBranch="fix\x1b[2J\n/ghp_" + "a" * 30)
    drawn = "\n".join(rows(session))
    assert "\x1b[38;2;" in drawn
    assert "fix /[redacted] · shop" in re.sub(r"\x1b\[[0-9;]*m", "", drawn)


def test_utf8_in_and_out_whatever_the_locale(session):
    session.cwd = "/work/Мой Проект"
    session.reply(190_000)
    data = "\ufeff" + json.dumps(json.loads(payload(session)), ensure_ascii=False) + "\r\n"
    done = run("statusline", "--nonsense", input=data, PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("◑ 190k") and "Мой Проект" in done.stdout


def test_status_0_with_nobody_listening(session):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*BRIMFUL, "statusline"], **pipes) as process:
        process.stdout.close()
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


WATCHED = """
import os, sys
def audit(event, arguments):
    if event in ("import", "open", "subprocess.Popen", "os.fork", "os.posix_spawn", "os.scandir"):
        os.write(2, f"{event} {arguments[:1]}\\n".encode())
sys.addaudithook(audit)
from brimful.cli.main import main
main(sys.argv[1:])
"""


@pytest.mark.parametrize("command", ["statusline", "hook"])
def test_one_light_process_that_scans_no_history(session, root, command):
    fill(session, 330_000)
    fill(other := Writer(root), 100_000)
    done = subprocess.run(
        [sys.executable, "-c", WATCHED, command], capture_output=True, encoding="utf-8",
        input=payload(session, hook_event_name="Stop"),
    )  # fmt: skip
    assert "89%" in done.stdout and session.session_id in done.stderr
    assert other.session_id not in done.stderr
    assert not re.search(r"Popen|os\.fork|spawn|scandir.*projects", done.stderr)
    heavy = "PySide6|psutil|rich|argparse|logging|tomlkit|mcp|watchfiles|multiprocessing"
    assert not re.search(rf"import \('({heavy})'", done.stderr)
