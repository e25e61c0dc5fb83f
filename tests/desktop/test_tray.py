import sys

import pytest
from PySide6.QtCore import QByteArray, QSysInfo
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from brimful import palette, paths
from brimful.demo.writer import Writer
from brimful.desktop import pie
from brimful.desktop.instance import Instance
from brimful.desktop.notifier import Notification, Notifier
from brimful.desktop.pie import Look
from brimful.model.status import Level
from tests.helpers import use, write_settings

LOOKS = [
    Look(),
    Look(Level.UNKNOWN),
    Look(Level.OK, 0),
    Look(Level.OK, 0.5),
    Look(Level.OK, 0.5, stale=True),
    Look(Level.WARNING, 0.9),
    Look(Level.CRITICAL, 0.9),
    Look(Level.NOTICE, 0.9),
    Look(Level.NOTICE, 0.9, badge=True),
]


def test_pyside_counts_references_soundly(qapp):
    """6.12.0 does not, and aborts after some hundreds of signals."""
    instance, before = Instance(), sys.getrefcount(True)
    for _ in range(100):
        instance.raised.emit()
    assert sys.getrefcount(True) > before - 50


@pytest.mark.parametrize("size", pie.SIZES)
def test_the_slice_covers_the_fill(qapp, size):
    for fill in 0.25, 0.5:
        image = pie.pixmap(Look(Level.OK, fill), size).toImage()
        near, far = size // 3, size - 1 - size // 3
        quarters = [(far, near), (far, far), (near, far), (near, near)]
        solid = [image.pixelColor(x, y) == QColor(palette.LEVEL["ok"]) for x, y in quarters]
        assert solid == [fill >= share for share in (0.25, 0.5, 0.75, 1)]


def test_every_state_differs_in_shape_and_not_only_in_colour(qapp):
    def shape(look):
        image = pie.pixmap(look, 16).toImage()
        pixels = (image.pixelColor(x, y) for x in range(16) for y in range(16))
        return tuple((colour.alpha() > 128, colour.lightness() > 230) for colour in pixels)

    assert len({shape(look) for look in LOOKS}) == len(LOOKS)


def entries(menu):
    return {
        action.text(): action for action in menu.actions() if action.isVisible() and action.text()
    }


def shows(qtbot, app, text):
    qtbot.waitUntil(lambda: text in app.tray.toolTip(), timeout=20_000)


def test_the_tooltip_and_the_menu_follow_a_session(qtbot, app, root):
    assert "No live session" in entries(app.tray.menu)
    session = Writer(root)
    session.title("R&D <b>")
    session.reply(183_400)
    entry = session.register(status="waiting")
    shows(qtbot, app, "184k of 367k · 50% full\nabout 184 requests")
    assert "<" not in app.tray.toolTip()
    qtbot.waitUntil(lambda: "NEEDS YOU" in entries(app.tray.menu))
    name, fill, runway, _, row, *_ = entries(app.tray.menu)
    assert (name, fill) == ("shop · R&&D <b>", "184k of 367k · 50% full") and "requests" in runway
    assert row.startswith("shop · R&&D <b> · 50% full · Waiting for you since ")
    entries(app.tray.menu)[row].trigger()
    qtbot.waitUntil(lambda: app.window.windowTitle().startswith("shop · R&D <b>"))
    entry.unlink()
    shows(qtbot, app, "(ended)")


@pytest.mark.skipif(sys.platform == "darwin", reason="a click opens the menu there")
@pytest.mark.parametrize("second", ["Trigger", "DoubleClick"])
def test_one_click_opens_the_panel_and_two_the_window(app, second):
    QApplication.setDoubleClickInterval(60_000)  # however slow the machine
    app.tray.activated.emit(QSystemTrayIcon.ActivationReason.Trigger)
    assert app.panel.isVisible() and app.window is None
    for reason in second, "Trigger":
        app.tray.activated.emit(QSystemTrayIcon.ActivationReason[reason])
        assert app.window.isVisible() and not app.panel.isVisible()
    QApplication.setDoubleClickInterval(400)


def test_the_menu_pins_and_copies(qtbot, app, root):
    for name in "Older", "Newer":
        session = Writer(root)
        session.prompt(name)
        use(session, 20_000, "Edit", "ok", file_path=f"/work/shop/{name}.py")
        shows(qtbot, app, name)
    entries(entries(app.tray.menu)["&Pin the pie to"].menu())["shop · Older"].trigger()
    shows(qtbot, app, "Older")
    entries(app.tray.menu)["&Copy /compact command"].trigger()
    qtbot.waitUntil(app.compact.copy.isEnabled)
    app.compact.copy.click()
    assert "Older.py" in QApplication.clipboard().text()
    assert QApplication.clipboard().text().startswith("/compact ")


def test_a_warning_in_a_snooze_comes_when_it_ends(qtbot, app, root):
    app.snooze(3600)
    Writer(root).reply(320_000)
    shows(qtbot, app, "87%")
    assert app.notified == []
    app.snooze(0.01)
    qtbot.waitUntil(lambda: len(app.notified) == 1)
    assert app.notified[0].title.startswith("87% full: shop · ")
    assert app.notified[0].look.level is Level.WARNING


def test_problems_are_shown_once(qtbot, app):
    write_settings("[levels]\nwarning = 'x'")
    app.worker.ask(lambda monitor: monitor.reload_settings())
    qtbot.waitUntil(lambda: bool(app.notified))
    for _ in range(2):
        app.unexpected(KeyError, KeyError("private text"), None)
    assert ["levels.warning" in each.body for each in app.notified] == [True, False]
    assert "KeyError" in app.notified[1].body and "private" not in app.notified[1].body


def test_a_second_launch_hands_over_to_the_first(qtbot, tmp_path):
    first, second, handed = Instance(), Instance(), []
    first.handed.connect(handed.extend)
    assert first.claim() and not second.claim()
    with qtbot.assertNotEmitted(first.raised, wait=100):
        second.ring([tmp_path / "a"], raise_it=False)
        second.ring([tmp_path / "é\nb"], raise_it=False)
    with qtbot.waitSignal(first.raised):
        second.ring([], raise_it=True)
    assert handed == [tmp_path / "a", tmp_path / "é\nb"]
    first.release()
    last = Instance()
    assert last.claim()
    last.release()


@pytest.mark.parametrize("text", ["", "\0\0\0", "1\nbrimful\nanother-host\n0123abcd\n\n", None])
def test_a_lock_that_nobody_holds_stops_no_start(qapp, text):
    earlier = Instance()
    assert earlier.claim()
    (lock,) = paths.state_file("").glob("lock*")
    own = lock.read_text()  # names a process that is running, as after a pid is used again
    earlier.release()
    lock.write_text(own if text is None else text)
    instance = Instance()
    assert instance.claim() and not Instance().claim()
    instance.release()


def test_a_brimful_on_another_machine_stops_no_start(qapp, monkeypatch):
    elsewhere = Instance()
    assert elsewhere.claim()
    monkeypatch.setattr(QSysInfo, "machineUniqueId", lambda: QByteArray(b"another machine"))
    here = Instance()
    assert here.claim()
    here.release()
    elsewhere.release()


def test_with_no_tray_and_no_daemon_a_notification_is_not_shown(qapp):
    answers = []
    Notifier(QSystemTrayIcon()).notify(Notification(title="Full", body=""), answers.append)
    assert answers == [False]
