"""The status line's composition, resumed after every line, against the whole evidence fold."""

import pytest

from brimful.analysis.context.tally import Tally
from brimful.demo.writer import Writer
from brimful.services.embedded import statusline
from brimful.store import feed
from tests.helpers import LONG_AGO, report_of, use

CODE = "total = cart.price(item, 3)\n" * 200


def tallied(workspace, path, context):
    return statusline.composition(workspace.place_at(path), context)


def expected(report):
    return {share.category: share.tokens for share in report.composition}


def replay(workspace, session):
    """Grow a copy line by line, and compare at each."""
    copy = Writer(session.root, cwd="/work/copy")
    for line in session.path.read_bytes().splitlines(keepends=True):
        with copy.path.open("ab") as stream:
            stream.write(line)
        report = report_of(copy)
        if context := report.status.context.tokens:
            # Past two cycles the estimator is calibrated on less than the whole fold's.
            slack = context / 100 if len(report.compactions) > 1 else 0
            found = tallied(workspace, copy.path, context)
            assert found == pytest.approx(expected(report), abs=slack)
    return expected(report)


def work(session, context, turns=3):
    for turn in range(turns):
        session.prompt(f"Look at part {turn} of the cart")
        use(session, context + 4_000 * turn, "Read", CODE, file_path=f"/work/shop/{turn}.py")
        blocks = [{"type": "thinking", "thinking": ""}, {"type": "text", "text": "Seen."}]
        session.reply(context + 4_000 * turn + 3_000, 900, blocks)


def test_growth_and_a_change_of_tools(workspace, session):
    session.shape("Be brief. " * 300, {"Read": "Reads a file. " * 100})
    work(session, 3_000)
    session.shape("Be brief. " * 300, {"mcp__stock__find": "Finds stock. " * 200})
    work(session, 16_000)
    assert {"system_prompt", "mcp_tools", "thinking"} <= replay(workspace, session).keys()


def test_compactions_with_kept_rows(workspace, session):
    for _ in range(3):
        work(session, 20_000, turns=2)
        kept = session.reply(30_000, 700, "Worth keeping. " * 200)
        session.compact(31_000, preservedMessages={"uuids": [kept["uuid"]]})
    session.reply(21_000)
    assert replay(workspace, session)["replies"] >= 700


def test_a_rewind(workspace, session):
    work(session, 20_000, turns=1)
    earlier = session.tip
    work(session, 24_000)
    session.tip = earlier
    work(session, 24_000, turns=1)
    assert replay(workspace, session)["tool_results"] < 7_000


def test_a_model_that_drops_its_thinking(workspace, root):
    session = Writer(root, model="claude-sonnet-4-5", clock=LONG_AGO)
    work(session, 20_000)
    session.prompt("And then?")
    assert "thinking" not in replay(workspace, session)


def test_a_replaced_or_shortened_transcript(workspace, session):
    for turns in 4, 1, 5:
        session.path.unlink(missing_ok=True)
        work(session, 20_000, turns)
        report = report_of(session)
        assert tallied(workspace, session.path, report.status.context.tokens) == expected(report)


def test_an_append_reads_only_the_last_step_and_stores_no_text(workspace, session, monkeypatch):
    work(session, 20_000, turns=40)
    tallied(workspace, session.path, 200_000)
    work(session, 190_000, turns=1)
    rows, has = [], Tally.has
    monkeypatch.setattr(Tally, "has", lambda *asked: rows.append(asked) or has(*asked))
    assert sum(tallied(workspace, session.path, 200_000).values()) == 200_000
    assert len(rows) == 7
    stored = feed.mark_file(session.session_id).read_bytes()
    assert len(stored) < 600 and b"cart" not in stored


def test_a_cycle_too_long_to_fold_has_no_categories_until_the_next(workspace, session, monkeypatch):
    monkeypatch.setattr(statusline, "_LONGEST_FOLD", 60_000)
    monkeypatch.setattr(statusline, "_NEAR_THE_END", 20_000)
    for context in 20_000, 70_000:
        work(session, context, turns=12)
        assert tallied(workspace, session.path, 120_000) == {}
    session.compact(120_000)
    work(session, 20_000, turns=1)
    assert "summaries" in tallied(workspace, session.path, 24_000)


@pytest.mark.parametrize("name", ["mcp-skills-memory", "rewind", "manual-compact", "basic"])
def test_recordings_of_the_real_client(workspace, recordings, session, name):
    longest = max(
        recordings.glob(f"{name}/config/projects/*/*.jsonl"), key=lambda p: p.stat().st_size
    )
    session.path.write_bytes(longest.read_bytes())
    assert "builtin_tools" in replay(workspace, session)
