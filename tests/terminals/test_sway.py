"""Real terminals under sway."""

import json
from pathlib import Path

import pytest

from tests.helpers import run_json, wait_until
from tests.terminals.stage import desktop, needs

pytestmark = needs("sway", "foot", "wtype", "dbus-daemon")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    with desktop("wayland.sh", tmp_path_factory.mktemp("sway")) as variables:
        yield variables


def front(stage):
    """The focused window's id and title."""
    nodes = [json.loads(stage.run("swaymsg", "-r", "-t", "get_tree"))]
    for node in nodes:
        nodes += node["nodes"] + node["floating_nodes"]
    return next(((n["id"], n["name"]) for n in nodes if n["focused"] and n.get("pid")), (0, ""))


def window(stage, title, terminal="foot"):
    before, client = front(stage), stage.client(title)
    stage.launch(terminal, *client.command)
    wait_until(lambda: front(stage) != before and front(stage)[1] == title)
    client.window = front(stage)
    return client.register()


def test_each_window_is_focused_even_floating_or_on_another_workspace(stage):
    tiled, floating = window(stage, "tiled"), window(stage, "floating")
    stage.run("swaymsg", "floating enable; workspace 2")
    away = window(stage, "away")

    for client in tiled, away, floating:
        assert client.is_in_front() is False
        assert run_json("focus", client.session.session_id)["through"] == ["sway"]
        assert front(stage) == client.window
        assert client.is_in_front() is True


def test_windows_of_one_process_are_told_apart_and_keep_their_titles(stage):
    stage.launch("foot", "--server")  # it ends with the desktop
    wait_until(lambda: list(Path(stage.environment["XDG_RUNTIME_DIR"]).glob("foot*.sock")))
    named = window(stage, "✳ Cart work", "footclient").register(name="Cart work")
    twins = [window(stage, "✳ Claude Code", "footclient") for _ in range(2)]

    assert named.is_in_front() is False
    for client in *twins, named:
        assert client.focus().exact
        wait_until(lambda wanted=client.window: front(stage) == wanted)
    assert named.is_in_front() is True
    assert twins[0].is_in_front() is None


@needs("tmux")
def test_a_tmux_pane_is_shown_in_the_window_that_is_attached(stage):
    stage.pane("new-session", "-s", "one")
    clients = {"one": stage.pane("split-window", "-t", "one")}
    clients["two"] = stage.pane("new-session", "-s", "two")
    stage.tmux("set", "-s", "focus-events", "on")
    for name in clients:
        stage.attach(name, "foot", "--title", name)
        wait_until(lambda name=name: front(stage)[1] == name)
    window(stage, "unrelated")

    for name, client in clients.items():
        assert client.focus().through == ("tmux", "sway")
        wait_until(lambda name=name: front(stage)[1] == name)
        assert client.pane in stage.showing()
