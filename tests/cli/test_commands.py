"""The command-line contract, through real processes."""

import subprocess
import sys

import pytest

from brimful.cli.main import COMMANDS
from brimful.demo.writer import Writer
from tests.helpers import LONG_AGO, run, run_json, use

HOSTILE = "[bold]<b>x</b> \x1b]0;owned\x07\x1b[2J :smile:"
FIGURE = {"tokens", "basis", "source"}


@pytest.fixture
def worked(session):
    session.prompt(HOSTILE)
    use(session, 20_000, "Read", "total = price\n" * 5000, file_path=f"/work/{HOSTILE}")
    session.reply(45_000)
    session.compact(45_000, trigger="manual")
    use(session, 300_000, "Bash", HOSTILE, command=HOSTILE)
    session.reply(312_000)
    Writer(session.root, session.session_id, agent="a").reply(9_000)
    return session


def test_status(worked):
    found = run_json("status")
    assert found["context"] == {
        "tokens": 312_100,
        "basis": "observed",
        "source": found["context"]["source"],
    }
    assert set(found["limit"]) == set(found["model_window"]) == FIGURE
    assert {"requests", "low", "high", "minutes"} <= set(found["runway"])
    expected = {
        "session_id": worked.session_id, "model": "claude-opus-5-6", "last_request_tokens": 312_000,
        "auto_compact": True, "fill": pytest.approx(0.85, abs=0.001), "level": "warning",
        "skipped_lines": 0,
    }  # fmt: skip
    assert {name: found[name] for name in expected} == expected
    assert "312k of 367k · 85% full" in run("status").stdout


def test_report_evidence_cost_and_sessions(worked):
    report = run_json("report")
    assert run_json("status").items() <= report.items()
    assert sum(share["tokens"] for share in report["composition"]) == 312_100
    assert (len(report["compactions"]), len(report["subagents"])) == (1, 1)
    assert {"kind", "severity", "title", "action"} <= set(report["clues"][0])
    for cost in report["cost"], run_json("cost"):
        assert {"usd", "requests", "tokens", "unpriced_models", "rows"} <= set(cost)
        assert set(cost["tokens"]) == {
            "input",
            "cache_read",
            "cache_write_5m",
            "cache_write_1h",
            "output",
        }
        assert cost["requests"] == 5
    results = [item for item in run_json("evidence") if item["kind"] == "tool_result"]
    assert [(item["tool"], item["state"]) for item in results] == [
        ("Read", "compacted"),
        ("Bash", "in_context"),
    ]
    assert {"tool_use_id", "tokens", "basis", "preview"} <= set(results[0])
    assert {"session_id", "project", "title", "live"} <= set(run_json("sessions")[0])
    assert [step["context"] for step in run_json("timeline", "--limit", 2)] == [300_000, 312_000]
    assert [hog["label"] for hog in run_json("top", "--by", "tool")] == ["Bash"]
    assert [(tool["name"], tool["uses"]) for tool in run_json("tools")] == [
        ("Bash", 1),
        ("Read", 1),
    ]
    assert run_json("evidence", "--agent", "a")[0]["preview"] == "Done."


@pytest.mark.parametrize(
    "arguments",
    [
        "status",
        "report",
        "evidence",
        "top",
        "timeline",
        "handoff",
        "sessions",
        "stats",
        "search bold",
        "compare latest latest",
        "cost --by session",
    ],
)
def test_transcript_text_stays_text_in_the_terminal(worked, arguments):
    done = run(*arguments.split(), PYTHONIOENCODING="cp1252", COLUMNS="200")
    assert (done.returncode, done.stderr) == (0, "")
    assert "\x1b" not in done.stdout and "\x07" not in done.stdout
    assert "[bold]<b>x" in done.stdout or "b> :smile:" in done.stdout


def test_no_color_is_honoured(worked):
    assert "\x1b[38;" in run("report", FORCE_COLOR="1", COLORTERM="truecolor", TERM="xterm").stdout
    assert (
        "\x1b[38;"
        not in run(
            "report", FORCE_COLOR="1", COLORTERM="truecolor", TERM="xterm", NO_COLOR="1"
        ).stdout
    )


def test_how_a_session_is_named(root):
    sessions = [
        Writer(root, name, clock=LONG_AGO - n) for n, name in enumerate(["abc1", "abd2", "live"])
    ]
    for session in sessions:
        session.reply(20_000)
    assert run_json("status")["session_id"] == "abc1"
    sessions[2].register()
    names = {"latest": "abc1", "abd": "abd2", "ABD2": "abd2", str(sessions[1].path): "abd2"}
    assert {name: run_json("status", name)["session_id"] for name in names} == names
    assert run_json("status")["session_id"] == "live"
    assert "fits 2 sessions" in run("status", "ab").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("status", "No Claude Code sessions"),
        ("status nothing", "nothing"),
        ("report missing.jsonl", "No such transcript"),
        ("status --root nowhere", "not a folder"),
        ("reprot", "brimful report"),
        ("cost --since 01/02/2026", "YYYY-MM-DD"),
        ("cost --since 2026-02-30", "Not a date"),
        ("cost --since today --until 7d", "wrong way round"),
        ("cost --project nothing", "No project"),
        ("cost --by colour", "invalid choice"),
        ("sessions --limit -1", "whole number"),
        ("forget", "Name one of"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(arguments, cause):
    done = run(*arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_with_nothing_to_read_the_lists_are_empty():
    assert (run_json("sessions"), run_json("cost")["usd"]) == ([], 0)


def test_every_command_has_help():
    overview = run("--help").stdout
    for name in COMMANDS:
        assert f"  {name} " in overview
        assert run(name, "--help").stdout.startswith(f"usage: brimful {name}")


def test_commands_import_no_qt(worked):
    code = "import sys; from brimful.cli.main import main; main(['report']); main(['stats']);"
    done = subprocess.run(
        [sys.executable, "-c", code + "sys.exit('PySide6' in sys.modules)"], capture_output=True
    )
    assert done.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
def test_with_no_display_it_says_so_and_prints_the_status(worked):
    headless = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}
    done = run(**headless)
    assert done.returncode == 0 and "no display" in done.stderr and "85%" in done.stdout
    told = run("demo", "--seconds", 0, **headless).stdout
    assert told.index("! 8") < told.index("! 9") < told.index("was auto-compacted")
    assert len(run_json("sessions")) == 1  # the demo leaves nothing behind
