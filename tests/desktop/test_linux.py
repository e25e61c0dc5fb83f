"""What differs between Linux desktops. tests/packaging/desktops.py tries the real ones."""

import os

import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from brimful.demo.writer import Writer
from brimful.desktop.linux import reaching_fcitx
from brimful.desktop.panel import panel


@pytest.mark.parametrize(("desktop", "fits"), [("ubuntu:GNOME", True), ("KDE", False)])
def test_gnomes_menu_fits_the_screen(qtbot, app, root, monkeypatch, desktop, fits):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", desktop)
    for slot in range(1, 13):
        session = Writer(root)
        session.reply(50_000)
        session.register(slot=slot)

    def texts():
        return [each.text() for each in app.tray.menu.actions() if each.isVisible() and each.text()]

    def counted():
        rows = sum(text.endswith("Working") for text in texts())
        return f"and {12 - rows} more, under “Show all sessions”" in texts()

    qtbot.waitUntil(counted, timeout=20_000)
    assert (len(texts()) * 40 < QApplication.primaryScreen().size().height()) is fits


@pytest.mark.parametrize("desktop", ["GNOME", "sway:wlroots", "KDE"])
def test_the_welcome_says_what_this_desktop_needs(app, monkeypatch, desktop):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", desktop)
    app.greet()  # off screen, there is no tray
    text = " ".join(each.text() for each in app.welcome.findChildren(QLabel))
    assert ("AppIndicator" in text) is (desktop == "GNOME")
    assert ("add to its config:\nexec " in text) is desktop.startswith("sway")


@pytest.fixture
def crossed(qtbot, app, monkeypatch):
    """On Wayland, the panel is open, and a window on the pointer's way has taken the focus."""
    monkeypatch.setattr(panel, "on_wayland", lambda: True)
    qtbot.addWidget(other := QWidget())

    def cross(reach_ms):
        monkeypatch.setattr(panel, "_REACH_MS", reach_ms)
        app.open_panel()
        qtbot.waitUntil(app.panel.isActiveWindow)
        other.show()
        other.activateWindow()
        qtbot.waitUntil(other.isActiveWindow)
        return other

    return cross


def test_on_wayland_the_panel_waits_for_the_pointer(qtbot, app, crossed):
    other = crossed(reach_ms=600_000)
    assert app.panel.isVisible()
    QApplication.sendEvent(app.panel, QEnterEvent(QPointF(), QPointF(), QPointF()))
    app.panel.activateWindow()
    qtbot.waitUntil(app.panel.isActiveWindow)
    other.activateWindow()
    qtbot.waitUntil(app.panel.isHidden)


def test_on_wayland_a_panel_that_the_pointer_never_reaches_closes(qtbot, app, crossed):
    crossed(reach_ms=50)
    qtbot.waitUntil(app.panel.isHidden)


@pytest.mark.parametrize(
    ("variable", "value", "tried"),
    [
        ("QT_IM_MODULE", "fcitx", "fcitx;ibus"),
        ("QT_IM_MODULES", "wayland;fcitx", "wayland;fcitx;ibus"),
        ("QT_IM_MODULE", "ibus", None),
    ],
)
def test_fcitx_is_reached_through_ibus_by_brimful_alone(monkeypatch, variable, value, tried):
    for name in "QT_IM_MODULE", "QT_IM_MODULES", "IBUS_USE_PORTAL":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, value)
    before = dict(os.environ)
    with reaching_fcitx():
        assert os.environ.get("QT_IM_MODULES") == tried
        assert ("IBUS_USE_PORTAL" in os.environ) is bool(tried)
    assert os.environ == before
