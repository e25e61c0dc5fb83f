from datetime import date, timedelta

import pytest
from PySide6.QtCore import QDate, QPointF

from brimful.demo.writer import Writer
from tests.helpers import LONG_AGO, use


@pytest.fixture
def sessions(root):
    found = {}
    for day, (title, project) in enumerate((("Tax", "shop"), ("Cart", "shop"), ("Guide", "docs"))):
        session = found[title] = Writer(root, cwd=f"/work/{project}", clock=LONG_AGO + day * 86_400)
        session.title(title)
        session.prompt("Go on")
        use(session, 20_000 + 9_000 * day, "Bash", f"the {title} marker", command="make")
        session.reply(50_000)
    return found


@pytest.fixture
def window(show, sessions, wait):
    window = show()
    window.show_history()
    wait(lambda: window.history.view and window.sidebar.sessions)
    return window


def names(table):
    return [session.name for session in table.rows]


def test_a_bar_leads_to_its_sessions_and_a_row_to_its_session(window, wait):
    spend = window.history.spend
    assert names(spend.table) == ["Guide", "Cart", "Tax"]
    spend.days.step(1)
    wait(lambda: names(spend.table) == ["Tax"])
    spend.by.choose("project")
    wait(lambda: spend.ranked.rows)
    spend.ranked.click(QPointF(0, 0))
    wait(lambda: names(spend.table) == ["Cart", "Tax"])
    spend.table.selectRow(1)
    spend.open.click()
    wait(lambda: window.session.report)
    assert "Tax" in window.windowTitle()


def test_dates_narrow_it_and_reversed_ones_are_explained(window, wait):
    page = window.history
    day = QDate.fromString(page.view.cost.rows[1].key, "yyyy-MM-dd")
    page.range.choose("dates")
    page.since.setDate(day)
    page.until.setDate(day)
    wait(lambda: names(page.spend.table) == ["Cart"])
    page.until.setDate(day.addDays(-3))
    wait(lambda: "wrong way round" in page.totals.text())


def test_project_details_and_comparison(window, wait):
    page = window.history
    page.spend.table.selectAll()
    page.spend.compare.click()
    wait(lambda: page.compare.get().compared)
    assert [len(curve.getData()[0]) for curve in page.compare.get().plot.curves[:3]] == [2, 2, 2]
    page.spend.project_asked.emit("/work/shop")
    wait(lambda: page.project.get().stats)
    assert len(page.project.get().plot.starts) == 2
    assert [tool.name for tool in page.project.get().spenders.rows] == ["Bash"]
    page.project.get().spenders.opened.emit(page.project.get().spenders.rows[0])
    assert (page.tabs.currentWidget(), page.search.query.text()) == (page.search, "Bash")


def test_a_search_can_be_stopped_and_a_hit_opens_its_item(window, wait):
    search = window.history.search
    search.query.setText("cart MARKER")
    search.button.click()
    search.button.click()
    assert search.card.title.text() == "0 hits · stopped"
    search.button.click()
    wait(lambda: search.card.title.text() == "1 hit")
    search.table.opened.emit(search.table.rows[0])
    wait(lambda: window.session.report)
    assert "the Cart marker" in [item.preview for item in window.session.tab.current.items]


def test_a_deleted_session_keeps_its_totals_and_trajectory(window, sessions, wait):
    tax = sessions["Tax"]
    window.present(tax.session_id)
    wait(lambda: window.session.report)
    tax.path.unlink()
    window.worker.ask(lambda monitor: monitor.changed([str(tax.path)]))
    wait(lambda: window.kept and window.kept.figures.compared)
    assert list(window.kept.figures.plot.curves[0].getData()[1]) == [20_000, 50_000]
    assert window.kept.figures.compared[0].session.usd > 0


def test_partial_coverage_is_announced(window):
    assert not window.history.partial.isVisible()
    window.worker.glanced.emit(type(window.worker.glance)(indexed=0.4))
    assert "40%" in window.history.partial.text.text()


def test_the_session_list_is_searched_by_project(window, wait):
    window.sidebar.search.setText("DOCS")
    assert [e.session.name for e in window.sidebar.list.rows if e.session] == ["Guide"]
    window.sidebar.search.returnPressed.emit()
    wait(lambda: "Guide" in window.windowTitle())


def test_a_month_is_one_bar_and_dates_are_explained_beside_those_before(window, wait):
    page = window.history
    day = QDate.fromString(page.view.cost.rows[1].key, "yyyy-MM-dd")
    page.spend.by.choose("month")
    wait(lambda: [row.key for row in page.spend.days.rows] == ["2026-11"])
    page.tabs.setCurrentWidget(page.why)
    why = page.why.get()
    assert sum(each.usd for each in why.charges.rows) == pytest.approx(page.view.cost.usd)
    why.last_month.click()
    assert page.filter.until == date.today().replace(day=1) - timedelta(1)
    page.range.choose("dates")
    page.since.setDate(day)
    page.until.setDate(day)
    why.by.choose("projects")
    wait(lambda: day.toString("yyyy-MM-dd") in why.headline.text())
    assert [each.label for each in why.differences.rows] == ["shop"]


def test_the_client_filter_shows_only_with_several_clients(window, sessions, workspace, wait):
    page = window.history
    assert not page.clients.isVisible() and not page.spend.by.buttons["client"].isVisible()
    with workspace.ledger.transaction() as db:
        db.execute("UPDATE sessions SET client = 'other' WHERE title = 'Tax'")
    page.range.activated.emit(0)
    wait(page.clients.isVisible)
    page.clients.choose("claude")
    page.clients.activated.emit(1)
    wait(lambda: names(page.spend.table) == ["Guide", "Cart"])
