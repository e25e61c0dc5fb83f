"""A long session is outlined up to its last two cycles, and the outline is kept."""

import os
import time

import pytest
from msgspec.structs import replace

from brimful import paths
from brimful.analysis.context.outline import Outline
from brimful.demo.writer import Writer
from brimful.services.history import history, privacy
from brimful.services.session import gauge, inspection
from brimful.services.workspace import Workspace
from tests.helpers import report_of, use, write_json

CODE = "total = cart.price(item, 42)\n" * 100
GOAL = "The goal is a cart whose total is right, coupons included."


@pytest.fixture(autouse=True)
def every_session_is_long(monkeypatch):
    monkeypatch.setattr(inspection, "LONG", 0)


@pytest.fixture
def outlined(monkeypatch):
    """The compactions that have been outlined."""
    seen, compacted = [], Outline.compacted

    def spy(self, row, boundary):
        seen.append(row.id)
        compacted(self, row, boundary)

    monkeypatch.setattr(Outline, "compacted", spy)
    return seen


def cycle(session):
    use(session, 20_100, "Edit", "ok", file_path="a")
    use(session, 20_200, "Read", CODE, file_path="a")
    session.compact(22_000)


@pytest.fixture
def long(session, tmp_path):
    session.title("Cart")
    session.prompt(GOAL)
    use(session, 20_000, "TodoWrite", "ok", todos=[{"content": "Fix tax", "status": "pending"}])
    row = Writer(tmp_path / "other").reply(70_000, content="From inside")
    session.row("progress", data={"type": "agent_progress", "agentId": "old", "message": row})
    for _ in range(3):
        cycle(session)
    use(session, 20_100, "Read", CODE, file_path="b")
    return session


def recent(workspace, session="latest", budget=None):
    opened = inspection.inspect(workspace, workspace.locate(session), depth=inspection.Depth.RECENT)
    while not opened.advance(budget):
        pass
    return opened.report()


def present(report):
    agents = [(a.id, a.status, a.cost, a.last_words) for a in report.subagents]
    return report.status, report.composition, report.cost, report.handoff, agents


def stored():
    return b"".join(path.read_bytes() for path in paths.cache_file("x").parent.glob("evidence*"))


@pytest.mark.parametrize("budget", [None, 1_000])
def test_it_gives_the_same_present_as_a_whole_reading(long, workspace, budget):
    found, whole = recent(workspace, budget=budget), report_of(long)
    assert found.partial and len(found.items) < len(whole.items)
    assert present(found) == present(whole) and "Fix tax" in [e.text for e in found.handoff]
    assert found.extensions == whole.extensions
    assert [c.paste for c in found.clues] == [c.paste for c in whole.clues]
    assert [s.lost for s in found.steps] == [s.lost for s in whole.steps]


def test_only_a_cycle_that_has_ended_since_is_outlined(long, workspace, outlined):
    first = recent(workspace)
    outlined.clear()
    assert recent(workspace) == first and not outlined
    cycle(long)
    found = recent(workspace)
    assert len(outlined) == 1
    assert present(found) == present(report_of(long))
    paths.cache_file("evidence.db").unlink()
    assert recent(workspace) == found


def test_a_rewritten_transcript_is_outlined_anew(long, workspace):
    recent(workspace)
    long.path.write_bytes(
        long.path.read_bytes().replace(b'"output_tokens":50', b'"output_tokens":7')
    )
    assert present(recent(workspace)) == present(report_of(long))


def test_an_edit_of_the_same_length_is_noticed(long, workspace):
    recent(workspace)
    data = long.path.read_bytes()
    long.path.write_bytes(data.replace(b'"output_tokens":100', b'"output_tokens":900'))
    os.utime(long.path, (time.time() + 5,) * 2)
    assert present(recent(workspace)) == present(report_of(long))


def test_a_rewind_to_what_was_outlined_brings_its_items_back(session, workspace):
    session.prompt(GOAL)
    use(session, 20_000, "Read", CODE, file_path="early")
    early = session.reply(22_000)
    for _ in range(3):
        cycle(session)
    session.tip = early["uuid"]
    session.prompt("Try another way.")
    session.reply(22_200)
    found = recent(workspace)
    assert found == replace(report_of(session), turns=())  # this depth has none
    assert "early" in [item.name for item in found.in_context()]


def test_a_finished_subagent_follows_a_change_of_settings(session, workspace, monkeypatch):
    monkeypatch.setattr(gauge, "_FRESH", -1)
    session.reply(20_000)
    agent = Writer(session.root, session.session_id, agent="a")
    agent.reply(90_000)
    write_json(agent.path.with_suffix(".meta.json"), {"finished": True})
    opened = inspection.inspect(workspace, workspace.locate("latest"))
    opened.advance()
    assert opened.report().subagents[0].status.limit.tokens == 367_000
    write_json(session.root / "settings.json", {"autoCompactWindow": 150_000})
    assert opened.report().subagents[0].status.limit.tokens == 117_000


def test_a_damaged_cache_changes_nothing(long, workspace):
    first = recent(workspace)
    paths.cache_file("evidence.db").write_bytes(b"not a database" * 100)
    assert recent(workspace) == first


def test_an_outline_holds_no_text_but_the_title_and_goes_with_its_transcript(long, workspace):
    recent(workspace)
    assert long.session_id.encode() in stored()
    assert not [text for text in (b"coupons", b"Fix tax", b"From inside") if text in stored()]
    long.path.unlink()
    list(history.refresh(workspace))
    assert long.session_id.encode() not in stored()


def test_nothing_is_kept_of_a_forgotten_session_or_one_outside_the_roots(long, workspace, tmp_path):
    recent(workspace)
    privacy.forget(workspace, [long.session_id])
    assert recent(workspace).partial
    with Workspace([tmp_path / "elsewhere"]) as other:
        assert recent(other, str(long.path)).partial
    assert long.session_id.encode() not in stored()


def test_a_timeline_knows_how_far_back_its_items_reach(long, workspace):
    found, whole = recent(workspace), report_of(long)
    assert [found.explains_last(count) for count in (2, 4)] == [True, False]
    assert [s.tokens for s in found.steps[-2:]] == [s.tokens for s in whole.steps[-2:]]
    assert whole.explains_last(1_000)


def test_real_sessions_have_the_same_present(public):
    checked = 0
    with Workspace([public]) as workspace:
        list(history.refresh(workspace))  # a project's name depends on which others are known
        for place in workspace.places():
            if (found := recent(workspace, place.source.path)).partial:
                assert recent(workspace, place.source.path) == found
                assert present(found) == present(inspection.report(workspace, place.source.path))
                checked += 1
    assert checked
