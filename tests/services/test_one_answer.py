"""A session has the same requests and cost in every interface, and fixes reach its history."""

import json
import shutil
from pathlib import Path

import pytest

import brimful
from brimful import paths
from brimful.cli.mcp import answers
from brimful.clients.claude import billing, reader
from brimful.demo.writer import Writer
from brimful.services.session.queries import Queries
from brimful.services.workspace import Workspace
from tests.helpers import LONG_AGO, run, run_json, status_of


def forked(origin, id, marked=False, cwd="/work/shop"):
    fork = Writer(origin.root, id, cwd, clock=origin.clock + 100)
    mark = {"forkedFrom": {"sessionId": origin.session_id}} if marked else {}
    for line in origin.path.read_text().splitlines():
        fork.write(json.loads(line) | {"sessionId": id} | mark)
    fork.tip = origin.tip
    fork.prompt("Another way")
    fork.reply(60_000)
    return fork


@pytest.fixture
def origin(root):
    session = Writer(root, "5" * 8, clock=LONG_AGO)
    for context in 20_000, 40_000:
        session.prompt("Go")
        session.reply(context)
    return session


def everywhere(id):
    """Its requests and cost. The report comes first, before anything has filled the ledger."""
    report = brimful.report(id)
    with Workspace() as workspace:
        queries = Queries(workspace)
        mcp = answers.session_cost(queries.report(queries.locate(id)))
    listed = next(each for each in brimful.sessions() if each.session_id == id)
    row = next(each for each in brimful.cost(by="session").rows if each.key == id)
    found = {(each.requests, round(each.usd, 6)) for each in (report.cost, listed, row)}
    assert len(found) == 1 and f"for {listed.requests} request" in str(mcp)
    return listed.requests, report.inheritance


@pytest.mark.parametrize(("marked", "cwd"), [(False, "/work/shop"), (True, "/work/elsewhere")])
def test_a_forks_copies_count_under_the_session_that_made_them(origin, marked, cwd):
    fork = forked(origin, "9" * 8, marked, cwd)
    requests, inheritance = everywhere(fork.session_id)
    assert (requests, inheritance.inherited_requests, inheritance.counted_requests) == (1, 2, 0)
    assert inheritance.inherited_usd == pytest.approx(brimful.report(origin.session_id).cost.usd)
    assert everywhere(origin.session_id) == (2, None)
    assert "which count under that session" in " ".join(run("report", "9999").stdout.split())


def test_a_fork_of_a_fork_finds_its_parent_on_an_empty_ledger(origin):
    def continued(parent, id):
        fork = Writer(parent.root, id, clock=parent.clock + 100)
        fork.row("queue-operation")  # the client notes something before it copies
        fork.path.write_text(fork.path.read_text().replace('"uuid"', '"unused"'))
        for record in map(json.loads, parent.path.read_text().splitlines()):
            if record["type"] != "queue-operation":
                fork.write(record | {"sessionId": id})
        fork.tip = parent.tip
        fork.prompt("Another way")
        fork.reply(60_000)
        return fork

    last = continued(continued(origin, "7" * 8), "9" * 8)
    requests, inheritance = everywhere(last.session_id)
    assert (requests, inheritance.inherited_requests) == (1, 3)


def test_a_forks_clues_leave_out_what_its_parent_paid_for(origin):
    origin.clock, origin.cached = origin.clock + 7200, 0
    origin.prompt("Back from lunch")
    origin.reply(50_000)
    fork = Writer(origin.root, "9" * 8, clock=origin.clock + 10)
    for line in origin.path.read_text().splitlines():
        fork.write(json.loads(line) | {"sessionId": fork.session_id})
    fork.tip, fork.cached = origin.tip, origin.cached
    fork.prompt("Another way")
    fork.reply(50_500)
    parent, child = brimful.report(origin.session_id), brimful.report(fork.session_id)
    assert "cache_miss" in [clue.kind for clue in parent.clues]
    assert "cache_miss" not in [clue.kind for clue in child.clues]
    assert sum(map(child.carrying_usd, child.items)) <= child.cost.by_bucket["cache_read"] * 1.01


def test_a_session_of_which_only_a_subagent_is_left_says_so(root):
    agent = Writer(root, "5" * 8, clock=LONG_AGO, agent="a1")
    agent.prompt("Look")
    agent.reply(20_000)
    with pytest.raises(brimful.BrimfulError, match=r"a subagent's is left.*agent-a1"):
        brimful.report("5555")
    assert brimful.report(agent.path).cost.requests == brimful.sessions()[0].requests == 1


