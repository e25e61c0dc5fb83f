"""Real tmux with no desktop around it, as over SSH."""

import os
import signal
import subprocess

import pytest

from brimful.services.session.focus import CannotFocus
from brimful.terminals import base
from tests.helpers import run_json, wait_until
from tests.terminals.stage import bare_environment, needs

pytestmark = needs("tmux")


@pytest.fixture
def environment(tmp_path_factory):
    return bare_environment(tmp_path_factory.mktemp("tmux")) | {"TERM": "xterm-256color"}


@pytest.fixture
def attach(stage):
    """Attaches a bare pseudo-terminal to a session."""
    opened = []

    def attach(session):
        before, (outer, inner) = stage.showing(), os.openpty()
        command = [*stage.tmux_command, "attach", "-t", session]
        process = subprocess.Popen(command, env=stage.environment, stdin=inner, stdout=inner)
        os.close(inner)
        opened.append((process, outer))
        wait_until(lambda: len(stage.showing()) > len(before))

    yield attach
    for process, outer in opened:
        process.kill()
        process.wait()
        os.close(outer)


def test_the_command_lands_on_a_pane_in_any_window_or_session(stage, attach):
    first = stage.pane("new-session", "-s", "one")
    beside = stage.pane("split-window", "-t", "one")
    other_window = stage.pane("new-window", "-t", "one")
    other_session = stage.pane("new-session", "-s", "it's $(two) #{pid}")
    attach("one")

    for client in beside, other_window, other_session, first:
        assert client.is_in_front() is False
        answer = run_json("focus", client.session.session_id[:8])
        assert (answer["focused"], answer["through"]) == (True, ["tmux"])
        assert stage.showing() == [client.pane]
        assert client.is_in_front() is None  # nothing says who is looking at this terminal
        assert stage.tmux("capture-pane", "-p", "-t", client.pane) == ""  # a key would be echoed


def test_a_terminal_that_shows_the_session_is_used_and_the_other_is_left_alone(stage, attach):
    stage.pane("new-session", "-s", "one")
    wanted = stage.pane("new-window", "-t", "one")
    elsewhere = stage.pane("new-session", "-s", "two")
    attach("one")
    attach("two")

    wanted.focus()

    assert sorted(stage.showing()) == sorted([wanted.pane, elsewhere.pane])


@pytest.mark.parametrize("registered", [None, "one:@0.%0", "x; kill-server"])
def test_a_pane_is_found_after_a_move_whatever_the_registry_says(stage, attach, registered):
    stage.pane("new-session", "-s", "one")
    moved = stage.pane("split-window", "-t", "one").register(tmux=registered)
    stage.tmux("break-pane", "-d", "-s", moved.pane)
    attach("one")

    moved.focus()

    assert stage.showing() == [moved.pane]


def test_a_client_with_an_empty_environment_is_found(stage, attach):
    stage.pane("new-session", "-s", "one")
    client = stage.client()
    pane = stage.tmux("new-window", "-dPF", "#{pane_id}", "env", "-i", *client.command)
    attach("one")

    client.register().focus()

    assert stage.showing() == [pane]


def test_terminals_that_open_after_the_first_question_are_found(stage, attach):
    first = stage.pane("new-session", "-s", "one")
    attach("one")
    first.focus()

    for _ in range(6):
        later = stage.pane("new-window").register(tmux=f"one:@0.{first.pane}")
        later.focus()
        assert stage.showing() == [later.pane]


def test_with_no_terminal_attached_it_says_how_to_attach(stage):
    stage.pane("new-session", "-s", "one")
    client = stage.pane("new-window", "-t", "one")

    with pytest.raises(CannotFocus, match=f"no terminal is attached.*attach -t {client.pane}`"):
        client.focus()

    assert stage.tmux("display", "-p", "-t", "one", "#{pane_id}") == client.pane
    assert client.is_in_front() is False


def test_a_server_that_hangs_is_given_up_on(stage, monkeypatch):
    client = stage.pane("new-session")
    server = int(stage.tmux("display", "-p", "#{pid}"))
    monkeypatch.setattr(base, "TIMEOUT", 0.2)
    os.kill(server, signal.SIGSTOP)
    try:
        with pytest.raises(CannotFocus, match="tmux did not answer"):
            client.focus()
        assert client.is_in_front() is None
    finally:
        os.kill(server, signal.SIGCONT)
