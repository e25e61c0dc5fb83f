import base64
import gc

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QBuffer, QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QTextDocumentFragment, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QSplitter,
)

from brimful.demo.writer import Writer
from brimful.desktop import theme
from brimful.desktop.dialogs.compact import CompactDialog
from brimful.desktop.window.links import Selection
from brimful.desktop.window.table import Table
from brimful.desktop.window.tabs import TABS
from brimful.desktop.worker import Worker
from brimful.model.item import Category, ItemState
from brimful.model.report import Report
from brimful.store import handoffs
from tests.helpers import LONG_AGO, use, write_json, write_settings

LEFT = Qt.MouseButton.LeftButton


def tab(window, title):
    window.session.tabs.setCurrentIndex([kind.title for kind in TABS].index(title))
    QApplication.processEvents()
    return window.session.tab


def written(window, session):
    """The watcher may not have started yet, and has tests of its own."""
    window.worker.ask(lambda monitor: monitor.changed([str(session.path)]))


def texts(table, column=0):
    return [table.source.cell(row, column).text for row in range(len(table.rows))]


def test_the_first_screen_says_how_close_why_and_what_to_do(show, busy):
    window = show(busy)
    header, overview = window.session.header, window.session.tab
    assert window.windowTitle() == "shop · Cart work – Brimful"
    assert "of 367k · 20% full" in header.headline.text()
    assert "assumed" in header.headline.toolTip()
    assert "typically 500" in header.facts["Burn"].text()
    shown = {category for category, chip in header.legend.chips.items() if chip.isVisible()}
    assert shown == {share.category for share in window.session.report.composition}
    assert texts(overview.largest)[0] == "Read big.lock"
    assert overview.plot.limit_text.toPlainText() == "Auto-compact at 367k"
    assert any("big.lock" in entry.title.text() for entry in overview.clues.entries)


def test_with_no_sessions_it_says_where_it_looks_then_shows_the_first(show, root, wait):
    (root / "projects").mkdir(parents=True)
    window = show(demo=True)
    assert window.demo.isVisible()
    assert str(root) in window.welcome.text.text()
    session = Writer(root)
    session.reply(30_000)
    session.register(status="waiting")
    wait(lambda: window.session.report and window.sidebar.list.current)
    assert texts(window.sidebar.list)[0] == "NEEDS YOU"
    assert "waiting for you" in window.session.header.about.text()
    assert window.session.header.facts["Cache"].text().startswith("warm for")


def test_a_missing_session_and_bad_settings_are_explained(show, busy, wait):
    write_settings("theme = 3")
    window = show()
    wait(lambda: "theme" in window.problem.text.text())
    window.present("nonesuch")
    wait(lambda: "nonesuch" in window.session.notice.text.text())


def test_an_unknown_model_has_no_limit_or_price_and_leads_to_the_setting(show, root, qtbot):
    session = Writer(root, model="house-model", clock=LONG_AGO)
    session.reply(30_000)
    with session.path.open("a") as stream:
        stream.write("{junk\n")
    window = show(session)
    header = window.session.header
    assert not window.session.tab.plot.limit.isVisible()
    assert header.facts["Cost"].text() == "unpriced"
    assert header.facts["Skipped"].text() == "1 unreadable line"
    with qtbot.waitSignal(window.settings_asked) as asked:
        header.limit.click()
    assert asked.args == ["limits/house-model"]


def test_with_auto_compact_off_the_marker_does_not_promise_one(show, busy, root):
    write_json(root / "settings.json", {"env": {"DISABLE_AUTO_COMPACT": "1"}})
    assert show(busy).session.tab.plot.limit_text.toPlainText().endswith("(auto-compact is off)")


def test_compact_and_handoff_are_copied_or_saved(show, busy, wait, tmp_path, monkeypatch):
    window = show(busy)
    window.session.header.compact.click()
    window.findChild(CompactDialog).copy.click()
    assert QApplication.clipboard().text().startswith("/compact Keep the latest request: Fix the")
    copy, save, _ = window.session.header.handoff.menu().actions()
    assert not handoffs.waiting()
    copy.trigger()
    wait(handoffs.file("asked", busy.session_id).exists)  # so that a /clear now carries it
    target = tmp_path / "note.md"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(target), ""))
    save.trigger()
    wait(target.exists)
    assert target.read_text() == QApplication.clipboard().text()
    target = target / "below a file.md"
    save.trigger()
    wait(lambda: "Cannot write" in window.failure.text.text())


def test_a_click_on_a_request_shows_the_window_as_it_was(show, busy, qtbot):
    window = show(busy)
    overview, header = tab(window, "Overview"), window.session.header
    plot = overview.plot

    def click(x, y):
        at = plot.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))
        qtbot.mouseClick(plot.viewport(), LEFT, pos=at)

    click(3, 70_000)
    assert header.then.text() == "At request 3: 25.0k"
    assert sum(share.tokens for share in header.bar.shares) == 25_000
    assert "Bash pytest" in texts(overview.largest)
    header.now.click()
    assert "Bash pytest" not in texts(overview.largest)
    assert "Largest addition: Read big.lock" in plot.describe(QPointF(5, 10_000))
    QApplication.processEvents()
    click(5, 60_000)
    assert window.session.tab.current.name.startswith("Read · big.lock")


