"""Who needs the user, and when a plan runs out, from the worker and from the command line."""

import json
import shutil
import subprocess
import time

import pytest

from brimful.analysis.meter import needs, plan
from brimful.demo.writer import Writer
from brimful.model.plan import FIVE_HOURS, WEEK, PlanReading, PlanWindow
from brimful.store import shown_alerts
from tests.crowd import URGENT_FIRST, crowd, fail, finish, wait_for_permission, working
from tests.helpers import payload, run, run_json, wait_until, write_settings
from tests.monitoring import running

STOPS = {
    "waiting": (wait_for_permission, "Needs you: shop · Cart work", "Asks to run “npm test”"),
    "failed": (fail, "Stopped: shop · Cart work", "Stopped on an error"),
    "finished": (finish, "Finished: shop · Cart work", "Finished after 5 min"),
}


def told_before_a_control(tray, root):
    """What was announced by the time that a later, plain case has been."""
    fail(control := working(root, "control"), slot=99)
    wait_until(lambda: control.session_id in [alert.session_id for alert in tray.alerts])
    return [alert.title for alert in tray.alerts if alert.session_id != control.session_id]


@pytest.mark.parametrize("kind", STOPS)
def test_each_stop_is_told_once_even_across_a_restart_and_ends_with_an_answer(root, kind):
    stop, title, body = STOPS[kind]
    stop(session := working(root))
    with running() as tray:
        wait_until(lambda: tray.alerts)
        assert [(alert.title, alert.body) for alert in tray.alerts] == [(title, body)]
    with running() as tray:
        tray.until(lambda glance: glance.needs)
        assert told_before_a_control(tray, root) == []
        session.prompt("Go on")
        session.register()
        tray.until(lambda glance: not glance.is_needed(glance.row(session.session_id)))


@pytest.mark.parametrize("kind", STOPS)
@pytest.mark.parametrize("why_not", ["switched off", "script", "in front"])
def test_what_is_not_told(root, kind, why_not):
    session = working(root)
    if why_not == "switched off":
        write_settings(f"[notifications]\n{kind} = false")
    with running() as tray:
        if why_not == "in front":
            tray.in_front.add(session.session_id)
        entry = {"entrypoint": "sdk-cli" if why_not == "script" else "cli"}
        session.register(**entry)
        tray.until(lambda glance: glance.rows and glance.rows[0].status.live_basis == "observed")
        STOPS[kind][0](session, **entry)
        tray.until(lambda glance: glance.rows[0].attention.state != "working")
        working(root, "later", context=320_000).register(slot=2)
        wait_until(lambda: tray.alerts)
        assert tray.keys == ["warning:0"] and not tray.glance.needs


def test_a_dialog_a_short_turn_and_an_old_failure_are_not_told(root):
    wait_for_permission(working(root), slot=1, waitingFor="dialog open")
    finish(working(root, ago=60), slot=2)
    old = working(root, ago=3_000)
    old.clock = time.time() - 2_000
    fail(old, slot=3)
    with running() as tray:
        tray.until(lambda glance: len(glance.rows) == 3)
        assert told_before_a_control(tray, root) == []
        assert [row.group for row in tray.glance.rows] == ["Failed", "Failed", "Finished", "Idle"]


def test_a_wait_is_told_when_it_has_lasted_and_the_user_has_looked_away(root):
    session = working(root)
    with running() as tray:
        tray.in_front.add(session.session_id)
        wait_for_permission(session, ago=needs.PATIENCE - 0.5)
        assert told_before_a_control(tray, root) == []
        tray.in_front.clear()
        wait_until(lambda: len(tray.alerts) == 2)
        row = tray.glance.row(session.session_id)
    wanted = tray.glance.settings.notifications
    assert needs.due_at(row, wanted, time.time()) == row.attention.since + 10


def test_a_session_keeps_one_record_however_often_it_waits(root):
    session = working(root)
    with running() as tray:
        for count in 1, 2, 3:
            wait_for_permission(session)
            wait_until(lambda count=count: len(tray.alerts) == count)
    assert len(list(shown_alerts.folder().iterdir())) == 1


