import json
from datetime import UTC, datetime

import pytest

from brimful.demo.writer import Writer
from brimful.services.session import inspection
from brimful.services.workspace import Workspace
from tests.helpers import report_of, run_json, status_of, use, write_settings

NONE = {
    "input_tokens": 0,
    "cache_creation_input_tokens": 0,
    "cache_read_input_tokens": 0,
    "cache_creation": None,
}


def both(session):
    """The session's own cost, which history must agree with."""
    cost, past = report_of(session).cost, run_json("cost")
    assert (past["usd"], past["requests"]) == (pytest.approx(cost.usd), cost.requests)
    assert past["unpriced_models"] == list(cost.unpriced_models)
    return cost


@pytest.mark.parametrize(
    ("model", "day", "usage", "usd"),
    [
        (
            "claude-opus-5",
            "2026-09-01",
            {"input_tokens": 10**6, "output_tokens": 10**6},
            30,
        ),
        (
            "claude-opus-5",
            "2026-09-01",
            {"cache_creation_input_tokens": 8989},
            0.05618125,
        ),
        (
            "claude-opus-5",
            "2026-09-01",
            {
                "cache_creation_input_tokens": 8989,
                "cache_creation": {"ephemeral_1h_input_tokens": 8989},
            },
            0.08989,
        ),
        ("claude-opus-5-6", "2027-01-01", {"cache_read_input_tokens": 10**6}, 0.2),
        (
            "claude-opus-5-6",
            "2027-01-01",
            {"input_tokens": 10**5, "speed": "fast", "inference_geo": "us"},
            0.88,
        ),
        (
            "claude-opus-5-6",
            "2027-01-01",
            {"input_tokens": 1, "server_tool_use": {"web_search_requests": 3}},
            0.030004,
        ),
        ("claude-haiku-5-5", "2027-01-01", {"input_tokens": 100_000}, 0.01),
        ("claude-haiku-5-5", "2027-01-01", {"input_tokens": 100_001}, 0.0500005),
        ("claude-opus-4-6", "2026-03-12", {"input_tokens": 300_000, "output_tokens": 1000}, 3.0375),
        ("claude-opus-4-6", "2026-03-13", {"input_tokens": 300_000, "output_tokens": 1000}, 1.525),
        ("claude-sonnet-5-5", "2026-10-01", {"cache_read_input_tokens": 10**6}, 0.2),
        ("claude-sonnet-5-5", "2026-11-01", {"cache_read_input_tokens": 10**6}, 0.1),
    ],
)
def test_prices(root, model, day, usage, usd):
    session = Writer(
        root, model=model, clock=datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()
    )
    session.reply(0, 0, usage=NONE | usage)
    assert report_of(session).cost.usd == pytest.approx(usd)


def test_an_unknown_model_is_unpriced_until_the_user_prices_it(session):
    session.model = "claude-opus-6"
    session.reply(0, 1000, usage=NONE | {"input_tokens": 10**6})
    assert (both(session).usd, both(session).unpriced_models) == (None, ("claude-opus-6",))
    write_settings("[prices.claude-opus-6]\ninput = 2")
    assert both(session).usd is None  # it has output, which still has no rate
    write_settings("[prices.claude-opus-6]\ninput = 2\noutput = 10")
    assert both(session).usd == pytest.approx(2.01)


def test_a_partial_override_merges_over_the_table(session):
    session.reply(0, 10**6, usage=NONE | {"input_tokens": 10**6})
    assert both(session).usd == pytest.approx(24)
    write_settings("[prices.claude-opus-5-6]\ninput = 1")
    assert both(session).usd == pytest.approx(21)


def test_the_fullest_line_of_a_response_counts(session):
    """There is a read between the lines, and they have no request id."""
    for output, stop in (9, None), (9, None), (159, "tool_use"):
        session.cached = 0
        session.reply(20_000, output, message={"id": "m1", "stop_reason": stop})
        status_of(session)
    cost = both(session)
    assert (cost.requests, cost.tokens.output, cost.tokens.total) == (1, 159, 20_159)
    assert len(report_of(session).items) == 3


