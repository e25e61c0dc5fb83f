"""The Now panel, and the same order in the menu and the sidebar."""

import sys
import time

import pytest
from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QApplication, QLabel, QSystemTrayIcon

from brimful.demo.writer import Writer
from brimful.desktop import raising
from brimful.desktop.notifier import Click, Notification, Notifier
from brimful.desktop.panel.panel import beside
from brimful.desktop.panel.rows import Act
from brimful.model.plan import FIVE_HOURS, PlanReading, PlanWindow
from brimful.services.plans import note_reading
from brimful.services.session import focus
from tests.crowd import URGENT_FIRST, crowd, wait_for_permission, working


@pytest.fixture
def sessions(qtbot, app, root):
    made = crowd(root)
    qtbot.waitUntil(
        lambda: [s.title for s in app.worker.glance.live] == URGENT_FIRST, timeout=20_000
    )
    app.open_panel()
    return made


@pytest.fixture
def gone_to(monkeypatch):
    ids = []
    monkeypatch.setattr(focus, "focus", lambda workspace, place: ids.append(place.session_id))
    return ids


def texts(view):
    return [view.item(number).text() for number in range(view.count())]


def titles(lines):
    return [title for line in lines for title in URGENT_FIRST if title in line]


def test_the_panel_the_menu_and_the_sidebar_agree(qtbot, app, sessions):
    listed = texts(app.panel.sessions)
    assert listed[::2] == ["Needs you", "Failed", "Nearly full", "Finished", "Working", "Idle"]
    assert titles(listed) == URGENT_FIRST
    assert listed[1].startswith("shop · Cart work · 21% full\nAsks to run “npm test” · 2 min")
    assert "requests left" in listed[5] and "a request" in listed[5]
    assert titles(a.text() for a in app.tray.menu.actions() if a.isEnabled()) == URGENT_FIRST
    app.open()
    rows = app.window.sidebar.list.source
    cells = [rows.cell(number, 0).text for number in range(12)]
    assert cells[1::2] == [
        line.rsplit(" · ", 1)[0] for line in (t.split("\n")[0] for t in listed[1::2])
    ]


def test_the_keyboard_goes_to_a_session_and_escape_closes(qtbot, app, sessions, gone_to):
    for key in Qt.Key.Key_Down, Qt.Key.Key_Return:
        qtbot.keyClick(app.panel.sessions, key)
    qtbot.waitUntil(lambda: gone_to == [sessions["Nightly backups"].session_id])
    assert not app.panel.isVisible()
    app.open_panel()
    qtbot.keyClick(app.panel.sessions, Qt.Key.Key_Escape)
    assert not app.panel.isVisible()


def test_no_row_moves_under_the_pointer(qtbot, app, sessions, gone_to):
    view = app.panel.sessions
    QApplication.sendEvent(view, QEvent(QEvent.Type.Enter))
    app.tray.menu.aboutToShow.emit()
    wait_for_permission(sessions["Search index"], slot=5, ago=500)
    qtbot.waitUntil(lambda: app.worker.glance.live[0].title == "Search index", timeout=20_000)
    assert titles(texts(view)) == URGENT_FIRST and "Asks to run" in texts(view)[9]
    assert titles(a.text() for a in app.tray.menu.actions() if a.isEnabled()) == URGENT_FIRST
    QApplication.sendEvent(view, QEvent(QEvent.Type.Leave))
    assert titles(texts(view))[0] == "Search index"
    assert "Cart work" in view.currentItem().text()

    button = view.artist.buttons(view.visualItemRect(view.item(1)), view.entries[1])[Act.GO_TO]
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=button.center())
    qtbot.waitUntil(lambda: gone_to == [sessions["Search index"].session_id])


def test_sessions_that_need_the_user_at_once_share_a_notification(qtbot, app, root):
    app.snooze(3600)
    crowd(root)
    qtbot.waitUntil(lambda: len(app.worker.glance.needs) == 3, timeout=20_000)
    assert app.tray.toolTip().startswith("3 sessions need you\n")
    app.snooze(0)
    qtbot.waitUntil(lambda: len(app.notified) == 2)
    assert [each.title for each in app.notified] == [
        "88% full: api · Rate limits",
        "3 sessions need you",
    ]
    assert titles(app.notified[1].body.splitlines()) == [
        "Cart work",
        "Nightly backups",
        "Release notes",
    ]


def test_a_visit_takes_a_finished_session_off_the_list(qtbot, app, sessions, gone_to):
    id = sessions["Release notes"].session_id
    app.notifier.clicked.emit(Click.GO_TO, id)
    qtbot.waitUntil(lambda: gone_to == [id] and app.worker.glance.row(id).group == "Idle")


