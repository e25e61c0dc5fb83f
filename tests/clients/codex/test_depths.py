"""Every way of reading a rollout gives the same present, and no value in it breaks one."""

import json
import random

import pytest

from brimful.demo.codex_writer import CodexWriter, message
from brimful.services.session import export, inspection
from brimful.services.session.inspection import Depth
from brimful.services.workspace import Workspace
from tests.helpers import LONG_AGO, report_of, status_of, use

both_formats = pytest.mark.parametrize("version", ["0.145.0", "0.177.4"])
WRONG = [None, -1, 10**30, 0.5, True, "", "\0\ud800", [], [None], {}, {"type": []}, [{"text": 1}]]


def work(session, cycles):
    session.start_turn()
    schemas = [{"name": "exec", "description": "Runs a script. " * 40}]
    session.offer(schemas)
    session.item(message("user", "# AGENTS.md instructions for /work/shop\nUse tabs."))
    session.rate_limits = {"primary": {"used_percent": 5, "window_minutes": 300, "resets_at": 4e9}}
    for cycle in range(cycles):
        if cycle:
            session.compact(9_000, summary_tokens=300)
        session.prompt(f"Step {cycle}")
        use(session, 1_000, "update_plan", "ok", plan=[{"step": "Add VAT", "status": "pending"}])
        use(session, 1_100, "exec", "total = 0\n" * 200, text="tools.exec_command({cmd: 'cat a'})")
        session.reply(2_000, 500, thinking=400)
    return session


def in_context(report):
    """Estimated sizes are left out: the instructions' are scaled to the first request read."""
    items = [report.items[index] for index in report.held]
    return sorted((item.kind, item.name, item.preview) for item in items)


@both_formats
@pytest.mark.parametrize("forked", [False, True])
def test_the_last_cycles_alone_give_the_same_present(tmp_path, monkeypatch, version, forked):
    monkeypatch.setattr(inspection, "LONG", 0)
    session = CodexWriter(tmp_path / "codex", version=version, clock=LONG_AGO)
    if forked:
        session = work(session, 2).fork()
    whole = report_of(work(session, 4))
    with Workspace([session.root]) as workspace:
        for depth in Depth.RECENT, Depth.RECENT, Depth.RECENT_TURNS:  # the second from a checkpoint
            part = inspection.report(workspace, str(session.path), depth=depth)
            assert part.partial and part.status.context == whole.status.context
            assert (part.cost, part.handoff) == (whole.cost, whole.handoff)
            assert len(part.prompts) == len(whole.prompts)
            assert in_context(part) == in_context(whole)


def scramble(value, pick):
    if pick.random() < 0.02:
        return pick.choice(WRONG)
    if isinstance(value, dict):
        return {key: scramble(each, pick) for key, each in value.items()}
    return [scramble(each, pick) for each in value] if isinstance(value, list) else value


@both_formats
def test_wrong_values_anywhere_break_nothing(tmp_path, version):
    first = work(CodexWriter(tmp_path / "codex", version=version, clock=LONG_AGO), 2)
    session = work(first.fork(), 2)
    records = list(map(json.loads, session.path.read_bytes().splitlines()))
    for seed in range(15):
        pick = random.Random(seed)
        session.path.write_text("".join(json.dumps(scramble(r, pick)) + "\n" for r in records))
        report = report_of(session)
        assert status_of(session).context == report.status.context
        assert sum(each.tokens for each in report.composition) == (
            report.status.context.tokens or 0
        )
        with Workspace([session.root]) as workspace:
            assert b"Add VAT" not in b"".join(export.anonymized(workspace.place_at(session.path)))
