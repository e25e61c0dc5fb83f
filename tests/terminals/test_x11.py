"""Real terminals under a real X11 window manager."""

import subprocess
from contextlib import suppress

import pytest

from brimful.services.session.focus import CannotFocus
from tests.helpers import run_json, wait_until
from tests.terminals.stage import desktop, needs

pytestmark = needs("Xvfb", "openbox", "dunst", "xdotool", "xterm")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    with desktop("desktop.sh", tmp_path_factory.mktemp("x11")) as variables:
        yield variables


def active_title(stage):
    with suppress(subprocess.CalledProcessError):
        return stage.run("xdotool", "getactivewindow", "getwindowname")


def await_front(stage, title):
    def arrived():
        # An event, in case openbox sleeps on a queued request to show a window.
        stage.run("xprop", "-root", "-f", "NUDGE", "8s", "-set", "NUDGE", "1")
        return (active_title(stage) or "").removeprefix("Terminal - ") == title

    wait_until(arrived)


def window(stage, title, *terminal):
    client = stage.client(title)
    stage.launch(*(terminal or ("xterm", "-e")), *client.command)
    await_front(stage, title)
    return client.register()


def test_each_window_is_raised_even_minimised_or_on_another_workspace(stage):
    clients = {"plain": window(stage, "plain"), "minimised": window(stage, "minimised")}
    stage.run("xdotool", "getactivewindow", "windowminimize")
    clients["away"] = window(stage, "away")
    stage.run("xdotool", "getactivewindow", "set_desktop_for_window", "2")
    window(stage, "unrelated")

    for title, client in clients.items():
        assert client.is_in_front() is False
        answer = run_json("focus", client.session.session_id)
        assert (answer["through"], answer["exact"]) == (["X11"], True)
        assert active_title(stage) == title
        assert client.is_in_front() is True
    assert stage.run("xdotool", "get_desktop") == "2"


@needs("tmux")
@pytest.mark.parametrize("focus_events", ["off", "on"])
def test_a_tmux_pane_is_shown_in_the_window_that_is_attached(stage, focus_events):
    first = stage.pane("new-session", "-s", "one")
    hidden = stage.pane("split-window", "-t", "one")
    second = stage.pane("new-session", "-s", "two")
    unattached = stage.pane("new-session", "-s", "three")
    stage.tmux("set", "-s", "focus-events", focus_events)
    for name in "one", "two":
        stage.attach(name, "xterm", "-T", name, "-e")
        await_front(stage, name)
    window(stage, "unrelated")
    wait_until(lambda: first.is_in_front() is False)

    for client, title in (hidden, "one"), (second, "two"):
        assert client.focus().through == ("tmux", "X11")
        assert active_title(stage) == title
        assert client.pane in stage.showing()
        wait_until(client.is_in_front)

    window(stage, "in the way")
    unattached.focus()
    place = stage.showing().index(unattached.pane)
    assert active_title(stage) == ["one", "two"][place]


@needs("tmux")
def test_a_window_that_was_opened_from_a_pane_is_not_taken_for_that_pane(stage):
    stage.pane("new-session", "-s", "one")
    client = stage.client("opened")
    stage.tmux("new-window", "-d", "xterm", "-e", *client.command)
    await_front(stage, "opened")
    window(stage, "unrelated")

    assert client.register().focus().through == ("X11",)
    assert active_title(stage) == "opened"


def test_a_client_in_no_window_does_not_get_the_one_whose_id_it_inherited(stage):
    window(stage, "unrelated")
    client = stage.client()
    stage.launch("env", f"WINDOWID={stage.run('xdotool', 'getactivewindow')}", *client.command)

    with pytest.raises(CannotFocus, match="no window on this X11 desktop"):
        client.register().focus()
    assert client.is_in_front() is None


# These two terminals are too heavy to install for every run, so their tests often skip.


@needs("kitty", "tmux")
def test_kitty_lands_on_a_split_a_tab_a_window_and_a_tmux_pane_in_a_tab(stage, tmp_path):
    address = f"unix:{tmp_path}/kitty"
    remote = "kitty", "@", "--to", address
    options = "-o", "allow_remote_control=socket-only", "-o", "update_check_interval=0"
    clients = {"first": window(stage, "first", "kitty", *options, "--listen-on", address)}
    for kind in "window", "tab", "os-window":
        clients[kind] = stage.client(kind)
        stage.run(*remote, "launch", "--type", kind, *clients[kind].command)
        clients[kind].register()
        await_front(stage, kind)
    clients["in tmux"] = inner = stage.client()
    tmux = *stage.tmux_command, "new-session", *inner.command
    stage.run(*remote, "launch", "--type", "tab", "--title", "in tmux", *tmux)
    inner.register()
    await_front(stage, "in tmux")
    window(stage, "unrelated")

    for title, client in clients.items():
        assert client.is_in_front() is False
        reached = client.focus()
        assert reached.exact and reached.through[-2:] == ("kitty", "X11")
        await_front(stage, title)
        wait_until(client.is_in_front)


@needs("xfce4-terminal")
def test_windows_of_one_process_are_told_apart_and_a_hidden_tab_is_not_in_front(stage):
    clients = {name: window(stage, name, "xfce4-terminal", "-x") for name in ("one", "two")}
    tab = window(stage, "tab", "xfce4-terminal", "--tab", "-x").register(name="tab")

    assert tab.is_in_front() is True
    assert clients["two"].is_in_front() is None
    clients["one"].focus()
    await_front(stage, "one")
    assert tab.is_in_front() is False
    assert clients["two"].focus().exact is False
    await_front(stage, "tab")