def test_the_chart_works_by_keyboard_and_keeps_its_zoom(show, busy, qtbot, wait):
    window = show(busy)
    plot = window.session.tab.plot
    for key in Qt.Key.Key_Left, Qt.Key.Key_Plus:
        qtbot.keyClick(plot, key)
    assert window.session.header.then.text().startswith("At request 34")
    zoom = plot.box.viewRange()[0]
    busy.reply(80_000)
    written(window, busy)
    wait(lambda: len(window.session.report.steps) == 35)
    assert plot.box.viewRange()[0] == pytest.approx(zoom)
    window.session.tab.by_time.choose(True)
    assert plot.box.viewRange()[0][0] > LONG_AGO


def test_every_chart_takes_the_wheel_a_drag_a_hover_and_a_click(show, busy, qtbot, wait):
    window = show(busy)

    def handle(plot):
        QApplication.processEvents()
        view, none = plot.viewport(), Qt.KeyboardModifier.NoModifier
        at = view.rect().center()
        turn = QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase
        for _ in range(3):
            QApplication.sendEvent(view, QWheelEvent(at, view.mapToGlobal(at), *turn, False))
        qtbot.mouseMove(view, at)
        qtbot.mousePress(view, LEFT, pos=at)
        qtbot.mouseMove(view, at + QPoint(30, 0))
        qtbot.mouseRelease(view, LEFT, pos=at + QPoint(30, 0))
        qtbot.mouseClick(view, LEFT, pos=at)
        return plot.zoomed is True

    assert handle(tab(window, "Overview").plot)
    assert handle(tab(window, "Cost").plot)
    window.show_history()
    history = window.history
    wait(lambda: history.view)
    assert handle(history.spend.days)
    history.spend.by.choose("model")
    wait(lambda: history.spend.ranked.rows)
    assert not handle(history.spend.ranked)
    history.spend.compare_asked.emit(history.view.sessions)
    wait(lambda: history.compare.get().compared)
    assert handle(history.compare.get().plot)
    history.tabs.setCurrentWidget(history.project)
    wait(lambda: history.project.get().stats)
    assert handle(history.project.get().plot)
    assert window.pages.currentWidget() is window.session


def test_a_long_session_is_shown_in_part_then_whole(show, busy, monkeypatch):
    window = show(busy)
    page = window.session
    report = page.report
    followers = []
    monkeypatch.setattr(Worker, "follow", lambda _, id, agent, show, fail: followers.append(show))
    page.open(busy.session_id, again=True)
    (deliver,) = followers
    deliver(replace(report, partial=True, pending=True))
    assert page.reading.isVisible()
    page.show_evidence(Selection("Some", (1, 2)))
    page.open(busy.session_id, offset=report.items[5].offset)
    assert len(page.tab.table.rows) == 2  # the link waits for the whole
    deliver(report)
    assert not page.reading.isVisible()
    assert report.items[5] in page.tab.current.items


def test_a_clue_leads_to_its_evidence_and_can_be_dismissed_and_restored(show, busy, wait):
    window = show(busy)
    clues = window.session.tab.clues

    def entry():
        found = (e for e in clues.entries if not e.isHidden() and e.clue.kind == "oversized_result")
        return next(found, None)

    entry().copy.click()
    assert "big.lock" in QApplication.clipboard().text()
    entry().dismiss.click()
    wait(lambda: entry() is None)
    clues.dismissed.click()
    entry().dismiss.click()
    wait(clues.dismissed.isHidden)
    entry().evidence.click()
    assert window.session.tab.current.name.startswith("Read · big.lock")


def test_evidence_is_filtered_and_searched_beyond_previews(show, busy, wait):
    window = show(busy)
    window.session.header.legend.chips[Category.TOOL_RESULTS].click()
    evidence = window.session.tab
    assert {(i.category, i.state) for i in evidence.table.rows} == {
        (Category.TOOL_RESULTS, ItemState.IN_CONTEXT)
    }
    evidence.everything.click()
    evidence.search.setText("NEEDLE at")
    wait(lambda: texts(evidence.table, 1) == ["Bash pytest"])
    evidence.table.selectRow(0)
    wait(lambda: evidence.detail.text.toPlainText().endswith("needle at the end"))
    assert evidence.detail.reason.text().startswith("Compacted: ")
    use(busy, 80_000, "Bash", "another needle at last", command="ls")
    written(window, busy)
    wait(lambda: len(evidence.table.rows) == 2)


def test_an_append_keeps_the_selection_and_the_scroll(show, busy, wait):
    window = show(busy)
    table = tab(window, "Evidence").table
    table.selectRow(25)
    table.verticalScrollBar().setValue(500)
    before, count = (table.current.index, table.rows[table.rowAt(0)].index), len(table.rows)
    use(busy, 80_000, "Bash", "new", command="ls")
    written(window, busy)
    wait(lambda: len(table.rows) == count + 2)
    assert (table.current.index, table.rows[table.rowAt(0)].index) == before


