import json
import os
import sys
import time

import pytest

from brimful import paths
from brimful.demo.writer import Writer
from brimful.services.embedded import caller, hooks
from brimful.services.history import privacy
from brimful.store import feed, handoffs
from tests.helpers import run, use, write_json, write_settings

GOAL = "Make the cart total include the regional parcel tax"


def payload(session, event, **more):
    named = {"session_id": session.session_id, "transcript_path": str(session.path)}
    return json.dumps(named | {"cwd": session.cwd, "hook_event_name": event} | more)


def fire(session, event, **more):
    return hooks.handle(payload(session, event, **more).encode())


def message(session, event="PostToolUse", **more):
    return (fire(session, event, **more) or {}).get("systemMessage")


def restored(session, source):
    answer = fire(session, "SessionStart", source=source)
    return answer and answer["hookSpecificOutput"]["additionalContext"]


def creep_to(session, context):
    for step in range(35, -1, -1):
        session.reply(context - 110 * step)


def saved():
    return handoffs.waiting()


@pytest.fixture
def busy(session):
    session.prompt(GOAL)
    use(session, 30_000, "Edit", "Done.", file_path="/work/shop/cart.py")
    return session


def test_each_level_is_told_once_a_cycle(session):
    told = []
    for context in 200_000, 260_000, 265_000, 315_000, 320_000, 350_000, 355_000:
        creep_to(session, context)
        told += filter(None, (message(session), message(session, "Stop")))
    assert [text[:12] for text in told] == ["Brimful: 70%", "Brimful: 85%", "Brimful: 95%"]
    session.compact(367_000)
    creep_to(session, 315_000)
    assert "85% full" in message(session, "UserPromptSubmit")


def test_messages_are_apart_from_the_trays_notifications(session):
    creep_to(session, 315_000)
    write_settings("[notifications]\nwarning = false")
    assert message(session, agent_id="a1") is None
    assert "85%" in message(session)


@pytest.mark.parametrize("in_a_root", [True, False])
def test_a_long_unread_session_is_warned_at_its_first_prompt(
    session, tmp_path, monkeypatch, in_a_root
):
    monkeypatch.setattr(caller, "BUDGET", 250_000)
    session = session if in_a_root else Writer(tmp_path / "elsewhere")
    for step in range(20):
        use(session, 20_000 + step, "Read", "a" * 100_000, file_path="/work/shop/cart.py")
    creep_to(session, 315_000)
    assert "85% full" in message(session, "UserPromptSubmit")


def test_the_habits_alert(session):
    for step in range(40):
        use(session, 20_000 + step, "Edit", "Done.", file_path=f"/work/shop/{step // 8}.py")
        use(session, 20_000 + step, "Bash", "Exit code 1", error=True, command="make")
    assert "work habits fell" in message(session)
    assert message(session) is None


def test_the_handoff_comes_back_after_a_compaction_and_is_never_stored(busy):
    assert GOAL in fire(busy, "PreCompact") and not saved()
    busy.compact(367_000)
    assert not restored(busy, "startup") and not restored(busy, "resume")
    note = restored(busy, "compact")
    assert GOAL in note and "cart.py" in note


def test_a_compaction_never_gets_another_sessions_handoff(busy, root):
    fire(busy, "PreCompact")
    assert not restored(Writer(root), "compact")
    assert GOAL in restored(busy, "compact")


def register(session, pid):
    """The client with this pid is now in this session."""
    write_json(session.root / f"sessions/{pid}.json", {"pid": pid, "sessionId": session.session_id})
    return session


def ask_for_handoff(session, *options):
    assert run("handoff", session.path, *options).returncode == 0


def clear(session):
    fire(session, "SessionEnd", reason="clear")


def age_saved(seconds):
    for file in saved():
        os.utime(file, (old := time.time() - seconds, old))


def test_clear_carries_nothing_unasked(busy, root):
    ask_for_handoff(busy, "--compact")
    clear(busy)
    assert not saved() and not restored(Writer(root), "clear")


def test_clear_never_takes_the_handoff_of_a_compaction(busy, root):
    fire(busy, "PreCompact")
    clear(Writer(root))
    assert not restored(Writer(root), "clear")
    assert GOAL in restored(busy, "compact")


