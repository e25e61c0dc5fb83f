"""Runs stand-ins for clients in real terminals, on a throw-away desktop or on none."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from brimful.demo.writer import Writer
from brimful.services.session import focus
from brimful.services.workspace import Workspace
from tests.helpers import wait_until

TOOLS = Path(__file__).parents[1] / "tools"
# Notes its pid, sets the title that it is given, if any, and waits.
_CLIENT = r'[ -z "$2" ] || printf "\033]2;%s\007" "$2"; echo $$ > "$1"; exec sleep 300'


def needs(*programs):
    missing = [name for name in programs if sys.platform != "linux" or not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs Linux with {', '.join(missing)}")


def bare_environment(home):
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "SHELL": "/bin/sh"}


@contextmanager
def desktop(script, home):
    """Gives the environment of a desktop with no tray."""
    hold = "import json, os; print(json.dumps(dict(os.environ)), flush=True); os.read(0, 1)"
    command = ["bash", TOOLS / script, "--no-tray", sys.executable, "-c", hold]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=bare_environment(home), **pipes) as process:
        yield json.loads(process.stdout.readline())


class Client:
    """A session, and the command that stands in for its client."""

    def __init__(self, root, title):
        self.session = Writer(root)
        self.session.reply(1000)
        self._note = root / f"{self.session.session_id}.pid"
        self.command = ["sh", "-c", _CLIENT, "client", str(self._note), title]

    @property
    def pid(self):
        text = self._note.read_text() if self._note.exists() else ""
        return int(text) if text.endswith("\n") else None

    def register(self, **fields):
        self.session.register(wait_until(lambda: self.pid), **fields)
        return self

    def _ask(self, question):
        with Workspace() as workspace:
            return question(workspace, workspace.locate(self.session.session_id))

    def focus(self):
        return self._ask(focus.focus)

    def is_in_front(self):
        return self._ask(focus.is_in_front)


class Stage:
    def __init__(self, root, environment):
        self.root, self.environment = root, environment
        self.socket = str(Path(environment["HOME"], f"tmux,{os.urandom(3).hex()}"))
        self.tmux_command = ["tmux", "-f", "/dev/null", "-S", self.socket]
        self._clients = []

    def client(self, title=""):
        self._clients.append(Client(self.root, title))
        return self._clients[-1]

    def run(self, *command):
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, check=True, timeout=30
        ).stdout.strip()

    def launch(self, *command):
        """As a desktop does, so that the test run is not among the program's ancestors."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(["setsid", "--fork", *command], env=self.environment, check=True, **quiet)

    def tmux(self, *arguments):
        return self.run(*self.tmux_command, *arguments)

    def pane(self, *how):
        """A client in a new pane, which a tmux command such as `split-window` makes."""
        client = self.client()
        where = "#{session_name}:#{window_id}.#{pane_id}"
        registered = self.tmux(*how, "-d", "-P", "-F", where, *client.command)
        client.pane = registered.rpartition(".")[2]
        return client.register(tmux=registered)

    def attach(self, session, *terminal):
        before = self.showing()
        self.launch(*terminal, *self.tmux_command, "attach", "-t", session)
        wait_until(lambda: len(self.showing()) > len(before))

    def showing(self):
        """The pane that each attached terminal is in."""
        return self.tmux("list-clients", "-F", "#{pane_id}").split()

    def clear(self):
        """A terminal closes when the program in it ends."""
        for client in self._clients:
            if client.pid:
                with suppress(ProcessLookupError):
                    os.kill(client.pid, signal.SIGKILL)