def test_an_image_is_shown(show, session, wait):
    image, buffer = QImage(40, 30, QImage.Format.Format_RGB32), QBuffer()
    image.fill(0)
    image.save(buffer, "PNG")
    source = {"type": "base64", "data": base64.b64encode(buffer.data().data()).decode()}
    session.prompt([{"type": "image", "source": source | {"media_type": "image/png"}}])
    session.reply(20_000)
    window = show(session)
    window.session.header.legend.chips[Category.IMAGES].click()
    wait(lambda: window.session.tab.detail.picture.image.width() == 40)


def test_compactions_tools_and_cost(show, busy, wait):
    busy.model = "claude-sonnet-5-6"
    for tools in {"Monitor": "Watches."}, {}:
        busy.shape("Be helpful.", tools)
        busy.reply(80_000)
    window = show(busy)
    compactions = tab(window, "Compactions")
    compactions.side.choose("dropped")
    assert texts(compactions.items)[0] == "Bash pytest"
    wait(lambda: "We fixed coupons." in compactions.summary.text.toPlainText())
    tools = tab(window, "Tools")
    tools.search.setText("grep")
    assert texts(tools.table, 4) == ["30"]
    cost = tab(window, "Cost")
    assert sum(line.usd for line in cost.lines.rows) == pytest.approx(cost.report.cost.usd)
    cost.by.choose("Model")
    assert texts(cost.lines) == ["Opus 5.6", "Sonnet 5.6"]


def test_subagents_form_a_tree_and_open_like_a_session(show, busy, root, wait):
    for agent, parent in ("outer", None), ("other", None), ("inner", "outer"):
        writer = Writer(root, busy.session_id, agent=agent, clock=LONG_AGO + 100)
        writer.prompt(f"Be {agent}")
        writer.reply(9_000)
        meta = {"description": agent, "parentAgentId": parent}
        write_json(writer.path.with_suffix(".meta.json"), meta)
    window = show(busy)
    table = tab(window, "Agents").table
    order = [(node.agent.id, node.depth) for node in table.rows]
    assert order[order.index(("outer", 0)) + 1] == ("inner", 1)
    table.choose("inner")
    table.opened.emit(table.current)
    wait(lambda: window.session.report and window.session.report.status.agent == "inner")
    window.session.header.back.click()
    wait(lambda: window.session.report and not window.session.report.status.agent)


def test_markup_stays_text_secrets_stay_out_and_controls_have_names(show, session, qtmodeltester):
    markup, secret = "<b>R&D</b> [*]", "sk-ant-api03-" + "a1B2" * 12
    session.title(markup)
    use(session, 20_000, markup, f"{markup} {secret} " * 3_000, command=f"{markup} {secret}")
    session.reply(90_000)
    window = show(session)
    assert window.windowHandle().title() == f"shop · {markup} – Brimful"
    said = []
    for kind in TABS:
        tab(window, kind.title)
    for table in window.findChildren(Table):
        model = table.source
        qtmodeltester.check(model)
        for row in range(model.rowCount()):
            for column in range(model.columnCount()):
                hover = model.index(row, column).data(Qt.ItemDataRole.ToolTipRole)
                said += [QTextDocumentFragment.fromHtml(hover).toPlainText()]
    for label in window.findChildren(QLabel):
        assert label.textFormat() is Qt.TextFormat.PlainText
        said += [label.text(), QTextDocumentFragment.fromHtml(label.toolTip()).toPlainText()]
    assert all("<b>R&D" in text for text in said if "R&D" in text)
    assert any(markup in text for text in said)
    assert not any(secret in text for text in said)
    for kind in QAbstractButton, QAbstractItemView, QComboBox, QLineEdit:
        for widget in window.findChildren(kind):
            reachable = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.isVisible()
            assert widget.accessibleName() or not reachable or isinstance(widget, QHeaderView)


def test_closing_frees_the_session_and_remembers_the_layout(show, busy, wait, qtbot):
    window = show(busy)
    for kind in reversed(TABS):
        tab(window, kind.title)
    window.findChild(QSplitter, "window").setSizes([300, 723])
    with qtbot.waitSignal(window.closed):
        window.close()

    def held():
        gc.collect()
        reports = (each for each in gc.get_objects() if type(each) is Report)
        return [each for each in reports if each.status.session_id == busy.session_id]

    wait(lambda: not held())
    assert show(busy).findChild(QSplitter, "window").sizes()[0] > 250


def test_the_theme_follows_the_setting(show, busy, wait):
    window = show(busy)
    write_settings('theme = "dark"')
    window.worker.ask(lambda monitor: monitor.reload_settings())
    wait(lambda: theme.colours() is theme.DARK)
    assert window.palette().window().color().lightness() < 60
    plot = window.session.tab.plot
    wait(lambda: plot.y_axis.textPen().color().name().upper() == theme.DARK.muted)
