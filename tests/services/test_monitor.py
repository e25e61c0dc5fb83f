"""The worker, on real files and real file events, without Qt."""

import shutil
import sqlite3
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress

import pytest
import watchfiles

from brimful import paths
from brimful.clients.claude import roots
from brimful.demo.writer import Writer
from brimful.errors import StoreError
from brimful.services.history import comparison, view
from brimful.services.history.history import History
from brimful.services.monitor import discovery
from brimful.services.monitor.jobs import run_job
from brimful.services.monitor.live import LiveSessions
from brimful.services.monitor.open_session import OpenSession
from brimful.services.session import meter
from brimful.services.session.inspection import Inspection
from brimful.store.ledger import Ledger
from brimful.store.reading import Reading
from tests.helpers import LONG_AGO, run_json, use, wait_until, write_settings
from tests.monitoring import running


@pytest.fixture
def live(root):
    """Live by its recent writes, as with an old client, so that a test can have several."""
    return Writer(root)


def test_an_append_arrives_by_a_file_event(live):
    live.reply(20_000)
    with running(tick=600) as tray:
        tray.until(lambda glance: glance.live and glance.indexed is None)
        tray.grow(live, 21_000, 22_000)
        assert tray.glance.shown.context.tokens == 22_000


def test_each_level_alerts_once_a_cycle_across_restarts(live):
    with running() as tray:
        tray.grow(live, 300_000, 305_000, 312_000, 313_000, 311_000, 314_000, 349_000, 350_000)
    assert tray.keys == ["warning:0", "critical:0"]
    assert "85%" in tray.alerts[0].title and "requests" in tray.alerts[0].body
    with running() as tray:
        tray.grow(live, 351_000)
        use(live, 352_000, "Read", "total = price\n" * 4000, file_path="/work/lock.json")
        live.compact(367_000)
        wait_until(lambda: tray.alerts)
        tray.grow(live, 312_000)
    assert tray.keys == ["compaction", "warning:1"]
    assert "lock.json" in tray.alerts[0].body


def test_a_jump_to_critical_sends_no_warning_after_it(live):
    with running() as tray:
        tray.grow(live, 350_000, 320_000)
    assert tray.keys == ["critical:0"]


def test_a_refuted_limit_arms_the_warning_again(live):
    with running() as tray:
        tray.grow(live, 320_000, 380_000, 381_000, 830_000)
    assert tray.keys == ["warning:0", "critical:0", "warning:0"]


def test_old_history_is_quiet_and_shows_as_stale(session):
    session.reply(360_000)
    session.compact(367_000)
    session.reply(360_000)
    with running() as tray:
        tray.until(lambda glance: glance.shown and glance.indexed is None)
    assert (tray.alerts, tray.glance.live, tray.glance.shown.live) == ([], (), False)


def test_an_unknown_limit_is_told_once_for_the_model(root):
    with running() as tray:
        for _ in range(2):
            tray.grow(Writer(root, model="glm-5"), 20_000)
    assert tray.keys == ["unknown_limit:glm-5"]


def test_a_costly_cache_is_told_of_shortly_before_it_expires(root):
    with running() as tray:
        for number, (context, age, status) in enumerate(
            [
                (200_000, 3400, "idle"),
                (200_000, 1000, "idle"),
                (20_000, 3400, "idle"),
                (200_000, 3400, "busy"),
            ]
        ):
            session = Writer(root, str(number), clock=time.time() - age)
            session.register(status=status)
            tray.grow(session, context)
    assert [(alert.session_id, alert.key[:5]) for alert in tray.alerts] == [("0", "cache")]


def test_high_clues_are_rate_limited(live):
    with running() as tray:
        use(live, 20_000, "Read", "total = price\n" * 12_000, file_path="a")
        wait_until(lambda: tray.alerts)
        use(live, 80_000, "Read", "price = total\n" * 12_000, file_path="b")
        live.compact(367_000)  # its alert shows that the clues before it have been looked at
        wait_until(lambda: "compaction" in tray.keys)
    assert [key.partition(":")[0] for key in tray.keys] == ["clue", "compaction"]


