"""A live session's state, from its client's registry and the end of its transcript."""

import pytest

from brimful import paths
from brimful.analysis.meter.attention import attention_of
from brimful.demo.writer import Writer
from brimful.services.session.asking import with_question
from brimful.services.session.meter import Meter


def attention(workspace, session, **entry):
    session.register(**entry)
    place = workspace.locate(session.session_id)
    meter = Meter(workspace, place)
    meter.reading.advance()
    meter.gauge.look(workspace.clients()[session.session_id])
    meter.save()
    found = attention_of(meter.reading.thread, meter.gauge.presence)
    return with_question(found, place.source) if found.state == "waiting" else found


@pytest.fixture(autouse=True)
def prompted(session):
    session.title("Cart work")
    session.prompt("Fix the cart")


@pytest.mark.parametrize(
    ("tool", "arguments", "waiting_for", "asks"),
    [
        ("Bash", {"command": "npm test"}, "permission", "Asks to run “npm test”"),
        ("Edit", {"file_path": "/work/shop/cart.py"}, "permission", "Asks to edit cart.py"),
        ("mcp__db__drop", {}, "permission", "Asks to use mcp__db__drop"),
        ("ExitPlanMode", {"plan": "Step one"}, "plan", "Asks you to approve a plan"),
        ("AskUserQuestion", {"questions": [{"question": "Which?"}]}, "question", "Asks: Which?"),
        ("AskUserQuestion", {"questions": 3}, "question", "Asks a question"),
    ],
)
def test_a_wait_names_the_first_open_call(workspace, session, tool, arguments, waiting_for, asks):
    done = session.call("Read", file_path="a.py")
    session.reply(30_000, content=[done, session.call(tool, **arguments), session.call("Glob")])
    session.result(done, "text")
    entry = {"status": "waiting", "waitingFor": "permission prompt", "statusUpdatedAt": 5_000}
    found = attention(workspace, session, **entry)
    assert (found.waiting_for, found.asks, found.since) == (waiting_for, asks, 5)


def test_a_subagents_permission_is_found_in_its_own_file(workspace, session):
    session.reply(30_000, content=[session.call("Agent", description="Look")])
    agent = Writer(session.root, session.session_id, agent="a1")
    agent.reply(9_000, content=[agent.call("Bash", command="make")])
    assert attention(workspace, session, status="waiting").asks == "Asks to run “make”"


def test_what_is_asked_is_not_stored(workspace, session):
    session.reply(30_000, content=[session.call("Bash", command="echo zebrafish")])
    assert "zebrafish" in attention(workspace, session, status="waiting").asks
    stored = [f for f in paths.state_file("").parent.rglob("*") if "brimful" in f.parts[-3:]]
    assert stored
    assert not [file for file in stored if file.is_file() and b"zebrafish" in file.read_bytes()]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("API Error: 529 Overloaded", "error"),
        ("API Error: Request rejected (429)", "error"),
        ("You've hit your session limit · resets 7pm", "usage_limit"),
    ],
)
def test_an_idle_client_has_failed_after_an_error(workspace, session, text, ending):
    session.reply(0, 0, text, message={"model": "<synthetic>"}, isApiErrorMessage=True)
    session.row("system", subtype="turn_duration")
    found = attention(workspace, session, status="idle")
    assert (found.state, found.ending) == ("failed", ending)
    session.prompt("Try again")
    assert attention(workspace, session, status="idle").state == "done"


@pytest.mark.parametrize("status", ["idle", "shell", None])
def test_a_finished_turn_has_its_length(workspace, session, status):
    session.reply(30_000)  # a row has the time at which its text was complete, not the response
    session.clock += 198
    session.row("system", subtype="turn_duration")
    session.prompt("<command-name>/context</command-name>")
    found = attention(workspace, session, status=status)
    assert (found.state, found.ending, found.turn_seconds) == ("done", "finished", 200)


def test_an_interrupted_turn_did_not_finish(workspace, session):
    session.reply(30_000, content=[session.call("Bash", command="make")])
    session.prompt("[Request interrupted by user for tool use]")
    assert attention(workspace, session, status="idle").ending == "interrupted"


@pytest.mark.parametrize("status", ["busy", None])
def test_a_session_works_since_its_prompt(workspace, session, status):
    began = session.clock
    session.reply(30_000, content=[session.call("Bash", command="make")])
    found = attention(workspace, session, status=status)
    assert (found.state, found.since) == ("working", began)
