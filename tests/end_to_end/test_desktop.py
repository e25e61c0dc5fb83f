"""The main job, on a real desktop: the pie moves, the warning comes first, a click opens."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from brimful.demo.writer import Writer
from brimful.palette import LEVEL
from tests import secrets
from tests.end_to_end.desktop import MISSING, MODES, desktop
from tests.helpers import BRIMFUL, payload, use, wait_until

pytestmark = pytest.mark.skipif(bool(MISSING), reason=f"needs a Linux desktop: no {MISSING[:3]}")
WINDOW = "Cart work.*Brimful$"


@pytest.fixture
def live(root):
    session = Writer(root)
    session.title("Cart work")
    session.reply(90_000)
    session.register()
    return session


@pytest.mark.parametrize("mode", MODES)
def test_a_session_fills_up_and_is_compacted(live, mode):
    with desktop(mode) as screen, screen.running():

        def pie(level):
            return wait_until(
                lambda: screen.pixels(LEVEL[level]) > 40 and screen.pixels(LEVEL[level])
            )

        if mode == "no-tray":
            wait_until(lambda: screen.windows(WINDOW))
            screen.close_window(WINDOW)
            wait_until(screen.displayed)  # that it keeps watching
            screen.notifications()
        else:
            quarter = pie("ok")
            live.reply(170_000)
            wait_until(lambda: screen.pixels(LEVEL["ok"]) > quarter + 20)
            assert not screen.windows(WINDOW) and not screen.displayed()

        use(live, 315_000, "Read", "total = price\n" * 999, file_path="/work/<b>&lock.json")
        wait_until(screen.displayed)
        if mode != "no-tray":
            pie("warning")
        screen.click("NOTIFICATION")
        wait_until(lambda: screen.windows(WINDOW))
        screen.close_window(WINDOW)

        live.reply(350_000)
        wait_until(lambda: len(screen.notifications()) >= (3 if mode == "no-tray" else 2))
        live.compact(367_000)
        live.reply(60_000)
        told = wait_until(
            lambda: (all := screen.notifications()) and "compacted" in all[-1][0] and all
        )
        told = [each for each in told if "Cart work" in each[0]]
        titles = [
            "87% full: shop · Cart work",
            "95% full: shop · Cart work",
            "shop · Cart work was auto-compacted",
        ]
        # The warning can come between the call and its result.
        assert [title.replace("85%", "87%") for title, _ in told] == titles
        assert "&lt;b&gt;&amp;lock.json" in told[-1][1]

        if mode == "no-tray":
            screen.run(*BRIMFUL)  # a second launch
        else:
            pie("ok")
            screen.click("TRAY", times=2)
        wait_until(lambda: screen.windows(WINDOW))


def test_the_first_run_greets_and_the_menu_quits(live):
    with desktop() as screen, screen.running(welcomed=False) as app:
        wait_until(lambda: screen.windows("^Welcome"))
        wait_until(lambda: screen.pixels(LEVEL["ok"]))
        screen.click("TRAY", button=3)
        time.sleep(1)
        screen.run("xdotool", "key", "Up", "Return")
        assert app.wait(20) == 0


def test_the_demo_warns_and_compacts():
    with desktop() as screen, screen.running([*BRIMFUL, "demo", "--seconds", "4"]):
        wait_until(lambda: screen.windows(r"\(demo\).*Brimful$"))
        wait_until(
            lambda: any("auto-compacted" in title for title, _ in screen.notifications()), 60
        )
        # The plan's warning waits until it can name the sessions that use the plan.
        wait_until(lambda: any("5-hour plan" in title for title, _ in screen.notifications()))
        titles = "\n".join(title for title, _ in screen.notifications())
        assert re.search(r"Demo · \d+% full: shop", titles) and "5-hour plan" in titles
        assert re.search("Finished: docs|sessions need you", titles)


def test_a_restarted_panel_and_daemon_are_found_again(live):
    with desktop() as screen, screen.running():
        wait_until(lambda: screen.pixels(LEVEL["ok"]))
        live.reply(315_000)
        wait_until(screen.displayed)
        started, ours = [], psutil.Process().children(recursive=True)
        try:
            for process in [
                p for p in ours if p.is_running() and p.name() in ("dunst", "xfce4-panel")
            ]:
                command = process.cmdline()
                os.killpg(process.pid, signal.SIGKILL)
                time.sleep(0.5)
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                started.append(
                    subprocess.Popen(
                        command, env=screen.environment, start_new_session=True, **quiet
                    )
                )
            assert len(started) == 2
            wait_until(lambda: screen.pixels(LEVEL["warning"]))
            live.reply(350_000)
            wait_until(screen.displayed)
            screen.click("NOTIFICATION")
            wait_until(lambda: screen.windows(WINDOW))
        finally:
            for process in started:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()


@contextmanager
def started(command, environment):
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


BUS_THAT_STARTS_NOTHING = """<busconfig><type>session</type><listen>unix:path={}</listen>
<policy context="default"><allow own="*"/><allow send_type="*"/><allow receive_type="*"/></policy>
</busconfig>"""


@pytest.mark.parametrize("mode", ["sni", "no-tray"])
def test_a_warning_waits_for_the_daemon(live, mode):
    with desktop(mode) as screen, tempfile.TemporaryDirectory() as folder:
        config, address = Path(folder, "bus.conf"), Path(folder, "bus")
        config.write_text(BUS_THAT_STARTS_NOTHING.format(address))
        environment = screen.environment
        environment["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={address}"
        live.reply(315_000)
        with started(["dbus-daemon", "--nofork", f"--config-file={config}"], environment):
            wait_until(address.exists)
            with screen.running([*BRIMFUL, "--window"]):
                wait_until(lambda: screen.windows(WINDOW))
            with screen.running([*BRIMFUL, "--window"]):
                wait_until(lambda: screen.windows(WINDOW))
                live.reply(320_000)
                with started(["dunst"], environment):
                    count = "dunstctl", "count", "displayed"
                    wait_until(lambda: screen.run(*count, check=False).strip() == b"1")
                    assert screen.notifications()[0][0].startswith("87% full")


def test_a_second_launch_gets_its_root_watched(live, tmp_path):
    other = Writer(tmp_path / "work account")
    other.title("Tax work")
    other.reply(90_000)
    with desktop() as screen, screen.running():
        wait_until(lambda: screen.pixels(LEVEL["ok"]))
        screen.run(*BRIMFUL, "--background", "--root", other.root)
        other.reply(350_000)
        live.reply(350_000)
        wait_until(lambda: len(screen.notifications()) >= 2)
        titles = {title.rpartition(" · ")[2] for title, _ in screen.notifications()}
        assert titles == {"Cart work", "Tax work"}


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_full_run_stays_off_the_network_and_out_of_the_root(live, root, tmp_path):
    (root / ".credentials.json").write_text("{}")
    (root / "sessions" / f"{os.getpid()}.abc.key").write_text("key")
    live.title("Cart work " + secrets.ALL)
    use(live, 91_000, "Bash", secrets.ALL * 40, command=secrets.ALL)
    commands = "status; report; evidence; cost; stats; search total; doctor; export --anonymize"
    brimful, said = " ".join(BRIMFUL), json.dumps(payload(live))
    script = "".join(f"{brimful} {each} >/dev/null 2>&1;" for each in commands.split("; "))
    script += "".join(
        f"echo '{said}' | {brimful} {each} >/dev/null;" for each in ("statusline", "hook")
    )
    trace = tmp_path / "trace"
    strace = ["strace", "-D", "-f", "--seccomp-bpf", "-o", trace, "-e", "trace=%file,socket"]
    with (
        desktop() as screen,
        screen.running([*strace, "sh", "-c", f"{script} exec {brimful} --window"]),
    ):
        wait_until(lambda: screen.windows(WINDOW), 120)
        live.reply(350_000)
        live.compact(367_000)
        wait_until(lambda: any("compacted" in title for title, _ in screen.notifications()))
        told = str(screen.notifications())
    assert not any(each in told for each in secrets.TRACES)
    calls = trace.read_text(errors="replace").splitlines()
    forbidden = r'AF_INET| open\w*\(.*(\.credentials|\.key")'
    assert [call for call in calls if re.search(forbidden, call)] == []
    under_root = [call for call in calls if f'"{root}' in call]
    assert any(live.path.name in call for call in under_root)
    reads = (
        r"\d+ +(openat\(.*O_RDONLY(?!.*O_CREAT)|\w*stat\w*\(|readlink|inotify_add_watch|f?access)"
    )
    assert [call for call in under_root if not re.match(reads, call)] == []
    for path in (tmp_path / "brimful").rglob("*"):
        assert path.stat().st_mode & 0o077 == 0, path