def test_which_session_the_pie_follows(root):
    typed, busy, other = (Writer(root, name) for name in ("typed", "busy", "other"))
    with running() as tray:
        busy.prompt("first")
        time.sleep(0.01)
        typed.prompt("second")
        tray.grow(typed, 20_000)
        tray.grow(busy, 300_000, 301_000)
        assert tray.glance.shown.session_id == "typed"
        tray.grow(busy, 312_000)
        tray.grow(other, 320_000, 321_000)
        assert tray.glance.shown.session_id == "busy"  # no flicker to the slightly fuller one
        tray.grow(other, 350_000)
        assert tray.glance.shown.session_id == "other"
        tray.monitor.post(lambda: tray.monitor.pin("typed"))
        tray.until(lambda glance: glance.shown.session_id == "typed")


def test_the_registry_is_followed(session):
    session.reply(20_000)
    with running() as tray:
        entry = session.register(status="waiting")
        tray.until(lambda glance: [status.activity for status in glance.live] == ["waiting"])
        entry.unlink()
        tray.until(lambda glance: glance.shown and not glance.live)
        assert tray.glance.shown.session_id == session.session_id


def test_a_moved_transcript_is_followed_and_a_deleted_one_keeps_its_cost(live):
    with running() as tray:
        tray.grow(live, 20_000)
        moved = live.path.parent.with_name("elsewhere") / live.path.name
        moved.parent.mkdir()
        live.path = live.path.rename(moved)
        tray.grow(live, 30_000)
        live.path.unlink()
        tray.until(lambda glance: not glance.live)
    assert run_json("cost")["requests"] == 2


@pytest.mark.skipif(sys.platform == "win32", reason="under Wine a watched folder cannot go")
def test_a_root_may_appear_vanish_and_return(root):
    with running() as tray:
        for context in 20_000, 30_000:
            tray.until(lambda glance: not glance.live and glance.indexed is None)
            tray.grow(Writer(root), context, context + 1)
            shutil.rmtree(root)
        assert tray.glance.problem is None


def test_without_file_events_it_polls(live, monkeypatch):
    def exhausted(*paths, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", exhausted)
    with running() as tray:
        tray.grow(live, 20_000)
        tray.grow(Writer(live.root), 30_000, 31_000)
        assert len(tray.glance.live) == 2


def test_a_mount_is_polled_and_not_watched(live, monkeypatch):
    watched = []
    monkeypatch.setattr(discovery, "is_remote", lambda folder: folder.name == "projects")
    monkeypatch.setattr(watchfiles, "watch", lambda *paths, **options: watched.extend(paths) or ())
    with running() as tray:
        tray.until(lambda glance: glance.indexed is None)
        tray.grow(live, 20_000, 21_000)
    assert live.root / "projects" not in watched


def test_waking_from_sleep_reads_what_was_missed(live, monkeypatch):
    monkeypatch.setattr(watchfiles, "watch", lambda *paths, **options: ())
    live.reply(20_000)
    with running() as tray:
        tray.until(lambda glance: glance.indexed is None)
        time.sleep(0.5)
        (missed := Writer(live.root)).reply(30_000)
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + 300)
        tray.sees(missed, 30_000)


def test_settings_apply_at_once_and_a_bad_file_keeps_the_last_good_ones(live):
    with running() as tray:
        tray.grow(live, 100_000)
        write_settings("[limits.models]\nopus = 200000")
        tray.until(lambda glance: glance.shown.fill == 0.5)
        write_settings("[levels]\nwarning = 500")
        tray.until(lambda glance: "levels.warning" in (glance.problem or ""))
        tray.grow(live, 110_000)
        assert tray.glance.shown.fill == 0.55


def test_an_exception_shows_as_stale_and_the_worker_goes_on(live, monkeypatch):
    def fail(self):
        raise KeyError("text of a transcript")

    with running() as tray:
        tray.grow(live, 20_000)
        with monkeypatch.context() as patch:
            patch.setattr(LiveSessions, "read", fail)
            live.reply(21_000)
            tray.until(lambda glance: glance.stale)
            assert "KeyError" in tray.glance.problem and "text of" not in tray.glance.problem
        tray.grow(live, 30_000)


