"""On X11 and on Wayland: a session needs the user, and a click takes them there."""

import os
import signal
from contextlib import suppress

import pytest

from tests.crowd import wait_for_permission, working
from tests.end_to_end.desktop import MISSING, desktop
from tests.helpers import BRIMFUL, wait_until
from tests.terminals.stage import Client, needs

X11 = pytest.param(
    "sni", marks=[needs("xterm"), pytest.mark.skipif(bool(MISSING), reason="no X11")]
)
ON_SWAY = needs("sway", "foot", "waybar", "mako", "wtype", "wl-paste", "busctl")
PANEL = "Brimful: Now"


@pytest.fixture
def terminal(root):
    """Opens a terminal with a program in it, and gives that program's pid."""
    started = []

    def start(screen, title):
        root.mkdir(exist_ok=True)
        started.append(client := Client(root, ""))
        client.session.path.unlink()
        screen.open_terminal(title, *client.command)
        return wait_until(lambda: client.pid)

    yield start
    for client in started:
        with suppress(ProcessLookupError, TypeError):  # it may have ended with its desktop
            os.kill(client.pid, signal.SIGKILL)


def click_until_in_front(screen, title):
    """A daemon counts a notification a moment before it can be clicked."""
    wait_until(lambda: screen.click("NOTIFICATION") or not screen.displayed())
    wait_until(lambda: screen.front().endswith(title))


@pytest.mark.parametrize("mode", [X11, pytest.param("sway", marks=ON_SWAY)])
def test_a_wait_is_told_once_leads_to_its_terminal_and_is_withdrawn(root, terminal, mode):
    with desktop(mode) as screen, screen.listening() as sent:
        pid, session = terminal(screen, "asking"), working(root, "user_api", "R&D & more")
        session.register(pid)
        terminal(screen, "other")
        with screen.running():
            wait_for_permission(session, pid=pid)
            wait_until(screen.displayed)
            assert "user__api · R_&D & more" in screen.menu()  # "_" marks a mnemonic
            session.register(pid)
            wait_until(lambda: not screen.displayed())

            wait_for_permission(session, pid=pid, ago=60)
            wait_until(screen.displayed)
            click_until_in_front(screen, "asking")

            terminal(screen, "third")
            screen.click("TRAY")
            wait_until(lambda: screen.front() == PANEL)
            screen.press("Return")
            wait_until(lambda: screen.front() == "asking")
        assert sent() == ["Needs you: user_api · R&D & more"] * 2


@ON_SWAY
def test_on_wayland_copy_copies_and_a_click_raises_the_window(root, terminal):
    session = working(root)
    session.register()
    with desktop("sway") as screen, screen.running():
        wait_until(lambda: "shop · Cart work" in screen.menu())
        screen.choose("_Copy /compact command")
        wait_until(lambda: screen.front() == "Copy /compact")

        def copied():  # its button is ready once the session has been read
            screen.press("Return")
            return screen.run("wl-paste", check=False).startswith(b"/compact ")

        wait_until(copied)
        screen.run(*BRIMFUL)
        wait_until(lambda: screen.front().endswith("Brimful"))
        terminal(screen, "other")
        session.reply(320_000)
        wait_until(screen.displayed)
        click_until_in_front(screen, "Brimful")
