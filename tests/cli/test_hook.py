import json
import os
import sys
import time

import pytest

from brimful import paths
from brimful.demo.writer import Writer
from brimful.services.embedded import handoffs, hooks
from brimful.services.history import privacy
from brimful.services.monitor.sent_alerts import SentAlerts
from brimful.store import feed
from tests.helpers import run, status_of, use, write_settings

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
    return list(paths.state_file(privacy.HANDOFFS).glob("*"))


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
    assert "85% to auto-compact" in message(session, "UserPromptSubmit")


def test_messages_are_apart_from_the_trays_notifications(session, workspace):
    from brimful.analysis.meter.alerts import level_alert

    creep_to(session, 315_000)
    assert SentAlerts(workspace).is_new(level_alert(status_of(session), workspace.settings), 0)
    write_settings("[notifications]\nwarning = false")
    assert message(session, agent_id="a1") is None
    assert "85%" in message(session)


def test_the_habits_alert(session):
    for step in range(40):
        use(session, 20_000 + step, "Edit", "Done.", file_path=f"/work/shop/{step // 8}.py")
        use(session, 20_000 + step, "Bash", "Exit code 1", error=True, command="make")
    assert "work habits fell" in message(session)
    assert message(session) is None


def test_a_busy_ledger_delays_a_message_and_does_not_repeat_it(session, workspace):
    creep_to(session, 315_000)
    with workspace.ledger.transaction():
        assert message(session) is None
    assert message(session) and not message(session)


def test_the_handoff_comes_back_once_after_a_compaction(busy):
    assert fire(busy, "PreCompact") is None
    busy.compact(367_000)
    assert not restored(busy, "startup") and not restored(busy, "resume")
    note = restored(busy, "compact")
    assert GOAL in note and "cart.py" in note
    assert not restored(busy, "compact") and not saved()


def test_a_compaction_never_gets_another_sessions_handoff(busy, root):
    fire(busy, "PreCompact")
    assert not restored(Writer(root), "compact")
    assert GOAL in restored(busy, "compact")


def test_after_clear_it_goes_to_the_new_session_of_that_project(busy, root):
    fire(busy, "SessionEnd", reason="logout")
    assert not saved()
    fire(busy, "SessionEnd", reason="clear")
    assert not restored(Writer(root, cwd="/work/other"), "clear")
    assert GOAL in restored(Writer(root), "clear")


def test_a_stale_handoff_is_deleted_unused(busy):
    fire(busy, "PreCompact")
    os.utime(saved()[0], (old := time.time() - handoffs.FRESH - 5, old))
    assert not restored(busy, "compact") and not saved()


def test_a_saved_handoff_is_redacted_private_and_can_be_forgotten(busy, workspace):
    busy.prompt("Deploy it to production with the token ghp_" + "a" * 30)
    fire(busy, "PreCompact")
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
    run("hook", input=payload(busy, "PreCompact"))
    done = run("hook", input=payload(busy, "SessionStart", source="compact"))
    assert json.loads(done.stdout)["hookSpecificOutput"]["hookEventName"] == "SessionStart"


def test_it_never_fails(busy):
    paths.data_file("").write_text("a file in place of the folder")
    for arguments, data in (["--bad", "x"], "{"), ([], ""), ([], payload(busy, "PreCompact")):
        done = run("hook", *arguments, input=data)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