def test_a_side_files_copy_is_credited_to_the_parent(session, root):
    first = session.reply(20_000, requestId="r1")
    aside = Writer(root, session.session_id, agent="btw")
    aside.write(first | {"requestId": "r2", "isSidechain": True})
    aside.reply(21_000)
    assert both(session).requests == 2
    assert {row.key: row.requests for row in report_of(session).cost_by_agent} == {"": 1, "btw": 1}


@pytest.mark.parametrize("fork_id", ["0-sorts-first", "z-sorts-last"])
@pytest.mark.parametrize("marked", ["forkedFrom", "opened later", "no api-request"])
def test_a_fork_is_credited_with_its_own_requests_only(session, root, fork_id, marked):
    session.write({"type": "api-request", "id": "ref"})
    copied = session.reply(20_000, requestRef="ref")
    fork = Writer(root, fork_id, clock=session.clock + 60)
    if marked == "opened later":
        fork.write(
            {
                "type": "queue-operation",
                "timestamp": datetime.fromtimestamp(fork.clock, UTC).isoformat(),
            }
        )
    fork.write(copied | ({"forkedFrom": {"sessionId": "x"}} if marked == "forkedFrom" else {}))
    fork.reply(30_000)
    assert [report_of(each).cost.tokens.total for each in (session, fork)] == [20_100, 30_100]
    rows = run_json("cost", "--by", "session")["rows"]
    assert {row["key"]: row["requests"] for row in rows} == {session.session_id: 1, fork_id: 1}


def test_a_compactions_own_call_is_billed_and_is_no_subagent(session, root):
    session.reply(0, 0, usage=NONE | {"input_tokens": 10**5})
    session.compact(10**5)
    assert report_of(session).unbilled_compactions == 1
    calls = Writer(root, session.session_id, agent="x")
    calls.path = calls.path.parent / "model-calls" / "calls.jsonl.record"
    calls.path.parent.mkdir()
    calls.attach("model_call", sent={"model": "claude-opus-5-6"})
    calls.attach("model_call", came={"requestId": "r", "usage": {"output_tokens": 10**4}})
    report = report_of(session)
    assert (both(session).usd, report.subagents, report.unbilled_compactions) == (
        pytest.approx(0.6),
        (),
        0,
    )


def test_carrying_cost_is_every_later_read(session):
    use(session, 20_000, "Read", "total = 0\n" * 2000, file_path="a")
    for _ in range(4):
        session.reply(30_050, 0)
    session.compact(30_050)
    session.reply(20_000)
    report = report_of(session)
    assert report.carrying_usd(report.items[1]) == pytest.approx(10_000 * 3 * 0.2 / 1e6)


def test_cost_equals_the_clients_own(recordings):
    # Left out: forks, calls for titles, and 2.1.328, which does not record a compaction's call.
    left_out = {
        "resume-fork",
        "summarize-branch",
        "interactive",
        "rewind",
        "auto-compact-1m-old-default",
    }
    checked = 0
    for recording in (path for path in recordings.iterdir() if path.name not in left_out):
        with Workspace([recording / "config"]) as workspace:
            for path in recording.glob("config/projects/*/*.jsonl"):
                records = map(json.loads, path.read_bytes().splitlines())
                *_, state = (record for record in records if record["type"] == "cost-state")
                usd = inspection.report(workspace, str(path)).cost.usd
                assert usd == pytest.approx(state["totalCostUSD"], abs=1e-6), recording.name
                checked += 1
    assert checked == 12


def test_public_totals_are_within_a_thousandth_of_ccusages(public):
    cost = run_json("cost", "--root", public)
    assert sum(cost["tokens"].values()) == pytest.approx(751_231_773, rel=0.001)
    assert cost["requests"] == 5689 - 51  # which report no tokens


def test_fast_mode_counts_when_only_a_later_line_says_so(session):
    for output, speed in (9, None), (1000, "fast"):
        session.reply(
            0, output, usage=NONE | {"input_tokens": 10**5, "speed": speed}, message={"id": "m"}
        )
        status_of(session)
    assert both(session).usd == pytest.approx(0.84)


def test_fast_mode_of_an_unknown_model_can_be_priced(session):
    session.model = "claude-opus-6"
    session.reply(0, 0, usage=NONE | {"input_tokens": 10**6, "speed": "fast"})
    write_settings("[prices.claude-opus-6]\ninput = 2\nfast = 3")
    assert both(session).usd == pytest.approx(6)