def test_the_command_lists_live_sessions_as_the_tray_does(root, session):
    session.reply(30_000)  # it ended long ago
    made = crowd(root)
    found = run_json("sessions", "--live")
    assert [each["title"] for each in found] == URGENT_FIRST
    states = "waiting failed working done working done".split()
    assert [each["state"] for each in found] == states
    assert (found[2]["level"], round(found[2]["fill"], 2)) == ("warning", 0.88)
    assert found[0]["resume"].endswith(f"claude --resume {made['Cart work'].session_id}")
    assert [e["title"] for e in run_json("sessions", "--live", "--project", "api")] == [
        "Rate limits"
    ]
    assert "shop · Cart work" in run("sessions", "--live").stdout.splitlines()[1]
    assert len(run("sessions", "--live", "--csv").stdout.splitlines()) == 7

    with running() as tray:
        tray.until(lambda glance: len(glance.needs) == 3)
        tray.monitor.post(lambda: tray.monitor.needs.mark_seen(made["Release notes"].session_id))
        tray.until(lambda glance: len(glance.needs) == 2)
        order = [status.title for status in tray.glance.live]
    assert [each["title"] for each in run_json("sessions", "--live")] == order != URGENT_FIRST


def test_no_two_rows_read_the_same(root):
    for slot, branch in enumerate(("main", "main", "fix"), 1):
        (session := working(root)).reply(80_000, gitBranch=branch)
        session.register(slot=slot)
    with running() as tray:
        tray.until(lambda glance: len({row.label for row in glance.rows}) == 3)
        assert "shop · Cart work · fix" in [row.label for row in tray.glance.rows]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_project_has_one_name_everywhere(root, tmp_path):
    def git(*words):
        identity = "-c", "user.name=a", "-c", "user.email=a@example.com"
        subprocess.run(["git", *identity, *map(str, words)], check=True, capture_output=True)

    git("init", shop := tmp_path / "shop")
    git("-C", shop, "commit", "--allow-empty", "-m", "Start")
    git("-C", shop, "worktree", "add", tmp_path / "shop-fix")
    wanted = {"shop-fix": "shop", "a/api": "a/api", "b/api": "b/api"}
    for slot, folder in enumerate(wanted, 1):
        session = Writer(root, cwd=str(tmp_path / folder))
        session.title(folder)
        session.reply(30_000)
        session.register(slot=slot)
    with running() as tray:
        tray.until(lambda glance: {s.title: s.project_name for s in glance.live} == wanted)
    for each in run_json("sessions"):
        assert each["project_name"] == wanted[each["title"]]
        assert run_json("status", each["session_id"])["project_name"] == each["project_name"]


NOW = 1_800_000_000


def reading(used, minutes_ago=0, resets_in=150, minutes=FIVE_HOURS):
    window = PlanWindow(minutes=minutes, used=used, resets_at=NOW + resets_in * 60)
    return PlanReading(time=NOW - minutes_ago * 60, windows=(window,))


@pytest.mark.parametrize(
    ("readings", "minutes_left"),
    [
        ([reading(0.4, 30), reading(0.6)], 60),
        ([reading(0.6)], 100),  # the pace since the window began
        ([reading(0.4)], None),  # that pace lasts until the reset
        ([reading(0.6, 100), reading(0.6)], None),  # a burst that has stopped
        ([reading(0.1, 140), reading(0.3, 70), reading(0.7)], 45),  # the last hour counts
        ([reading(0.4, 90), reading(0.6, 60)], None),  # too old to tell
        ([reading(0.4, 30), reading(0.6), reading(0.4, 30)], 60),  # an idle session repeats itself
        ([reading(0.9, 30, resets_in=-5), reading(0.1, resets_in=295)], None),  # a new window
        ([reading(0.5, minutes=WEEK, resets_in=5 * 24 * 60)], 2 * 24 * 60),
        ([reading(1)], None),
    ],
)
def test_the_forecast(readings, minutes_left):
    known = []
    for each in readings:
        known = plan.with_reading(known, each)
    moment = plan.runs_out(*known, NOW)
    assert (moment and round((moment - NOW) / 60)) == minutes_left


def test_a_plan_that_runs_out_is_told_once_with_who_uses_it(root):
    large, small = working(root, "api", context=240_000), working(root, context=60_000)
    large.register(slot=1)
    small.register(slot=2)
    now = time.time()
    with running() as tray:
        tray.until(lambda glance: glance.today and len(glance.rows) == 2)
        for percent in 62, 70:
            limits = {"five_hour": {"used_percentage": percent, "resets_at": now + 9_000 + percent}}
            run("statusline", input=json.dumps(payload(large) | {"rate_limits": limits}))
            tray.until(lambda g, n=percent: g.plans and g.plans[0].outlook.window.used == n / 100)
            wait_until(lambda: tray.alerts)
        (alert,) = tray.alerts
    assert alert.title == "62% of the 5-hour plan is used"
    assert "full at about" in alert.body and "api · Cart work (80%)" in alert.body