def test_a_full_disk_stops_no_warning_and_loses_no_request(live, monkeypatch):
    def full(*arguments):
        raise StoreError("Cannot use the ledger: database or disk is full")

    with running() as tray:
        with monkeypatch.context() as patch:
            patch.setattr(Ledger, "transaction", full)
            Writer(live.root, clock=LONG_AGO).reply(20_000)
            tray.grow(live, 320_000, 321_000)
            tray.until(lambda glance: "disk is full" in (glance.problem or ""))
        tray.grow(live, 322_000)
        wait_until(lambda: count_requests() == 4)
    assert tray.keys == ["warning:0"]


def count_requests():
    with suppress(sqlite3.Error), closing(sqlite3.connect(paths.data_file("ledger.db"))) as db:
        return db.execute("SELECT count(*) FROM requests").fetchone()[0]
    return None


def test_a_damaged_ledger_is_set_aside_and_rebuilt(session, live):
    session.reply(20_000)
    paths.write_atomically(paths.data_file("ledger.db"), b"not a database" * 100)
    with running() as tray:
        tray.grow(live, 320_000)
        tray.until(lambda glance: "damaged" in (glance.problem or ""))
        wait_until(lambda: count_requests() == 2)
    (aside,) = paths.data_file("").glob("ledger.damaged-*")
    assert aside.read_bytes() == b"not a database" * 100


def test_an_idle_worker_writes_nothing(session, live):
    session.reply(20_000)
    with running() as tray:
        tray.grow(live, 20_000)
        wait_until(lambda: count_requests() == 2)
        time.sleep(0.5)
        files = [path for path in paths.data_file("").iterdir() if not path.name.endswith("-shm")]
        before = [path.stat().st_mtime_ns for path in files]
        tray.monitor.post(lambda: tray.monitor.changed(()))
        time.sleep(0.8)
        assert [path.stat().st_mtime_ns for path in files] == before


def test_of_two_copies_the_one_being_written_is_followed(live):
    live.reply(20_000)
    shutil.copytree(
        live.path.parent, live.path.parent.with_name("backup"), copy_function=shutil.copy
    )
    live.register()
    with running() as tray:
        tray.sees(live, 20_000)
        tray.grow(live, 360_000)


def test_listing_a_huge_history_holds_up_nothing(live, monkeypatch):
    live.reply(20_000)
    live.register()
    source, listing, seen = roots.outside_source(live.path), threading.Event(), threading.Event()

    def endless(root):
        listing.set()
        while not seen.wait(0.0001):
            yield source

    monkeypatch.setattr(roots, "list_sources", endless)
    with running() as tray:
        try:
            wait_until(listing.is_set)
            tray.grow(live, 50_000, 60_000)
            assert tray.glance.indexed is not None
        finally:
            seen.set()


def test_a_locked_ledger_holds_up_nothing(live):
    with running() as tray:
        tray.grow(live, 20_000)
        wait_until(lambda: count_requests() == 1)
        with closing(sqlite3.connect(paths.data_file("ledger.db"))) as other:
            other.execute("BEGIN IMMEDIATE")
            for context in 21_000, 22_000, 320_000:
                tray.grow(live, context)
                time.sleep(0.2)
            assert run_json("status")["last_request_tokens"] == 320_000
        wait_until(lambda: count_requests() == 4)
    assert tray.keys == ["warning:0"] and tray.glance.problem is None


def test_each_compaction_is_announced_by_title_while_the_window_always_has_work(root):
    session = Writer(root)
    session.title("Fix the cart")
    session.register()
    with running(patience=0.05) as tray:
        endless = iter(lambda: time.sleep(0.002), "never")
        tray.start(endless)
        for cycles in 1, 2, 3:
            use(session, 30_000, "Read", "text " * 200, file_path="cart.py")
            tray.grow(session, 366_000)
            session.compact(367_000)
            wait_until(lambda cycles=cycles: tray.keys.count("compaction") == cycles)
    titles = [alert.title for alert in tray.alerts if alert.key.startswith("compaction")]
    assert titles == ["shop · Fix the cart was auto-compacted"] * 3


