"""Everything that packaging can break, tried on an installed Brimful. `dev.py smoke` runs it."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import psutil
import pytest

from brimful import __version__, paths
from brimful.cli.main import COMMANDS
from brimful.clients.packed import zstd
from brimful.demo.writer import Writer
from tests.end_to_end.test_needs import PANEL
from tests.helpers import LONG_AGO, use, wait_until
from tests.packaging import installed
from tests.packaging.installed import LIMIT, SUFFIX, brimful, live_session, needs_desktop, running

frozen = pytest.mark.skipif(
    not (installed.ON_DISK / "_internal").exists(), reason="is about the Linux or Windows bundle"
)


def test_it_is_this_version():
    assert brimful("--version").strip() == f"Brimful {__version__}"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_loads(name):
    assert f"brimful {name}" in brimful(name, "--help")


def test_commands_read_a_session(root):
    session = live_session(root, 0.2)
    use(session, LIMIT // 2, "Read", "The marmalade is in the larder.", file_path="/shop/a.py")
    status = json.loads(brimful("status", "--json"))
    assert (status["last_request_tokens"], status["limit"]["tokens"]) == (LIMIT // 2, LIMIT)
    assert json.loads(brimful("cost", "--json"))["usd"] > 0
    assert "50%" in brimful("report")
    assert "larder" in brimful("search", "marmalade")
    assert __version__ in installed.shell(*installed.command("doctor"), check=False)


def test_a_compressed_codex_session_is_read_and_priced(codex):
    codex.prompt("Where is the marmalade?")
    codex.reply(122_400)
    packed = zstd.compress(codex.path.read_bytes())
    codex.path.rename(codex.path.with_suffix(".jsonl.zst")).write_bytes(packed)
    status = json.loads(brimful("status", codex.session_id, "--json"))
    assert (status["last_request_tokens"], status["limit"]["tokens"]) == (122_400, 244_800)
    assert json.loads(brimful("cost", "--json"))["usd"] > 0
    assert "Where is" in brimful("search", "marmalade")


def test_another_makers_model_is_priced(root):
    Writer(root, model="glm-5", clock=LONG_AGO).reply(50_000)
    assert json.loads(brimful("cost", "--json"))["usd"] > 0


def test_text_in_any_script_goes_in_and_comes_out(root):
    session = live_session(root, 0.2)
    session.prompt(text := "Größe 変更 ✓")
    session.reply(LIMIT // 4)
    assert text in brimful("turns")
    brimful("pin", text)
    assert text in brimful("pin", "--list")


def test_focus_says_how_to_resume_a_session_that_has_ended(session):
    session.reply(50_000)
    focus = installed.command("focus", session.session_id, "--json")
    assert session.session_id in json.loads(installed.shell(*focus, check=False))["resume"]


def test_status_line_and_hook(root):
    session = live_session(root, 0.9)
    event = {"session_id": session.session_id, "transcript_path": str(session.path)}
    assert "90%" in brimful("statusline", input=json.dumps(event))
    assert "90%" in brimful("hook", input=json.dumps(event | {"hook_event_name": "Stop"}))


def test_install_names_this_program_and_uninstall_undoes_it(root):
    root.mkdir()
    (settings := root / "settings.json").write_text(before := '{"model": "opus"}\n')
    brimful("install", "--yes")
    assert installed.FOLDER.name in json.loads(settings.read_text())["statusLine"]["command"]
    brimful("uninstall", "--yes")
    assert settings.read_text() == before


def test_mcp_server_answers_over_standard_streams(root):
    session = {"session": live_session(root, 0.5).session_id}
    with running("mcp") as server:

        def send(method, **fields):
            message = {"jsonrpc": "2.0", "method": method, **fields}
            server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()

        def ask(method, **params):
            send(method, id=method, params=params)
            return json.loads(server.stdout.readline() or pytest.fail(str(server.stderr.read())))

        client = {"name": "smoke", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send("notifications/initialized")
        tools = [tool["name"] for tool in ask("tools/list")["result"]["tools"]]
        status = next(name for name in tools if "status" in name)
        assert str(LIMIT) in json.dumps(ask("tools/call", name=status, arguments=session))
        server.stdin.close()
        assert server.wait(20) == 0


@pytest.mark.skipif(os.cpu_count() == 1, reason="one core indexes in one process")
def test_a_large_history_is_indexed_by_worker_processes(root):
    for _ in range(8):
        session = Writer(root, clock=LONG_AGO)
        for step in range(250):
            use(session, 20_000 + step, "Bash", "word " * 10_000, command="make")
    with running("cost", "--json") as indexer:
        workers, parent = set(), psutil.Process(indexer.pid)
        while indexer.poll() is None and len(workers) < 2 and not installed.WINE:
            workers.update(parent.children())  # Wine's processes are no one's children
        output, errors = indexer.communicate(timeout=120)
    assert json.loads(output)["requests"] == 2_000
    assert not errors
    assert installed.WINE or len(workers) >= 2


def test_the_demo_keeps_running():
    """The one test of the desktop app that needs no way to look at the screen."""
    with running("demo", "--seconds", "2") as demo:
        time.sleep(4)
        assert demo.poll() is None, demo.stderr.read()
        if "TRAY_X" in os.environ:
            wait_until(lambda: installed.desktop().windows("demo.*Brimful"))


@needs_desktop
@pytest.mark.parametrize("program", ["brimful", "brimful-tray"])
def test_pie_warning_and_window(root, program):
    session, desktop = live_session(root, 0.3), installed.desktop()
    paths.write_atomically(paths.state_file("welcomed"), b"")
    session.title(title := f"Smoke {time.time_ns()}")
    with running(program=program) as tray:
        installed.wait_for_pie("ok", 0.3)
        session.reply(round(0.88 * LIMIT))
        installed.wait_for_pie("warning", 0.88)
        desktop.click("TRAY")
        wait_until(lambda: desktop.windows(PANEL), 40)
        installed.screenshot("panel")
        brimful()  # a second start opens the window of the first
        wait_until(lambda: desktop.windows(title), 40)
        time.sleep(1)  # for the plot to be drawn, which may fail in its own way
        installed.screenshot("window")
        if not SUFFIX:
            wait_until(
                lambda: any(
                    t.startswith("88% full") and title in t for t, _ in desktop.notifications()
                )
            )
            tray.terminate()
            assert tray.wait(20) == 0
            assert b"Traceback" not in tray.stderr.read()
    assert not installed.logged_errors()


@frozen
def test_every_module_loads_with_its_libraries():
    carried = json.loads(brimful("--upkeep", "check"))
    source = Path(paths.__file__).parents[1]
    files = (file.relative_to(source).with_suffix("") for file in source.glob("brimful/**/*.py"))
    modules = {".".join(file.parts).removesuffix(".__init__") for file in files}
    assert modules == {"brimful", *carried["modules"]}
    assert {"gif", "jpeg", "png", "svg", "webp"} <= set(carried["images"])
    if shutil.which("micromamba"):  # without it, the Python that built the bundle is in it
        wanted = (source.parent / "build/shipped-python.txt").read_text().splitlines()
        assert f"python={carried['python'].rpartition('.')[0]}" in wanted
        # Before this version, two writers could damage a database that has a write-ahead log.
        assert tuple(map(int, carried["sqlite"].split("."))) >= (3, 51, 3)


@frozen
def test_the_bundle_carries_every_resource():
    source = paths.resource("")
    carried = installed.ON_DISK / "_internal/brimful/resources"
    assert sorted(os.listdir(carried)) == sorted(os.listdir(source))  # noqa: PTH208


@frozen
def test_the_bundle_carries_its_licences():
    text = (installed.ON_DISK / "THIRD-PARTY-LICENCES.txt").read_text("utf-8")
    for name in "Python 3.", "numpy", "pyqtgraph", "mcp", "GNU LESSER GENERAL PUBLIC LICENSE":
        assert name in text


@frozen
@pytest.mark.skipif(sys.platform != "linux" or installed.WINE, reason="reads Linux's /proc")
def test_commands_do_not_load_qt():
    with running("statusline") as waiting:  # it waits for its input
        process = psutil.Process(waiting.pid)
        wait_until(lambda: any("libpython" in region.path for region in process.memory_maps()))
        time.sleep(0.3)
        assert not [region.path for region in process.memory_maps() if "Qt6" in region.path]
