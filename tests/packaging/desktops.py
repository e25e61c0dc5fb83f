"""The installed package on GNOME, Plasma and sway, as a user meets it. `dev.py prove desktops`."""

import os
import shutil
import time

import pytest

from brimful.demo.writer import Writer
from tests.helpers import wait_until
from tests.packaging.login import HOME, PATIENCE, WIDTH, empty_home, logged_in

PROGRAM = os.environ.get("BRIMFUL_PROGRAM", "brimful-tray")
LIMIT = 367_000
WITH_TRAY = "gnome", "gnome-x11", "plasma", "plasma-x11", "sway"
NOTIFICATION = {"gnome": (800, 88), "plasma": (1170, 660), "sway": (1255, 62)}
# Words that only one thing on screen has.
WELCOME, PANEL, WINDOW = "Brimful is watching", "live session", "Search sessions"


@pytest.fixture(autouse=True)
def home():
    empty_home()
    yield
    for log in HOME.glob(".local/state/brimful/**/*.log"):
        assert " ERROR " not in log.read_text()


def live_session(login, title="Cart work", fill=0.3):
    session = Writer(HOME / ".claude")
    session.title(title)
    session.prompt("Fix the cart.")
    session.reply(round(fill * LIMIT))
    session.register(login.start("sleep", "infinity"))
    return session


def next_login(name):
    shutil.rmtree(HOME / ".claude/sessions")  # a new login gives out the same process ids again
    return logged_in(name)


def wait_for_pie(login, level):
    return wait_until(lambda: login.pie(level), PATIENCE)


def wait_until_gone(login, text):
    wait_until(lambda: not login.find(text), PATIENCE)


def first_run(login):
    login.start(PROGRAM)
    login.click(login.wait_for("Start Brimful at login"))
    login.screenshot("welcome")
    wait_until((HOME / ".config/autostart/brimful.desktop").exists)
    login.keys("Escape")
    wait_until_gone(login, WELCOME)


def choose(login, level, entry):
    login.click(wait_for_pie(login, level), button=3)
    earlier, place = None, login.wait_for(entry)
    while place != earlier:  # some desktops bring a menu up to date only once it is open
        time.sleep(2)
        earlier, place = place, login.wait_for(entry)
    login.screenshot("menu")
    login.click(place)


def click_warning(login, session, fill):
    """The window must come to the front, over the terminal."""
    login.open_terminal()
    login.move((WIDTH // 2, 500))
    x, y = place = NOTIFICATION[login.name.partition("-")[0]]
    before = login.pixels()[y, x].tolist()
    session.reply(round(fill * LIMIT))
    wait_until(lambda: login.pixels()[y, x].tolist() != before, PATIENCE)
    login.move(place)  # which keeps it open while it is read
    login.wait_for(f"{fill:.0%} full: shop")
    login.screenshot(f"warning-{fill * 100:.0f}")
    login.click(place)
    login.wait_for(WINDOW)
    login.screenshot(f"window-{fill * 100:.0f}")
    assert not login.find("Hard at work")


def copy_command(login):
    login.wait_for("Tick what the summary")
    login.screenshot("copy")
    login.keys("ctrl+Return")
    wait_until_gone(login, "Tick what the summary")
    assert login.clipboard().startswith("/compact ")


@pytest.mark.parametrize("name", WITH_TRAY)
def test_pie_panel_warning_copy_and_next_login(name):
    with logged_in(name) as login:
        session = live_session(login)
        first_run(login)
        login.open_terminal()

        # GNOME keeps one click for the menu.
        login.click(wait_for_pie(login, "ok"), times=2 if name.startswith("gnome") else 1)
        x, y = login.wait_for(PANEL)
        login.move((WIDTH - 40, 400))  # over the terminal, to which sway then gives the focus
        login.move((x, y + 20))
        time.sleep(4)
        assert login.find(PANEL)
        login.screenshot("panel")
        login.click((100, 600))
        wait_until_gone(login, PANEL)

        choose(login, "ok", "Copy ?/compact command")
        copy_command(login)

        click_warning(login, session, 0.88)
        wait_for_pie(login, "warning")
        click_warning(login, session, 0.96)  # this time the window is open already
        login.open_terminal()
        choose(login, "critical", "Open Brimful")
        login.wait_for(WINDOW)

        for number in range(12):
            live_session(login, f"Errand {number}")
        login.wait_for("shop . Errand")
        time.sleep(6)
        choose(login, "critical", "Quit")  # however long the menu is
        wait_until(lambda: not login.pie("critical"), PATIENCE)
        assert "Traceback" not in (HOME / "started.log").read_text()

    with next_login(name) as login:
        live_session(login)
        wait_for_pie(login, "ok")
        login.screenshot("next-login")
        assert not login.find(WINDOW)


def test_gnome_without_a_tray():
    with logged_in("gnome-no-tray") as login:
        session = live_session(login)
        first_run(login)
        login.wait_for(WINDOW)
        login.keys("alt+F4")
        x, y = NOTIFICATION["gnome"]
        wait_until(lambda: all(70 < part < 100 for part in login.pixels()[y, x, :3]), PATIENCE)
        login.move((x, y))  # which keeps the grey banner open while it is read
        login.wait_for("Brimful keeps watching")
        login.screenshot("closed")
        login.move((WIDTH // 2, 500))
        wait_until_gone(login, "Brimful keeps watching")

        click_warning(login, session, 0.88)
        click_warning(login, session, 0.96)
        login.open_terminal()
        login.start(PROGRAM)  # from the applications menu
        login.wait_for(WINDOW)

    with next_login("gnome-no-tray") as login:
        session = live_session(login)
        time.sleep(12)
        login.screenshot("next-login")
        assert not login.find(WINDOW)
        click_warning(login, session, 0.88)

        login.run("gnome-extensions", "enable", "ubuntu-appindicators@ubuntu.com")
        wait_for_pie(login, "warning")


@pytest.mark.parametrize("name", ["plasma-x11", "sway"])
def test_chinese_can_be_typed_through_fcitx(name):
    (profile := HOME / ".config/fcitx5/profile").parent.mkdir(parents=True)
    profile.write_text(
        "[Groups/0]\nName=Default\nDefault Layout=us\nDefaultIM=pinyin\n"
        "[Groups/0/Items/0]\nName=keyboard-us\n[Groups/0/Items/1]\nName=pinyin\n"
        "[GroupOrder]\n0=Default\n"
    )
    with logged_in(name) as login:
        live_session(login)
        login.environment |= {"QT_IM_MODULE": "fcitx", "XMODIFIERS": "@im=fcitx"}
        login.start("fcitx5")
        first_run(login)
        login.start(PROGRAM)
        login.click(login.wait_for(WINDOW))
        login.keys("ctrl+space", "sleep", 4)
        login.keys(*"nihao", "sleep", 2)
        login.screenshot("fcitx")
        login.keys("space", "ctrl+a", "ctrl+c")
        assert login.clipboard() == "你好"
