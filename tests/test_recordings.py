"""Brimful against what the real client wrote. tests/tools/recorder/fixtures.py makes the input."""

import json

import pytest

import brimful
from brimful.clients.claude.content import INJECTED_STARTS
from tests.helpers import run_json
from tests.tools import archives
from tests.tools.recorder.fixtures import SCENARIOS


@pytest.fixture
def unpack(root):
    """Puts a recording into the default root, and gives its truth."""
    return lambda scenario: archives.unpack(scenario, root)


def requests(truth, *kinds):
    return [request for request in truth["requests"] if request["kind"] in kinds]


def context(request):
    return sum(request["usage"].values()) - request["usage"]["output_tokens"]


def reports():
    for session in brimful.sessions():
        yield (main := brimful.report(session))
        yield from (brimful.report(session, agent=agent.id) for agent in main.subagents)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_each_request_has_the_usage_and_the_tool_results_that_the_api_saw(unpack, scenario):
    expected = {
        each["id"]: (context(each), each["usage"]["output_tokens"], set(each["tool_results"]))
        for each in requests(unpack(scenario), "main", "subagent")
    }
    seen = set()
    for report in reports():
        for step in report.steps:
            held = report.in_context(step.number)
            results = {item.tool_use_id for item in held if item.kind == "tool_result"}
            assert (step.context, step.output, results) == expected[step.id]
            seen.add(step.id)
    assert seen == expected.keys()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_history_counts_each_request_once(unpack, scenario):
    # A "side" request, such as the one for a title, is in no transcript.
    paid = requests(unpack(scenario), "main", "subagent", "compaction")
    cost = run_json("cost")
    assert cost["requests"] == len(paid)
    assert sum(cost["tokens"].values()) == sum(sum(each["usage"].values()) for each in paid)


@pytest.mark.parametrize("scenario", ["auto-compact-400k", "subagents"])
def test_the_cost_is_the_clients_own(unpack, scenario):
    ((*_, usd),) = unpack(scenario)["client_usd"].values()
    (session,) = brimful.sessions()
    found = session.usd, brimful.report(session).cost.usd, brimful.cost().usd
    assert found == pytest.approx((usd, usd, usd), abs=1e-6)


def test_the_compaction_is_foreseen_and_found(unpack, root):
    truth = unpack("auto-compact-400k")
    at = truth["requests"].index(*requests(truth, "compaction"))
    *_, passed, last = truth["requests"][:at]
    (path,) = root.glob("projects/*/*.jsonl")
    whole = path.read_bytes()

    path.write_bytes(whole[: whole.rindex(b"\n", 0, whole.index(b"compact_boundary")) + 1])
    before = brimful.status()
    assert before.level == "critical"
    assert context(passed) < before.limit.tokens <= sum(last["usage"].values())

    path.write_bytes(whole)
    report = brimful.report()
    (compaction,) = report.compactions
    assert (compaction.trigger, compaction.request, report.status.level) == ("auto", at, "ok")
    assert compaction.after == context(truth["requests"][at + 1])


def test_subagents_have_their_own_requests_and_one_is_nested(unpack):
    expected = {}
    for request in requests(unpack("subagents"), "subagent"):
        expected.setdefault(request["agent"], []).append(request["id"])
    agents = brimful.report().subagents
    steps = {a.id: [step.id for step in brimful.report(agent=a.id).steps] for a in agents}
    assert steps == expected and len(agents) == 4
    assert [agent.parent in expected for agent in agents if agent.parent] == [True]


def test_a_fork_does_not_pay_again_for_what_it_copied(unpack):
    truth = unpack("resume-fork")
    fork, original = sorted(truth["client_usd"].values(), key=len)
    inherited = original[-2]  # the original was resumed once more after the fork
    assert len(brimful.sessions()) == 2
    assert brimful.cost().usd == pytest.approx(original[-1] + fork[-1] - inherited, abs=1e-6)


def test_a_rewind_lowers_the_context(unpack):
    sent = requests(unpack("rewind"), "main")
    status = brimful.status()
    assert status.last_request_tokens == context(sent[-1])
    assert status.context.tokens < max(map(context, sent))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_recording_holds_no_sentence_but_filler(unpack, root, scenario):
    unpack(scenario)
    files = [path for path in root.rglob("*") if path.is_file()]
    records = [json.loads(line) for path in files for line in path.read_bytes().splitlines()]
    assert archives.sentences(records, INJECTED_STARTS) == set()
