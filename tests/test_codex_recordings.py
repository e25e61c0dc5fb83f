"""Brimful against what the real Codex wrote. tests/tools/codex_recorder/fixtures.py makes it."""

import json

import pytest

import brimful
from brimful.clients.codex.content import INJECTED_STARTS
from tests.helpers import run_json
from tests.tools import archives
from tests.tools.codex_recorder.fixtures import SCENARIOS


@pytest.fixture
def home(tmp_path):
    return tmp_path / "codex"


@pytest.fixture
def unpack(home):
    """Puts a recording into Codex's default root, and gives its truth."""
    return lambda scenario: archives.unpack(f"codex/{scenario}", home)


def requests(truth, *kinds):
    return [request for request in truth["requests"] if request["kind"] in kinds]


def counts(sent):
    return [(each["usage"]["input_tokens"], each["usage"]["output_tokens"]) for each in sent]


def steps(report):
    return [(step.context, step.output) for step in report.steps]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_history_counts_each_request_once_and_the_limit_is_the_clients(unpack, scenario):
    truth = unpack(scenario)
    cost = run_json("cost")
    assert cost["requests"] == len(truth["requests"])
    assert sum(cost["tokens"].values()) == sum(map(sum, counts(truth["requests"])))
    assert {brimful.status(each).limit.tokens for each in brimful.sessions()} == {truth["limit"]}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_composition_sums_to_the_context(unpack, scenario):
    unpack(scenario)
    for report in map(brimful.report, brimful.sessions()):
        assert sum(share.tokens for share in report.composition) == report.status.context.tokens


@pytest.mark.parametrize("scenario", ["auto_config", "manual"])
def test_each_request_and_compaction_is_as_the_api_saw_it(unpack, scenario):
    truth, report = unpack(scenario), brimful.report()
    assert steps(report) == counts(requests(truth, "main"))
    triggers = [each["trigger"] for each in requests(truth, "compaction")]
    assert [each.trigger for each in report.compactions] == triggers != []


def test_the_level_is_critical_before_each_automatic_compaction(unpack, home):
    truth = unpack("auto_config")
    (path,) = home.rglob("rollout-*")
    whole, levels = path.read_bytes(), []
    for compaction in requests(truth, "compaction"):
        path.write_bytes(
            whole[: whole.rindex(b"\n", 0, whole.index(compaction["id"].encode())) + 1]
        )
        status = brimful.status()
        levels.append((status.level, status.context.tokens >= truth["limit"]))
    assert levels == [("critical", True)] * 2


def test_an_archived_fork_has_its_parents_history_and_pays_only_for_its_own(unpack):
    sent = requests(unpack("fork"), "main")
    parent, fork = dict.fromkeys(each["thread"] for each in sent)
    own = [each for each in sent if each["thread"] == fork]
    assert {each.session_id: each.requests for each in brimful.sessions()} == {
        parent: len(sent) - len(own),
        fork: len(own),
    }
    assert steps(brimful.report(fork)) == counts(sent[: sent.index(own[-1]) + 1])


def test_a_rollback_stays_one_session_and_lowers_the_context(unpack):
    sent = counts(requests(unpack("rollback"), "main"))
    (session,) = brimful.sessions()
    status = brimful.status(session)
    assert status.last_request_tokens == sent[-1][0]
    assert status.context.tokens < max(sent)[0]


def test_subagents_have_their_own_requests(unpack):
    sent = requests(unpack("subagent"), "subagent")
    agents = brimful.report().subagents
    assert len(brimful.sessions()) == 1 and len(agents) == 2
    for agent in agents:
        own = [each for each in sent if each["thread"] == agent.id]
        assert steps(brimful.report(agent=agent.id)) == counts(own) != []


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_recording_holds_no_sentence_but_filler(unpack, home, scenario):
    unpack(scenario)
    lines = [line for path in home.rglob("*.jsonl") for line in path.read_bytes().splitlines()]
    assert lines and archives.sentences(list(map(json.loads, lines)), INJECTED_STARTS) == set()
