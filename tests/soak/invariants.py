"""What must hold for any transcript, however damaged. None of it may raise."""

import contextlib
import io
import json
import math
import os
import shutil
import tempfile
import uuid
from pathlib import Path

from brimful.analysis.context.evidence import Evidence
from brimful.analysis.context.outline import Notes, Outline
from brimful.analysis.context.tally import Tally
from brimful.analysis.meter.metered import MeteredThread
from brimful.analysis.meter.thread import Thread
from brimful.analysis.savings.loadout import Loadout, LoadoutSink
from brimful.cli import main
from brimful.fold import Fold
from brimful.model.events import NeedsPast
from brimful.model.source import Source


class InMemory:
    """A transcript that is on no disk, and yet is read as any other. It needs Linux."""

    def __init__(self, client):
        self._file, name = tempfile.mkstemp(dir="/dev/shm")  # some Pythons lack memfd_create
        Path(name).unlink()
        path = f"/proc/self/fd/{self._file}"
        self._source = Source(path, "session", "", stamp="", size=0, modified=0, client=client)

    def hold(self, data):
        os.pwrite(self._file, data, 0)
        os.ftruncate(self._file, len(data))

    def read(self, sink):
        fold = Fold(self._source, sink)
        assert fold.advance()
        return fold

    def resumed(self, fold, state):
        again = Fold(self._source, type(state))
        assert again.resume(fold.checkpoint(state), type(state), lambda sink: sink)
        return again


def history(file, data):
    fold = file.read(Thread)
    assert (fold.sink.context().tokens or 0) >= 0
    assert all(min(request.buckets) >= 0 for request in fold.billed().requests.values())


def meter(file, data):
    """A reading that stops at any byte and resumes from a checkpoint ends as a whole one does."""
    whole = file.read(MeteredThread)
    file.hold(data[: sum(data[-99:]) * 7919 % (len(data) or 1)])
    first = file.read(MeteredThread)
    first.sink.drop_text()
    rest = file.resumed(first, first.sink)
    assert rest.sink.context() == first.sink.context()
    file.hold(data)
    rest.advance()
    if data[first.cursor.offset - 1 : first.cursor.offset] == b"\n":
        assert (rest.sink.count, rest.sink.peak) == (whole.sink.count, whole.sink.peak)
        assert len(rest.sink.compactions) == len(whole.sink.compactions)


def evidence(file, data):
    """The composition sums to the context, now and at each request."""
    found = file.read(Evidence).sink
    found.size_output()
    if (context := found.thread.context().tokens) is not None:
        tokens = found.fitted(context)
        assert sum(tokens) == context and min(tokens) >= 0
    for point, request in zip(found.points, found.thread.requests, strict=True):
        assert sum(point.tokens) == request.context
    assert all(item.tokens >= 0 for item in found.items)


def tally(file, data):
    with contextlib.suppress(NeedsPast):
        found = file.read(Tally).sink
        if context := found.thread.context().tokens:
            assert sum(found.shares(context).values()) in (0, context)


def outline(file, data):
    """Its notes, which hold a trail, come back from a checkpoint as they were."""
    fold = file.read(lambda: Outline(Thread()))
    notes: Notes = fold.sink.notes
    assert file.resumed(fold, notes).sink == notes


def loadout(file, data):
    found = Loadout()
    file.read(lambda: LoadoutSink(found))
    assert all(name for _, name in found.used)


SINKS = (history, meter, evidence, tally, outline, loadout)


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def _run(*arguments):
    """A command in this process, without the handler that would turn a crash into a message."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        main._run(list(arguments))
    text = printed.getvalue()
    text.encode()
    if "--json" in arguments:
        return json.loads(text, parse_constant=_refuse)
    assert not {"\0", "\x1b"} & set(text), arguments
    return text


def commands(folder, client, data):
    """Two sessions hold `data`, as after a fork, so that their requests meet in the ledger."""
    for name in "home", "claude", "codex":
        shutil.rmtree(folder / name, ignore_errors=True)
    for number in 1, 2:
        id = uuid.UUID(int=number)
        path = folder / "claude" / "projects" / "-work-shop" / f"{id}.jsonl"
        if client == "codex":
            path = folder / f"codex/sessions/2026/12/01/rollout-2026-12-01T00-00-00-{id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    total = _run("cost", "--json")
    report = _run("report", str(path), "--json")
    assert report["cost"]["requests"] <= total["requests"]
    if turns := _run("turns", str(path), "--json"):
        usd = sum(turn["usd"] or 0 for turn in turns)
        assert math.isclose(usd, report["cost"]["usd"] or 0, rel_tol=1e-6, abs_tol=1e-3)
    for command in "status", "report", "handoff":
        _run(command, str(path))
    for command in "sessions", "stats":
        _run(command)
    _run("savings", "--since", "2000-01-01", "--json")
