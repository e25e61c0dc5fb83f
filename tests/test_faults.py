"""What Brimful promises when the machine misbehaves, through real processes."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, StdioServerParameters

from brimful import paths
from brimful.demo.writer import Writer
from brimful.services.monitor.glance import Glance
from brimful.services.monitor.loop import Monitor
from tests.helpers import BRIMFUL, LONG_AGO, payload, run, run_json, use
from tests.soak import kills

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")


def limited(limit, size, *arguments):
    """Run a command under a resource limit, which binds root as well."""
    code = f"import resource as r; r.setrlimit(r.{limit}, ({size}, {size})); import runpy;"
    code += "runpy.run_module('brimful', run_name='__main__')"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


@linux
def test_a_400_mb_line_is_skipped_under_a_350_mb_cap(session):
    session.reply(20_000)
    with session.path.open("r+b") as stream:
        stream.seek(400_000_000)  # a hole, which reads as NULs
        stream.write(b"\n")
    session.reply(30_000)
    for command in "status", "report":
        found = json.loads(limited("RLIMIT_AS", 350_000_000, command, "--json").stdout)
        assert (found["last_request_tokens"], found["skipped_lines"]) == (30_000, 1)
    assert limited("RLIMIT_AS", 350_000_000, "search", "done", "--json").stdout.count("Done") == 2


@linux
def test_a_disk_that_takes_no_writes(session):
    session.reply(20_000)
    run_json("cost")
    session.reply(30_000)
    for command in "status", "report":
        assert json.loads(limited("RLIMIT_FSIZE", 0, command, "--json").stdout)["requests"] == 2
    refused = limited("RLIMIT_FSIZE", 0, "cost")
    assert (refused.returncode, refused.stderr.count("\n")) == (
        1,
        1,
    ) and "ledger.db" in refused.stderr
    assert run_json("cost")["requests"] == 2 and not list(paths.data_file("").glob("*damaged*"))


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("setpriv"), reason="needs setpriv")
def test_an_unreadable_transcript_and_a_read_only_ledger(session, root):
    # Root reads and writes anything until it gives up that right.
    plain = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)

    def brimful(*arguments):
        return subprocess.run([*plain, *BRIMFUL, *arguments], capture_output=True, text=True)

    session.reply(20_000)
    (locked := Writer(root, clock=LONG_AGO)).reply(30_000)
    locked.path.chmod(0)
    assert "1 unreadable file" in brimful("cost").stdout
    assert "Permission denied" in brimful("status", locked.session_id).stderr
    locked.path.chmod(0o600)
    assert json.loads(brimful("cost", "--json").stdout)["requests"] == 2

    paths.data_file("ledger.db").chmod(0o400)
    session.reply(40_000)
    assert "40.1k" in brimful("status", session.session_id).stdout
    assert "readonly" in brimful("cost").stderr


def test_kills_leave_the_totals_as_they_were(any_session):
    for _ in range(40):
        session = type(any_session)(any_session.root, clock=LONG_AGO)
        for number in range(60):
            session.reply(20_000 + number)
    assert kills.check(dict(os.environ), kills=6) >= 2


def test_every_interface_at_once_on_a_new_ledger(root):
    session, problems, stop = Writer(root), [], threading.Event()
    session.reply(20_000)
    monitor = Monitor((), lambda news: isinstance(news, Glance) and problems.append(news.problem))

    def write():
        while not stop.wait(0.02):
            use(session, 30_000, "Read", "total = price\n" * 50, file_path="cart.py")

    async def ask():
        command = StdioServerParameters(
            command=BRIMFUL[0], args=[*BRIMFUL[1:], "mcp"], env=dict(os.environ)
        )
        async with Client(command) as client:
            return [
                await client.call_tool(name, {}) for name in ("list_sessions", "estimate_cost") * 2
            ]

    commands = ["statusline"] * 8 + ["cost", "sessions", "status", "report", "stats", "hook"]
    with ThreadPoolExecutor(len(commands) + 3) as pool:
        background = pool.submit(monitor.run), pool.submit(write)
        try:
            answers = pool.submit(asyncio.run, ask())
            done = list(
                pool.map(lambda name: run(name, input=json.dumps(payload(session))), commands * 2)
            )
            assert not any(answer.is_error for answer in answers.result())
        finally:
            stop.set()
            monitor.stop()
    assert [each.result() for each in background] == [None, None]
    assert {(each.returncode, each.stderr) for each in done} == {(0, "")} and not any(problems)
    assert run_json("cost")["requests"] == run_json("status")["requests"]
