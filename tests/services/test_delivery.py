"""Each warning is shown once, by the tray and by the hook, until the fill has fallen."""

import errno
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from brimful import paths
from brimful.demo.writer import Writer
from brimful.services.embedded import hooks
from brimful.store import shown_alerts
from tests.helpers import payload, run, use, wait_until, write_settings
from tests.monitoring import running


@pytest.fixture
def live(root):
    write_settings("[levels]\nrunway_requests = 0")  # so that the fill alone sets the level
    session = Writer(root)
    session.prompt("Start")
    session.reply(30_000, 0)
    session.register()
    return session


def message(session, event="PostToolUse"):
    answer = hooks.handle(json.dumps(payload(session, event)).encode())
    return (answer or {}).get("systemMessage")


@pytest.fixture(params=["tray", "hook"])
def warns(request, live):
    """Adds a request to the session, and tells whether that brought a warning or a critical one."""
    if request.param == "hook":

        def from_hook(context):
            live.reply(context, 0)
            return "% full" in (message(live) or "")

        yield from_hook
        return

    def from_tray(context):
        live.reply(context, 0)
        with running() as tray:  # a new start each time, so that nothing rests on memory
            tray.sees(live, context)
        return any(alert.mark for alert in tray.alerts)

    yield from_tray


def test_a_rewind_arms_the_warnings_again(live, warns):
    early = live.tip
    for _ in range(2):
        assert [warns(each) for each in (320_000, 321_000, 356_000)] == [True, False, True]
        live.tip = early
        live.prompt("Try another way")
        assert not warns(31_000)


def test_a_fall_that_nobody_saw_counts_too(live, warns):
    early = live.tip
    assert warns(356_000)
    wait_until(lambda: live.prompt("Go on")["timestamp"] != live.prompt("Go on")["timestamp"])
    live.tip = early
    live.reply(31_000)
    assert warns(356_500) and not warns(357_000)


def test_a_partial_fall_arms_only_the_level_that_it_left(warns):
    fills = 356_000, 320_000, 322_000, 355_000
    assert [warns(each) for each in fills] == [True, False, False, True]


def test_a_fill_that_hovers_at_a_level_does_not_flap(warns):
    fills = 313_000, 305_000, 314_000, 300_000, 315_000
    assert [warns(each) for each in fills] == [True, False, False, False, False]


def test_a_slightly_higher_limit_arms_the_warning_again(warns):
    assert warns(315_000)
    write_settings("[levels]\nrunway_requests = 0\n[limits.models]\nopus = 420000")
    assert [warns(each) for each in (316_000, 360_000, 361_000)] == [False, True, False]


def test_a_warning_that_a_short_runway_brought_does_not_flap(live, warns):
    write_settings("[levels]\nrunway_requests = 60")
    assert [warns(each) for each in (250_000, 249_000, 251_000)] == [True, False, False]


def test_a_warning_that_was_not_shown_is_tried_again_with_new_figures(live):
    with running(can_show=False) as tray:
        tray.grow(live, 320_000)
        wait_until(lambda: len(tray.refused) > 1)
        assert [alert.retry for alert in tray.refused[:2]] == [False, True]
    with running(can_show=False) as tray:
        wait_until(lambda: tray.refused)
        tray.grow(live, 356_000)
        tray.can_show = True
        wait_until(lambda: tray.alerts)
        tray.grow(live, 357_000)
    assert tray.keys == ["critical:0"] and "97%" in tray.alerts[0].title


def test_a_warning_that_has_become_untrue_is_never_shown(live):
    with running(can_show=False) as tray:
        use(live, 20_000, "Read", "total = price\n" * 400, file_path="lock.json")
        tray.grow(live, 356_000)
        live.compact(367_000)
        tray.grow(live, 30_000)
        wait_until(lambda: sum("compacted" in alert.title for alert in tray.refused) > 1)
        tray.grow(live, 31_000, 32_000)
        tray.can_show = True
        wait_until(lambda: tray.alerts)
        tray.grow(live, 33_000)
    assert tray.keys == ["compaction"] and "lock.json" in tray.alerts[0].body


def test_a_warning_held_by_a_snooze_survives_a_restart(live):
    with running() as tray:
        tray.monitor.post(lambda: tray.monitor.outbox.snooze(True))
        tray.grow(live, 40_000, 320_000)
    assert not tray.alerts
    with running() as tray:
        tray.sees(live, 320_000)
    assert tray.keys == ["warning:0"]


def refuse_new_files(patch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    patch.setattr(paths, "create", full)


def test_with_no_room_even_for_a_name_the_tray_warns_once_and_records_it_later(live, monkeypatch):
    with running() as tray:
        with monkeypatch.context() as patch:
            refuse_new_files(patch)
            tray.grow(live, 320_000, 321_000, 322_000)
        wait_until(lambda: list(shown_alerts.folder().iterdir()))
    assert tray.keys == ["warning:0"]
    with running() as tray:
        tray.grow(live, 323_000)
    assert not tray.alerts


def test_with_no_room_even_for_a_name_the_hook_keeps_its_message_for_later(live, monkeypatch):
    live.reply(320_000)
    with monkeypatch.context() as patch:
        refuse_new_files(patch)
        assert not any(message(live, event) for event in ("PostToolUse", "Stop"))
    assert message(live) and not message(live)


def test_a_disk_that_takes_no_data_neither_stops_nor_repeats_the_hooks_message(live):
    resource = pytest.importorskip("resource")
    live.reply(320_000)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        said = [message(live, event) for event in ("PostToolUse", "Stop") * 2]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert list(map(bool, said)) == [True, False, False, False]


def test_a_busy_ledger_does_not_hold_up_the_hooks_message(live, workspace):
    live.reply(320_000)
    with workspace.ledger.transaction():
        assert message(live) and not message(live)
    assert not message(live)


def test_hooks_that_run_at_once_give_one_message(live):
    live.reply(320_000)
    data = json.dumps(payload(live, "PostToolUse"))
    with ThreadPoolExecutor(6) as pool:
        said = list(pool.map(lambda _: run("hook", input=data).stdout, range(6)))
    assert sum(map(bool, [*said, message(live)])) == 1


def test_the_tray_and_the_hook_each_give_the_warning(live):
    with running() as tray:
        tray.grow(live, 320_000)
    assert tray.keys == ["warning:0"] and "87%" in message(live)


def test_warnings_that_an_earlier_ledger_recorded_are_not_repeated(live, workspace, warns):
    with workspace.ledger.transaction() as db:
        rows = [(live.session_id, key) for key in ("warning:0", "hook:warning:0")]
        db.executemany("INSERT INTO alerts VALUES (?, ?, 367000, 4e9)", rows)
    assert [warns(each) for each in (320_000, 356_000)] == [False, True]