def test_clear_carries_a_handoff_that_was_asked_for_once(busy, root):
    ask_for_handoff(busy)
    busy.prompt("And round the tax to whole cents, as the invoices do")
    clear(busy)
    assert not restored(Writer(root, cwd="/work/other"), "clear")
    assert not restored(Writer(root), "startup")
    note = restored(Writer(root), "clear")
    assert GOAL in note and "whole cents" in note
    assert not saved() and not restored(Writer(root), "clear")


def test_an_old_request_carries_nothing(busy, root):
    ask_for_handoff(busy)
    age_saved(handoffs.FRESH + 5)
    clear(busy)
    assert not restored(Writer(root), "clear")


def test_a_request_is_for_one_session_only(busy, root):
    ask_for_handoff(busy)
    other = Writer(root)
    other.prompt("Something else entirely, in the same project")
    other.reply(30_000)
    clear(other)
    assert not restored(Writer(root), "clear")
    clear(busy)
    assert GOAL in restored(Writer(root), "clear")


def test_two_terminals_that_clear_at_once_are_told_apart(busy, root):
    ask_for_handoff(register(busy, 2**30))
    clear(busy)
    clear(register(Writer(root), 2**30 + 1))
    assert not restored(register(Writer(root), 2**30 + 1), "clear")
    assert GOAL in restored(register(Writer(root), 2**30), "clear")


def test_the_client_is_found_before_the_registry_names_its_new_session(busy, root):
    ask_for_handoff(register(busy, os.getpid()))
    clear(busy)
    assert GOAL in run("hook", input=payload(Writer(root), "SessionStart", source="clear")).stdout


@pytest.mark.parametrize("order", [1, -1])
def test_two_terminals_that_cannot_be_told_apart_get_nothing(busy, root, order):
    ask_for_handoff(busy)
    for session in [busy, Writer(root)][::order]:
        clear(session)
    assert not restored(Writer(root), "clear") and not restored(Writer(root), "clear")


def test_a_clear_that_started_no_session_gives_nothing_to_a_later_one(busy, root):
    ask_for_handoff(busy)
    clear(busy)
    age_saved(120)
    assert not restored(Writer(root), "clear") and not saved()


@pytest.mark.parametrize("command", ["hook", "statusline", "status", "config"])
def test_any_command_deletes_stale_handoffs_and_only_those(busy, command):
    ask_for_handoff(busy)
    write_settings("[hooks]\nhandoff = false")
    run(command)
    assert saved()
    age_saved(handoffs.FRESH + 5)
    run(command)
    assert not saved()


def test_a_stale_handoff_is_deleted_unused(busy, root):
    ask_for_handoff(busy)
    clear(busy)
    age_saved(handoffs.FRESH + 5)
    assert not restored(Writer(root), "clear") and not saved()


def test_a_saved_handoff_is_redacted_private_and_can_be_forgotten(busy, workspace):
    busy.prompt("Deploy it to production with the token ghp_" + "a" * 30)
    ask_for_handoff(busy)
    clear(busy)
    (file,) = saved()
    assert "token [redacted]" in file.read_text(encoding="utf-8")
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0
    privacy.forget(workspace, [busy.session_id])
    assert not saved()


def test_each_part_is_optional(busy):
    creep_to(busy, 350_000)
    write_settings("[hooks]\nwake_tray = false\nmessages = false\nhandoff = false")
    assert not fire(busy, "PreCompact") and not message(busy)
    assert not saved() and not feed.folder().exists()
    write_settings("[hooks]\nmessages = false")
    assert not message(busy) and list(feed.folder().iterdir())


def test_the_command_answers_in_json(busy):
    assert run("hook", input=payload(busy, "PreCompact")).stdout.startswith("Keep the following")
    done = run("hook", input=payload(busy, "SessionStart", source="compact"))
    assert json.loads(done.stdout)["hookSpecificOutput"]["hookEventName"] == "SessionStart"


def test_it_never_fails(busy):
    paths.data_file("").write_text("a file in place of the folder")
    for arguments, data in (["--bad", "x"], "{"), ([], ""), ([], payload(busy, "PreCompact")):
        done = run("hook", *arguments, input=data)
        assert (done.returncode, done.stderr) == (0, "")
        assert GOAL in done.stdout if "PreCompact" in data else not done.stdout
