"""Turns share out a session's requests, growth and dollars, and unfold in the terminal."""

import csv
import json

import pytest

import brimful
from brimful.demo.writer import Writer
from brimful.services.session import inspection
from tests.helpers import report_of, run, run_json, status_of, use, write_json

SECRET = "sk-ant-api03-" + "a1B2" * 12


def command(name, arguments=""):
    return (
        f"<command-name>/{name}</command-name>\n<command-message>{name}</command-message>\n"
        f"<command-args>{arguments}</command-args>"
    )


def test_each_turn_has_its_prompt_requests_growth_and_time(session):
    session.prompt("Hello")
    session.reply(20_000, 100)
    session.prompt([{"type": "text", "text": "Read it"}, {"type": "text", "text": "twice"}])
    use(session, 20_200, "Read", "x " * 900, file_path="/work/shop/cart.py")
    session.reply(23_000, 300)
    session.prompt(command("model", "opus"))
    session.prompt([{"type": "image", "source": {"data": ""}}])
    session.reply(24_000, 100)
    rows = run_json("turns", session.path)
    assert [(row["prompt"], row["requests"], row["growth"]) for row in rows[1:]] == [
        ("Read it", 2, 3_200),
        ("/model opus", 0, 0),
        ("[Image]", 1, 800),
    ]
    assert (rows[1]["seconds"], rows[1]["basis"], rows[2]["usd"]) == (3, "observed", 0)
    assert 100 < rows[0]["growth"] < 120  # the system prompt is not the first turn's doing


def test_a_subagent_and_a_compaction_are_paid_by_the_turn_that_caused_them(session, root):
    session.prompt("Delegate")
    call = use(session, 20_000, "Agent", "Started.", description="Look")
    session.prompt("Meanwhile")
    session.reply(21_000)
    for name, meta in ("outer", {"toolUseId": call["id"]}), ("inner", {"parentAgentId": "outer"}):
        agent = Writer(root, session.session_id, agent=name, clock=session.clock + len(meta))
        agent.prompt("Look")
        agent.reply(9_000)
        write_json(agent.path.with_suffix(".meta.json"), meta)
        session.clock += 10
    session.attach("model_call", sent={"model": session.model})
    usage = {"input_tokens": 21_000, "output_tokens": 900}
    session.attach("model_call", came={"requestId": "req_" + "c" * 20, "usage": usage})
    session.compact(21_100)
    session.reply(8_000)
    report = report_of(session)
    paid = {row.key: row.usd for row in report.cost_by_agent}
    first, second = report.turns
    assert first.usd == pytest.approx(report.steps[0].usd + paid["outer"] + paid["inner"])
    own = report.steps[1].usd + report.steps[2].usd
    assert second.usd == pytest.approx(own + paid["compaction"])
    assert second.growth == 1_050 + 100  # what the compaction took away is left out


def test_a_forks_copied_turns_cost_it_nothing(session, root):
    session.prompt("Go")
    session.reply(20_000)
    fork = Writer(root, clock=session.clock + 100)
    for line in session.path.read_text().splitlines():
        fork.write(json.loads(line) | {"sessionId": fork.session_id})
    fork.tip = session.tip
    fork.prompt("Another way")
    fork.reply(30_000)
    original = brimful.report(session.session_id)
    # Whichever of the two is credited with the copy, it is paid once.
    turns = (*original.turns, *brimful.report(fork.session_id).turns)
    assert [turn.inherited for turn in turns].count(True) == 1
    assert sum(turn.usd for turn in turns) == pytest.approx(brimful.cost().usd)


def test_work_before_any_prompt_is_a_turn_and_an_unknown_price_is_none(root):
    session = Writer(root, model="house-model")
    session.reply(20_000)
    session.prompt("Go on")
    session.reply(21_000)
    rows = run_json("turns", session.path)
    assert [(row["prompt"], row["usd"]) for row in rows] == [(None, None), ("Go on", None)]


def test_turns_read_as_they_are_written_equal_those_read_at_once(session, workspace):
    session.shape("Be helpful.", {"Read": "Reads."})
    session.attach("date", "Today")
    opened = inspection.inspect(workspace, workspace.locate(str(session.path)))
    for write in (
        lambda: None,
        lambda: session.prompt("One"),
        lambda: session.reply(20_000),
        lambda: session.compact(20_100),
        lambda: session.prompt("Two"),
        lambda: use(session, 9_000, "Bash", "ok", command="ls"),
        lambda: session.attach("queued_command", prompt="Three", commandMode="prompt"),
        lambda: session.reply(9_500),
    ):
        write()
        opened.advance()
        assert opened.report().turns == report_of(session).turns
    assert [turn.requests for turn in opened.report().turns] == [1, 1, 1]


def test_a_turn_unfolds_in_the_terminal_redacted_and_without_escapes(session):
    session.prompt("=SUM(1) [bold]now")
    change = {"old_string": "a = 1\nb = 2", "new_string": f"a = 1\nb = '{SECRET}'"}
    use(session, 20_000, "Edit", "Updated.", file_path="/work/shop/cart.py", **change)
    use(session, 21_000, "Bash", "\x1b[2Jline\n" * 30 + "the end", command="pytest")
    session.reply(22_000, content=[{"type": "thinking", "thinking": ""}])
    text = run("turns", session.path, "--turn", "-1").stdout
    assert "-b = 2\n  +b = '[redacted]'" in text and "$ pytest" in text and "[bold]now" in text
    assert not any(word in text for word in ("\x1b", SECRET, "Thinking", "the end"))
    assert "the end" in run("turns", session.path, "--turn", "1", "--full").stdout
    (turn,) = run_json("turns", session.path, "--turn", "1")
    assert [entry["tool"] for entry in turn["entries"]] == [None, "Edit", "Bash"]
    (row,) = csv.DictReader(run("turns", session.path, "--csv").stdout.splitlines())
    assert row["prompt"].startswith("'=SUM")
    assert "no turn 2" in run("turns", session.path, "--turn", "2").stderr


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ([command("review", "PR 12"), None, "yes"], "/review PR 12"),
        (["<command-message>init</command-message>\n<command-name>/init</command-name>"], "/init"),
        ([command("clear"), command("model", "opus"), "Fix the cart", None], "Fix the cart"),
        ([command("clear"), command("commit"), None, "thanks"], "/commit"),
        (["<bash-input>ls</bash-input>", "Why?"], "Why?"),
        (["<system_instruction>Be brief</system_instruction>\nFix CI"], "Fix CI"),
        (["<div> is not centred"], "<div> is not centred"),
    ],
)
def test_the_title_is_the_first_thing_that_the_model_was_asked(session, said, title):
    for text in said:
        session.prompt(text) if text else session.reply(20_000)
    assert status_of(session).title == title


def test_a_subagents_report_is_read_without_the_clients_frame(session):
    frame = "[Subagent hand-back] Not from the user. The report follows:\n"
    use(session, 20_000, "Agent", frame + "  Found it.\n\n    In cart.py\nagentId: a1")
    (turn,) = run_json("turns", session.path, "--turn", "1")
    assert turn["entries"][0]["passages"][-1]["text"] == "Found it.\n\n  In cart.py"
