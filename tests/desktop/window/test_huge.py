"""A huge session shows its present first, and its earlier items only when they are asked for."""

import json
from functools import partial

import pytest

from brimful.services.monitor import open_session
from brimful.services.session import earlier_cycles, inspection
from tests.helpers import report_of, use, wait_until


@pytest.fixture
def huge(session, monkeypatch):
    monkeypatch.setattr(open_session, "HUGE", 0)
    monkeypatch.setattr(open_session, "LONG", 0)
    monkeypatch.setattr(inspection, "LONG", 0)
    monkeypatch.setattr(earlier_cycles, "_MARKED_REQUESTS", 2)
    monkeypatch.setattr(earlier_cycles, "_MOST_MARKS", 0)
    session.title("Cart work")
    for cycle in range(4):
        session.prompt(f"Read the files of part {cycle}.")
        for number in range(5):
            use(session, 20_000 + 900 * number, "Read", "x = 1\n" * 200, file_path=f"/{number}.py")
        session.compact(25_000)
    session.prompt("Go on.")
    use(session, 21_000, "Bash", "ok\n" * 200, command="pytest")
    return session


@pytest.fixture
def seen():
    """Each report, with the cost that the header showed for it."""
    return []


@pytest.fixture
def page(show, wait, huge, seen):
    window = show()
    window.show_history()
    page = window.session
    page.reported.connect(lambda report: seen.append((report, page.header.facts["Cost"].text())))
    window.show_session(huge.session_id)
    wait(lambda: page.report and not page.report.pending)
    return page


def test_the_present_comes_first_with_no_figure_that_needs_the_past(page, huge, seen):
    (first, cost), whole = seen[0], report_of(huge)
    assert (first.status.context, first.composition) == (whole.status.context, whole.composition)
    assert first.status.title == "Cart work"
    assert (cost, first.cost.usd, first.steps, first.clues) == ("being read…", None, (), ())


def test_the_cost_and_the_chart_are_whole_while_earlier_items_wait_to_be_asked_for(
    page, huge, wait
):
    whole = report_of(huge)
    assert page.report.cost == whole.cost
    assert [step.context for step in page.report.steps] == [step.context for step in whole.steps]
    assert [turn.usd for turn in page.report.turns] == [turn.usd for turn in whole.turns]
    assert len(page.report.items) < len(whole.items) and page.read_all.isVisible()
    page.read_all.click()
    wait(lambda: not page.report.partial)
    assert page.report.items == whole.items and not page.read_all.isVisible()


def test_going_to_an_early_request_reads_its_items(page, wait):
    page.show_moment(2)
    wait(lambda: page.tab.moment == 2)
    assert [item.label for item in page.report.in_context(2)].count("Read 0.py") == 1


def test_a_rewind_to_a_row_that_was_let_go_is_followed(page, huge, wait):
    early = next(line for line in huge.path.read_text().splitlines() if "tool_result" in line)
    huge.tip = json.loads(early)["uuid"]
    huge.prompt("Start again from the first file.")
    whole = report_of(huge)
    wait(lambda: page.report.status.context == whole.status.context)
    assert page.report.composition == whole.composition


def test_glances_that_queued_up_are_drawn_once(show, wait, session):
    session.register()
    session.reply(20_000)
    worker, drawn, read = show().worker, [], []
    wait(lambda: worker.glance.live)
    worker.glanced.connect(lambda glance: drawn.append(glance.shown.last_request_tokens))

    def has_read(context):
        worker.tell(lambda monitor: read.append(monitor.live.rows[0].status.last_request_tokens))
        return read and read[-1] == context

    for context in 21_000, 22_000, 23_000, 24_000:  # the interface handles no event meanwhile
        session.reply(context, 0)
        wait_until(partial(has_read, context))
    wait(lambda: 24_000 in drawn)
    assert 21_000 not in drawn
