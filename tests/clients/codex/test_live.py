"""Which of Codex's sessions are running, and what they are doing."""

import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from brimful.demo.codex_writer import CodexWriter
from brimful.services.monitor.discovery import Discovery
from tests.helpers import run, run_json, status_of, use
from tests.monitoring import running

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's table of locks")
HOLD = """import fcntl, sys
fcntl.flock(lock := open(sys.argv[1], "w"), fcntl.LOCK_EX | fcntl.LOCK_NB)
print(flush=True)
sys.stdin.read()"""


@contextmanager
def owned(session, *flags):
    """A process that holds the session's lock, as Codex does."""
    lock = session.root / "thread-writer-locks" / f"{session.thread}.lock"
    lock.parent.mkdir(exist_ok=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, lock, *flags], **pipes) as process:
        assert process.stdout.readline()
        yield


@pytest.fixture
def live(tmp_path):
    session = CodexWriter(tmp_path / "codex")
    session.prompt("Fix the cart")
    use(session, 20_000, "exec_command", "ok", cmd="ls")
    return session


@linux
def test_a_session_is_live_only_while_its_lock_is_held(live):
    with owned(live), live.path.open("ab"):
        assert status_of(live).live
    with live.path.open("ab"):  # a shared server can keep a finished rollout open
        assert not status_of(live).live


def test_with_no_locks_a_session_that_was_just_written_to_is_live(live, codex):
    codex.reply(20_000)
    assert (status_of(live).live, status_of(live).live_basis) == (True, "inferred")
    assert not status_of(codex).live


@linux
@pytest.mark.parametrize(
    ("flags", "limit"),
    [(["-c", "model_auto_compact_token_limit=50000"], 50_000), (["--profile=lean"], 70_000)],
)
def test_the_owner_s_flags_set_the_limit(live, flags, limit):
    (live.root / "config.toml").write_text("model_auto_compact_token_limit = 90000")
    (live.root / "lean.config.toml").write_text("model_auto_compact_token_limit = 70000")
    with owned(live, *flags):
        assert status_of(live).limit.tokens == limit


@linux
def test_its_state_follows_its_turns(live):
    def state():
        return run_json("sessions", "--live")[0]["state"]

    with owned(live):
        assert state() == "working"
        live.reply(21_000)
        assert state() == "done"
        live.prompt("More")
        live.end_turn(error={"codex_error_info": "usage_limit_exceeded"})
        assert state() == "failed"
        assert run_json("sessions", "--live")[0]["resume"].endswith(f"codex resume {live.thread}")


def test_it_is_warned_of_with_no_file_events(live, monkeypatch):
    monkeypatch.setattr(Discovery, "_heard", lambda self, changed: None)
    with running() as tray:
        tray.sees(live, 20_000)
        tray.grow(live, 100_000, 215_000)
        tray.until(lambda _: "warning" in " ".join(tray.keys))


def test_a_plan_s_window_is_named_by_its_length(live):
    week = {"used_percent": 40.0, "window_minutes": 10_080, "resets_at": time.time() + 9_000}
    live.rate_limits = {"limit_id": "codex", "primary": week, "secondary": None}
    live.reply(21_000)
    live.rate_limits = {"limit_id": "codex", "primary": None, "secondary": None}
    live.reply(22_000)
    with running() as tray:
        tray.until(lambda glance: glance.plans)
        (plan,) = tray.glance.plans
    assert (plan.outlook.name, plan.outlook.window.used) == ("weekly plan", 0.4)


def test_nothing_in_its_folder_is_written_and_its_credentials_are_not_opened(live):
    (live.root / "auth.json").write_text("{}")
    spy = (
        "import runpy, sys; sys.addaudithook(lambda event, given: event == 'open'"
        " and 'auth.json' in str(given[0]) and sys.exit('opened'));"
        "runpy.run_module('brimful', run_name='__main__')"
    )

    def files():
        return {path: path.stat().st_mtime_ns for path in live.root.rglob("*")}

    before = files()
    for command in "report", "cost", "handoff":
        done = subprocess.run([sys.executable, "-c", spy, command], capture_output=True)
        assert done.returncode == 0, done.stderr
    assert run("forget", live.session_id, "--yes").returncode == 0
    assert files() == before and run_json("cost")["requests"] == 0


def test_someone_with_only_claude_code_does_not_import_it(session):
    session.reply(20_000)
    done = run("status", PYTHONVERBOSE="1")
    loaded = {
        line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")
    }
    assert "brimful.clients.claude.client" in loaded
    assert {name for name in loaded if ".codex." in name} == {"brimful.clients.codex.homes"}
