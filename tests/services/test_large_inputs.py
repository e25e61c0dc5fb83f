"""The worker takes a large history or a long session in parts, and the result is the same."""

import weakref

import pytest

from brimful.demo.writer import Writer
from brimful.services.history.history import History
from brimful.services.monitor import backlog, listing
from brimful.services.monitor import session as live_session
from brimful.services.session import inspection
from brimful.store import batches, reading
from tests.helpers import LONG_AGO, report_of, use, wait_until
from tests.monitoring import running


def test_a_history_of_many_slices_is_read_whole(root, workspace, monkeypatch):
    monkeypatch.setattr(listing, "_FILES_PER_SLICE", 2)
    monkeypatch.setattr(backlog, "_SUMMED_EVERY", 3)
    writers = [Writer(root, clock=LONG_AGO + 100 * (number * 3 % 7)) for number in range(7)]
    for writer in writers:
        writer.reply(20_000)
    with running() as tray:
        tray.until(lambda glance: glance.indexed is None and glance.shown)
        assert tray.glance.shown.session_id == max(writers, key=lambda w: w.clock).session_id
    writers[3].path.unlink()
    with running() as tray:
        tray.until(lambda glance: glance.indexed is None and glance.shown)
    found = {
        each.session_id: (each.requests, bool(each.path)) for each in History(workspace).sessions
    }
    assert found == {each.session_id: (1, each is not writers[3]) for each in writers}


@pytest.mark.parametrize("clock", [None, LONG_AGO], ids=["live", "ended"])
def test_a_long_session_that_is_saved_in_parts_costs_the_same(root, workspace, monkeypatch, clock):
    monkeypatch.setattr(live_session, "SLICE", 2_000)
    monkeypatch.setattr(batches, "SLICE", 4_000)
    monkeypatch.setattr(reading, "PART", 8_000)
    live = Writer(root, clock=clock)
    for number in range(40):
        use(live, 20_000 + 100 * number, "Read", "x = 1\n" * 100, file_path="/work/cart.py")
    with running() as tray:
        tray.until(lambda glance: glance.shown and glance.indexed is None)
        wait_until(lambda: History(workspace).cost().requests == 40)
    assert History(workspace).cost().usd == pytest.approx(report_of(live).cost.usd)


def test_dropped_evidence_is_freed_without_the_collector(session, workspace):
    use(session, 20_000, "Read", "x = 1\n" * 100, file_path="/work/cart.py")
    opened = inspection.inspect(workspace, workspace.locate(session.session_id))
    opened.advance()
    opened.report()
    left = weakref.ref(opened)
    del opened
    assert left() is None
