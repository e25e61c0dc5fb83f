"""Transcripts that are damaged or unusual still give every request, once."""

import json

import pytest

from brimful.analysis.meter import thread
from brimful.demo.writer import Writer
from brimful.services.session.meter import Meter
from tests.helpers import LONG_AGO, report_of, run, run_json, status_of, use


def lines_of(session):
    return session.path.read_bytes().splitlines(keepends=True)


DAMAGE = {
    "torn in a string": lambda torn, whole: torn[:-150] + whole,
    "torn after a brace": lambda torn, whole: torn[: torn.index(b'"role"')] + whole,
    "torn in a character": lambda torn, whole: torn[:-150] + "é".encode()[:1] + whole,
    "two torn": lambda torn, whole: torn[:90] + torn[:200] + whole,
    "NULs before": lambda torn, whole: b"\0" * 4096 + whole,
    "NULs after": lambda torn, whole: whole[:-1] + b"\0" * 4096 + b"\n",
    "NULs to the end of the file": lambda torn, whole: whole[:-1] + b"\0" * 4096,
    "torn, then NULs": lambda torn, whole: torn[:200] + b"\0" * 99 + whole,
    "torn after it": lambda torn, whole: whole[:-1] + torn[:200] + b"\n",
    "junk before": lambda torn, whole: b"\xff\xfe junk" + whole,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_whole_record_outlives_the_damage_on_its_line(session, damage):
    session.reply(30_000)
    session.prompt("x" * 400)
    session.reply(90_000, content="Still here")
    first, torn, whole = lines_of(session)
    session.path.write_bytes(first + damage(torn, whole))
    assert status_of(session).last_request_tokens == 90_000
    assert report_of(session).items[-1].preview == "Still here"
    assert run_json("cost")["requests"] == 2
    assert run("export", "--anonymize").stdout.count('"assistant"') == 4  # type and role of each


def test_a_row_nested_in_a_torn_record_is_not_taken_for_the_threads(session, tmp_path):
    session.reply(30_000)
    inner = Writer(tmp_path / "other").reply(70_000)
    inner = {key: inner[key] for key in ("type", "message", "uuid", "timestamp")}
    session.row("progress", data={"agentId": "a", "message": inner}, toolUseID="x" * 50)
    session.reply(31_000)
    first, torn, whole = lines_of(session)
    session.path.write_bytes(first + torn[:-30] + whole)
    assert [step.context for step in report_of(session).steps] == [30_000, 31_000]


@pytest.mark.parametrize("id", ["relay", "msg_01XFDUDYJgAACzvnptvVoYEL"])
@pytest.mark.parametrize("read_as_it_grows", [False, True])
def test_a_relay_that_gives_every_response_one_id(root, id, read_as_it_grows):
    sessions = [Writer(root, clock=LONG_AGO), Writer(root, clock=LONG_AGO)]
    for session in sessions:
        session.prompt("Go")
        for context in 30_000, 120_000, 340_000:
            call = session.call("Bash", command="ls")
            session.reply(context, 50, [{"type": "text", "text": "Now"}, call], message={"id": id})
            session.result(call, "ok")
            if read_as_it_grows:
                status_of(session)
    fork = sessions[0].path.with_stem("ffffffff")
    fork.write_bytes(sessions[0].path.read_bytes())
    assert run_json("cost")["requests"] == 6
    for session in sessions:
        report = report_of(session)
        assert [step.context for step in report.steps] == [30_000, 120_000, 340_000]
        assert (report.cost.requests, report.status.level) == (3, "warning")


def test_short_ids_that_come_round_again_are_different_requests(session):
    for id, context in ("chatcmpl-7", 20_000), ("chatcmpl-8", 21_000), ("chatcmpl-7", 22_000):
        session.prompt("Go")
        session.reply(context, message={"id": id})
    assert run_json("cost")["requests"] == 3


def test_results_between_the_lines_of_a_response_do_not_split_it(session):
    for _ in range(2):
        call = session.call("Bash", command="ls")
        session.cached = 0
        session.reply(20_000, 50, [call], message={"id": "msg_" + "1" * 24})
        session.result(call, "ok")
    assert status_of(session).requests == run_json("cost")["requests"] == 1


@pytest.mark.parametrize("first_output", [1, 260, 900])
@pytest.mark.parametrize("read_between", [False, True])
def test_after_a_fallback_the_model_is_the_one_that_answered(session, first_output, read_between):
    shared = {"id": "msg_" + "2" * 24}
    session.prompt("Go")
    declined = {"model": "claude-fable-5", "stop_reason": None}
    session.reply(59_000, first_output, message=shared | declined)
    if read_between:
        status_of(session)
    session.reply(41_000, 260, message=shared | {"model": "claude-opus-4-8"})
    report, cost = report_of(session), run_json("cost", "--by", "model")
    assert (report.status.model, report.status.context.tokens) == ("claude-opus-4-8", 41_260)
    assert [sum(step.tokens) for step in report.steps] == [41_000]
    assert [(row["key"], row["tokens"]["output"]) for row in cost["rows"]] == [("opus-4-8", 260)]
    assert report.cost.usd == cost["usd"]


def test_a_clock_set_back_causes_no_reading_again(session, workspace, monkeypatch):
    monkeypatch.setattr(thread, "_KEPT_REQUESTS", 32)
    session.write({"type": "queue-operation", "timestamp": "2026-11-18T11:06:00.000Z"})
    old = session.prompt("Go")
    for n in range(80):
        use(session, 20_000 + n, "Bash", "ok", command="ls")
    meter = Meter(workspace, workspace.locate("latest"))
    meter.reading.advance()
    session.clock -= 86_400
    for n in range(80):
        use(session, 30_000 + n, "Bash", "ok", command="ls")
        meter.reading.advance()
    assert (meter.reading.restarts, meter.status().requests) == (0, 160)
    assert report_of(session).inheritance is None
    session.write(old)  # a row that really is old is still recognised
    meter.reading.advance()
    assert (meter.status().requests, meter.status().context) == (
        160,
        report_of(session).status.context,
    )


@pytest.mark.parametrize(
    ("said", "model", "limit"),
    [
        ("Set model to \x1b[1mSonnet 4.6\x1b[22m and saved", "claude-sonnet-4-6", 167_000),
        ("Set model to `Sonnet 4.6 (1M context)` for this session", "claude-sonnet-4-6", 1_000_000),
        ("Set model to Default (Opus 4.6 · Most capable)", "claude-opus-4-6", 167_000),
        ("Set model to opus (claude-opus-4-5-20251101)", "claude-opus-4-5-20251101", 200_000),
        ("Kept model as \x1b[1mopusplan\x1b[22m", "claude-opus-5-6", 367_000),
    ],
)
def test_the_model_command_changes_the_limit_at_once(session, said, model, limit):
    session.reply(160_000)
    session.prompt(f"<local-command-stdout>{said}</local-command-stdout>")
    status = status_of(session)
    assert (status.model, status.limit.tokens) == (model, limit)


def mentions(session, model):
    plain = {"model": model.removesuffix("[1m]"), "betas": ["context-1m-2025-08-07"]}
    call = session.call("Agent", prompt="Look")
    return {
        "subagent": lambda: session.result(call, "ok", toolUseResult={"resolvedModel": model}),
        "cost": lambda: session.write({"type": "cost-state", "modelUsage": {model: {}}}),
        "request": lambda: session.write({"type": "api-request", "id": "r", "params": plain}),
    }


@pytest.mark.parametrize("where", ["subagent", "cost", "request"])
@pytest.mark.parametrize(("named", "limit"), [("opus-4-6", 967_000), ("sonnet-4-6", 167_000)])
def test_any_record_that_names_this_model_with_1m_counts(root, where, named, limit):
    session = Writer(root, model="claude-opus-4-6", version="2.1.232", clock=LONG_AGO)
    session.reply(60_000)
    mentions(session, f"claude-{named}[1m]")[where]()
    session.reply(150_000)
    assert status_of(session).limit.tokens == limit


def status_line(session, tokens):
    window = {"context_window_size": 1_000_000, "current_usage": {"input_tokens": tokens}}
    given = {"session_id": session.session_id, "transcript_path": str(session.path)}
    given |= {"model": {"id": session.model}, "context_window": window}
    return run("statusline", input=json.dumps(given), NO_COLOR="1", COLUMNS="160").stdout


def test_the_status_line_drops_a_count_from_before_a_clear_or_a_compaction(session):
    session.prompt("<command-name>/clear</command-name>")
    assert "88." not in status_line(session, 88_000)
    session.prompt("Go")
    assert "88." in status_line(session, 88_000)
    session.reply(300_000)
    session.compact(310_000, trigger="manual")
    assert "310k" not in status_line(session, 310_000)
    assert "41." in status_line(session, 41_000)
