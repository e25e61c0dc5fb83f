"""A sync tool's conflict copy is not a second session."""

import os
import shutil
import time

import pytest

from brimful.clients.claude import conflicts
from brimful.demo.writer import Writer
from brimful.services.history.history import Filter
from brimful.services.session import inspection
from brimful.services.session.queries import read_history
from tests.helpers import run_json

ID = "0b1c2d3e-0000-4000-8000-123456789abc"
MARKED = [
    "{}.sync-conflict-20261118-101500-ABCDEF7.jsonl",
    "{} (Ann's conflicted copy 2026-11-18).jsonl",
    "{} (conflicted copy 2026-11-18 101500).jsonl",
    "{}_conflict-20261118-101500.jsonl",
    "{} (SFConflict ann@example.org 2026-11-18-10-15-00).jsonl",
    "{} 2.jsonl",
    "{} (1).jsonl",
    "{} - Copy.jsonl",
    "{}.jsonl.conflict1",
]
UNMARKED = ["{}-DESKTOP-7Q2.jsonl", "{} (Copie en conflit de Ann 2026-11-18).jsonl"]


@pytest.mark.parametrize("form", MARKED + UNMARKED)
def test_names(form):
    for stem in ID, "agent-a1b2c3d", "agent-acompact-a1b2c3d4e5", *["cart"] * (form in MARKED):
        assert conflicts.original_name(form.format(stem)) == f"{stem}.jsonl"


@pytest.mark.parametrize(
    "name",
    [f"{ID}.jsonl", f"agent-{ID}.jsonl", "agent-a1b2c3d.meta.json", "-work-conflict-2", "s-2.jsonl",
     "calls.jsonl.record", f"-tmp-{ID}-x"],
)  # fmt: skip
def test_other_names_are_no_copies(name):
    assert conflicts.original_name(name) == name


def diverge(session, copy):
    """The copy gets a request of its own, later than any of the original's."""
    original, tip = session.path, session.tip
    copy.parent.mkdir(exist_ok=True)
    shutil.copy(original, copy)
    session.reply(21_000)
    session.path, session.tip = copy, tip
    session.reply(90_000)
    session.path = original
    os.utime(copy, (time.time() + 60,) * 2)


@pytest.mark.parametrize("form", [*MARKED, *UNMARKED, "../-work-shop 2/{}.jsonl"])
def test_a_copy_adds_its_own_requests_and_displaces_nothing(session, workspace, form):
    session.prompt("Cart work")
    session.reply(20_000)
    diverge(session, session.path.parent / form.format(session.session_id))
    (listed,) = read_history(workspace, Filter()).sessions
    assert (listed.requests, listed.path, listed.title) == (3, str(session.path), "Cart work")
    for name in "latest", session.session_id, session.session_id[:6]:
        assert workspace.locate(name).source.path == str(session.path)
    report = inspection.report(workspace, session.session_id)
    assert (report.status.context.tokens, report.subagents) == (21_100, ())
    assert (report.cost.requests, report.cost.usd) == (3, pytest.approx(listed.usd))


def test_a_copy_of_a_subagent_or_its_folder_is_no_second_subagent(session, root, workspace):
    session.reply(20_000)
    agent = Writer(root, session.session_id, agent="a1b2c3d")
    agent.reply(5_000)
    diverge(agent, agent.path.with_name("agent-a1b2c3d 2.jsonl"))
    shutil.copytree(folder := session.path.with_suffix(""), f"{folder} (conflicted copy)")
    report = inspection.report(workspace, session.session_id)
    assert ([each.id for each in report.subagents], report.cost.requests) == (["a1b2c3d"], 4)
    assert [s.requests for s in read_history(workspace, Filter()).sessions] == [4]


def test_a_copy_stands_in_only_while_its_original_is_missing(session, tmp_path):
    session.prompt("Cart work")
    session.reply(20_000)
    diverge(session, copy := session.path.with_name(MARKED[0].format(session.session_id)))
    with copy.open("a") as stream:
        stream.write("\n" * 100)
    away = session.path.rename(tmp_path / "away")
    assert run_json("status", session.session_id)["path"] == str(copy)
    assert [(s["session_id"], s["path"]) for s in run_json("sessions")] == [
        (session.session_id, str(copy))
    ]
    away.rename(session.path)
    assert [(s["requests"], s["path"]) for s in run_json("sessions")] == [(3, str(session.path))]