def test_they_count_under_the_fork_where_no_other_record_is_left(origin):
    fork = forked(origin, "9" * 8, marked=True)
    origin.path.unlink()
    requests, inheritance = everywhere(fork.session_id)
    assert (requests, inheritance.own_requests, inheritance.counted_requests) == (3, 1, 2)
    cost = run_json("report", fork.session_id)["cost"]
    parts = cost["inheritance"]["own_usd"] + cost["inheritance"]["inherited_usd"]
    assert cost["usd"] == pytest.approx(parts)


@pytest.mark.parametrize("guest_first", [False, True])
def test_a_root_that_is_only_looked_at_takes_nothing_from_the_default_totals(
    origin, tmp_path, guest_first
):
    fork = forked(origin, "9" * 8, marked=True)
    guest = tmp_path / "guest/projects/p"
    guest.mkdir(parents=True)
    origin.path.rename(guest / origin.path.name)
    if not guest_first:
        brimful.cost()
    brimful.cost(roots=tmp_path / "guest")
    assert brimful.cost().requests == everywhere(fork.session_id)[0] == 3


def test_an_open_report_follows_a_change_of_credit(origin, workspace):
    fork = forked(origin, "9" * 8, marked=True)
    hidden = origin.path.rename(origin.path.with_suffix(".hidden"))
    queries = Queries(workspace)
    brimful.cost()
    assert queries.report(queries.locate(fork.session_id)).cost.requests == 3
    hidden.rename(origin.path)
    brimful.cost()
    assert queries.report(queries.locate(fork.session_id)).cost.requests == 1


@pytest.mark.parametrize("flat", [False, True])
def test_subagents_count_where_the_main_file_is_empty(session, flat):
    session.path.touch()
    agent = Writer(session.root, session.session_id, agent="a", clock=LONG_AGO)
    agent.reply(9_000)
    if flat:
        agent.path.rename(session.path.with_name(agent.path.name))
    assert everywhere(session.session_id) == (1, None)


def test_requests_whose_file_has_gone_still_count_in_a_report(origin):
    agent = Writer(origin.root, origin.session_id, agent="a", clock=LONG_AGO)
    agent.reply(9_000)
    brimful.cost()
    agent.path.unlink()
    assert everywhere(origin.session_id) == (3, None)


def test_real_sessions_have_one_cost(public):
    ids = [path.stem for path in public.glob("projects/*/*.jsonl") if "agent-" not in path.name]
    reports = {id: brimful.report(id, roots=public).cost for id in ids[::3]}
    for listed in brimful.sessions(roots=public):
        if cost := reports.get(listed.session_id):
            assert (cost.requests, cost.usd) == (listed.requests, pytest.approx(listed.usd))


@pytest.fixture
def faulty_translator(monkeypatch):
    """Counts ten times the output, under keys of its own for large requests."""
    read = billing.read_request

    def wrongly(*arguments):
        request = read(*arguments)
        request.output *= 10
        request.key += "?" * (request.context > 30_000)
        return request

    with monkeypatch.context() as patch:
        patch.setattr(billing, "read_request", wrongly)
        patch.setattr(reader, "FORMAT", reader.FORMAT - 1)
        yield patch


@pytest.mark.parametrize("through_the_meter", [False, True])
def test_a_fix_to_a_translator_reaches_history(origin, faulty_translator, through_the_meter):
    forked(origin, "9" * 8)
    gone = Writer(origin.root, clock=LONG_AGO)
    gone.reply(20_000)
    assert (brimful.cost().requests, brimful.cost().tokens.output) == (4, 4_000)
    gone.path.unlink()
    faulty_translator.undo()
    if through_the_meter:
        status_of(origin)
    assert (brimful.cost().requests, brimful.cost().tokens.output) == (4, 300 + 1_000)


def test_reading_again_keeps_the_requests_that_a_file_has_lost(origin, faulty_translator):
    brimful.cost()
    origin.path.write_text("".join(origin.path.read_text().splitlines(keepends=True)[2:]))
    faulty_translator.undo()
    assert (brimful.cost().requests, brimful.cost().tokens.output) == (2, 1_000 + 100)


def test_a_released_ledger_gains_the_client():
    paths.make_private(paths.data_file(""))
    shutil.copy(Path(__file__).parents[1] / "fixtures/ledger-1.db", paths.data_file("ledger.db"))
    assert [each.client for each in brimful.sessions()] == ["claude", "claude"]
