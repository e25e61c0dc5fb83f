"""The mouse, the keyboard and a narrow window, and what an ended session leaves out."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QShortcut
from PySide6.QtWidgets import QApplication, QLabel, QToolTip

from brimful.demo.writer import Writer
from brimful.desktop.window.shortcuts import Shortcuts
from brimful.desktop.window.tabs import TABS
from brimful.desktop.window.tabs.tools import Tools
from tests.helpers import use, write_json


def nearly_full(session):
    session.prompt("Fix the cart.")
    for context in range(300_000, 320_000, 1_000):
        session.reply(context)
    return session


def test_only_a_running_session_has_a_runway_a_forecast_and_a_way_to_compact(show, session, root):
    running = nearly_full(Writer(root))
    running.register()
    for each, live in (running, True), (nearly_full(session), False):
        page = show(each).session
        shown = page.header.facts["Runway"], page.header.compact, page.tab.plot.projection
        assert [part.isVisible() for part in shown] == [live] * 3
        assert page.header.level.text() == ("Warning" if live else "Ended")


def test_the_longest_headline_fits_the_narrowest_window(show, root, wait):
    write_json(root / "settings.json", {"env": {"DISABLE_AUTO_COMPACT": "1"}})
    (session := nearly_full(Writer(root))).register()
    session.title("A long title " * 20)
    use(session, 320_000, "Bash", "ok\n" * 500, command="pytest")
    window = show(session)
    window.resize(window.minimumSize())
    QApplication.processEvents()
    headline = window.session.header.headline
    assert window.width() == 900 and headline.text().endswith("(auto-compact is off)")
    wait(lambda: headline.width() >= headline.sizeHint().width())


def test_a_chart_keeps_its_tooltip_and_marks_the_request_under_the_mouse(show, busy, qtbot):
    plot = show(busy).session.tab.plot
    on_request = plot.mapFromScene(plot.box.mapViewToScene(QPointF(20, 67_500)))
    near, port = on_request + QPoint(2, 15), plot.viewport()
    place, nothing = port.mapToGlobal(near), Qt.MouseButton.NoButton
    move = QMouseEvent(QEvent.Type.MouseMove, near, place, nothing, nothing, Qt.KeyboardModifier(0))
    QApplication.sendEvent(port, move)
    QApplication.sendEvent(port, QHelpEvent(QEvent.Type.ToolTip, near, place))  # the mouse rests
    qtbot.wait(500)  # a tooltip that is being hidden lingers for 300 ms
    assert QToolTip.isVisible() and "Request 20" in QToolTip.text()
    lines = plot.crosshair.upright, plot.crosshair.level
    assert all(line.isVisible() for line in lines)
    assert QPoint(lines[0].x(), lines[1].y()) == on_request
    QApplication.sendEvent(port, QEvent(QEvent.Type.Leave))
    assert not any(line.isVisible() for line in lines)


def test_a_legend_is_one_tab_stop_and_arrows_move_within_it(show, busy, qtbot):
    chips = [chip for chip in show(busy).session.header.legend.chips.values() if chip.isVisible()]

    def stops():
        return [chip for chip in chips if chip.focusPolicy() is not Qt.FocusPolicy.NoFocus]

    assert len(chips) > 2 and stops() == chips[:1]
    qtbot.keyClick(chips[0], Qt.Key.Key_Left)
    assert stops() == chips[-1:] == [chips[0].window().focusWidget()]


def test_tools_opens_on_what_takes_most_room(show, session, root):
    (skill := root / "skills" / "lost").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: lost\ndescription: Lost.\n---\n")
    session.attach("skill_listing", content="- big: " + "word " * 900, names=["big"])
    session.shape("You help.", {"Read": "Reads a file. " * 20})
    session.reply(20_000)
    page = show(session).session
    page.tabs.setCurrentIndex(TABS.index(Tools))
    assert [each.name for each in page.tab.table.rows] == ["big", "Read", "lost"]
    assert page.tab.missing.isVisible()


def test_a_key_lists_the_shortcuts(show, busy):
    window = show(busy)
    keys = {each.key().toString(): each for each in window.findChildren(QShortcut)}
    keys["F1"].activated.emit()
    listed = window.findChild(Shortcuts)
    texts = {label.text() for label in listed.findChildren(QLabel)}
    assert listed.isVisible() and {"Search the sessions", "History", "Sort by a column"} <= texts