def test_an_ended_session_offers_its_folder_and_resume_command(qtbot, app, session, tmp_path):
    ended = Writer(session.root, cwd=str(tmp_path), clock=session.clock)
    ended.reply(30_000)
    app.open(ended.session_id)
    button = app.window.session.header.go_to
    qtbot.waitUntil(lambda: button.text() == "Resume…", timeout=20_000)
    button.click()
    qtbot.waitUntil(lambda: app.going.dialog is not None)
    dialog = app.going.dialog
    assert "it has ended" in dialog.cause.text() and dialog.folder.text() == str(tmp_path)
    dialog.copy.click()
    assert QApplication.clipboard().text().endswith(f"claude --resume {ended.session_id}")
    menu = app.going.menu(ended.session_id, app.window)
    assert [a.text() for a in menu.actions()] == ["Copy the &resume command", "Open its &folder"]


def test_the_savings_line_leads_to_its_page(qtbot, app, root):
    for day in range(1, 6):
        long = Writer(root, clock=time.time() - day * 86_400)
        for context in range(30_000, 360_000, 2_000):
            long.reply(context)
    app.open_panel()
    qtbot.waitUntil(app.panel.savings.isVisible, timeout=60_000)
    assert app.panel.savings.text().endswith("of last month")
    app.panel.savings.click()
    assert app.window.windowTitle() == "Savings – Brimful"


def test_with_no_session_the_panel_says_so(app):
    app.open_panel()
    assert app.panel.empty.isVisible() and not app.panel.sessions.isVisible()


@pytest.mark.parametrize("icon", [(0, 0), (1270, 0), (600, 790), (1270, 790), (0, 400)])
def test_the_panel_opens_on_screen_beside_the_icon(icon):
    screen, size, box = QRect(0, 0, 1280, 800), QSize(600, 300), QRect(QPoint(*icon), QSize(10, 10))
    panel = QRect(beside(box, size, screen), size)
    assert screen.contains(panel) and not panel.intersects(box)
    assert panel.adjusted(-12, -12, 12, 12).intersects(box)


def test_a_balloon_that_could_be_of_either_session_opens_the_panel(qapp, monkeypatch):
    tray, clicks = QSystemTrayIcon(), []
    notifier = Notifier(tray)
    notifier.clicked.connect(lambda *click: clicks.append(click))
    for name in "isSystemTrayAvailable", "supportsMessages", "showMessage":
        monkeypatch.setattr(tray, name, lambda *_: True)
    monkeypatch.setattr(sys, "platform", "win32")
    for id in "one", "two":
        notifier.notify(Notification(title="Full", body="", session_id=id))
        tray.messageClicked.emit()
    assert clicks == [(Click.OPEN, "one"), (Click.PANEL, None)]


@pytest.mark.skipif(sys.platform == "win32", reason="its stand-in is a shell script")
@pytest.mark.parametrize("status", [0, 1, None])
def test_a_bare_python_on_macos_notifies_through_a_script(qtbot, monkeypatch, tmp_path, status):
    if status is not None:
        (program := tmp_path / "osascript").write_text(
            f'#!/bin/sh\necho "$4|$5" >"$0.said"\nexit {status}'
        )
        program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    notifier, answers = Notifier(QSystemTrayIcon()), []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        notifier.notify(Notification(title='A "b"', body="c & d"), answers.append)
    qtbot.waitUntil(lambda: answers == [status == 0])
    assert status is None or (tmp_path / "osascript.said").read_text() == 'A "b"|c & d\n'


def test_macos_reopens_the_window_but_not_at_launch(qtbot, qapp, monkeypatch):
    opened = []
    monkeypatch.setattr(QApplication, "topLevelWidgets", list)
    monkeypatch.setattr(raising, "_OWN_DOING", 1_000)
    reopening = raising.Reopening(qapp, lambda: opened.append(True))
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    qtbot.wait(300)
    assert not opened
    monkeypatch.setattr(raising, "_OWN_DOING", 0)
    reopening.expect_activation()
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    qtbot.waitUntil(lambda: bool(opened))
    reopening.deleteLater()


def test_the_plan_and_todays_spend_show_in_the_panel_the_menu_and_the_window(qtbot, app, root):
    session = working(root, ago=20)
    session.register()
    window = PlanWindow(minutes=FIVE_HOURS, used=0.24)
    note_reading(root, PlanReading(time=time.time() - 180, windows=(window,)))
    qtbot.waitUntil(
        lambda: bool(app.worker.glance.plans and app.worker.glance.rows), timeout=20_000
    )

    def says(text):
        app.open_panel()
        return any(text in label.text() for label in app.panel.findChildren(QLabel))

    qtbot.waitUntil(lambda: says("Used most by shop · Cart work (100%)"), timeout=20_000)
    assert says("5-hour plan 24%") and says("read 3 min ago") and says("Today $0.")
    assert any(a.text().startswith("5-hour plan 24%") for a in app.tray.menu.actions())
    app.open(session.session_id)
    plan = app.window.session.header.facts["Plan"]
    qtbot.waitUntil(lambda: plan.text() == "5-hour 24%", timeout=20_000)