def test_a_long_session_shows_its_present_before_its_past_is_read(live, monkeypatch):
    monkeypatch.setattr(meter, "LONG", 0)
    for _ in range(3):
        live.reply(366_000)
        live.compact(367_000)
    live.reply(50_000, 0)
    live.register()
    with running() as tray:
        tray.until(lambda glance: glance.shown and glance.shown.requests == 4)
    first = tray.glances[0].shown
    assert first.context.tokens == 50_000 and first.requests < 4


@pytest.mark.parametrize(
    ("owner", "method"),
    [(meter.Meter, "__init__"), (meter.Meter, "status"), (meter.Meter, "save"),
     (Reading, "advance"), (Inspection, "advance")],
)  # fmt: skip
def test_an_exception_in_one_session_silences_no_other(root, monkeypatch, owner, method):
    real = getattr(owner, method)

    def fail(self, *arguments, **options):
        result = real(self, *arguments, **options)
        source = self.source if owner is Reading else self.gauge.place.source
        if source.session_id == "broken":
            raise KeyError("text of a transcript")
        return result

    broken, sound = Writer(root, "broken"), Writer(root, "sound")
    broken.reply(20_000)
    Writer(root, "old", clock=LONG_AGO).reply(20_000)
    with running() as tray:
        with monkeypatch.context() as patch:
            patch.setattr(owner, method, fail)
            broken.reply(21_000)
            tray.until(lambda glance: "KeyError" in (glance.problem or ""))
            tray.grow(sound, 320_000)
            assert tray.glance.shown.session_id == "sound" and not tray.glance.stale
            sound.compact(367_000)
            wait_until(lambda: tray.keys == ["warning:0", "compaction"])
            wait_until(lambda: (count_requests() or 0) >= 2)
        tray.grow(broken, 350_000)
        wait_until(lambda: "critical:0" in tray.keys)


@contextmanager
def locked(path, mode="NORMAL"):
    with closing(sqlite3.connect(path)) as other:
        other.execute(f"PRAGMA locking_mode = {mode}")
        other.execute("BEGIN EXCLUSIVE")
        yield


def test_a_locked_evidence_cache_holds_up_nothing(session, live):
    session.reply(20_000)
    run_json("stats")
    answers = []
    with locked(paths.cache_file("evidence.db"), "EXCLUSIVE"), running() as tray:
        tray.until(lambda glance: glance.indexed is None)
        tray.start(job(lambda: comparison.stats(History(tray.monitor.workspace)), answers))
        wait_until(lambda: answers)
        tray.grow(live, 320_000)
    assert isinstance(answers[0], comparison.Stats)
    assert tray.keys == ["warning:0"] and tray.glance.problem is None


def job(call, answers):
    return run_job(call, each=None, then=answers.append, failed=answers.append)


def test_a_job_outlasts_a_busy_ledger_and_holds_up_no_warning(session, live):
    session.reply(20_000)
    tries, answers = [], []

    def sessions():
        tries.append(None)
        return view.sessions(tray.monitor.workspace)

    with running() as tray:
        wait_until(lambda: count_requests() == 1)
        with locked(paths.data_file("ledger.db")):
            tray.start(job(sessions, answers))
            wait_until(lambda: len(tries) > 1)
            tray.grow(live, 320_000)
            wait_until(lambda: tray.alerts)
            assert not answers
        wait_until(lambda: answers)
    assert session.session_id in [each.session_id for each in answers[0]]


def test_a_root_that_is_handed_over_is_watched_and_stays_out_of_the_totals(live, tmp_path):
    guest, answers, reports = Writer(tmp_path / "work account"), [], []
    guest.reply(20_000)
    with running() as tray:
        opened = OpenSession(tray.monitor)
        tray.monitor.post(lambda: tray.monitor.add_roots([guest.root, live.root]))
        tray.grow(guest, 320_000)
        tray.grow(live, 350_000)
        tray.monitor.post(lambda: opened.follow(guest.session_id, "", reports.append, print))
        wait_until(lambda: reports and count_requests() == 3)
        tray.start(job(lambda: view.sessions(tray.monitor.workspace), answers))
        wait_until(lambda: answers)
    assert tray.keys == ["warning:0", "critical:0"]
    assert [each.session_id for each in answers[0]] == [live.session_id]
    assert run_json("cost")["requests"] == 1
