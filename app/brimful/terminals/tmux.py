"""tmux: selects the pane, and shows its session in an attached terminal."""

import re
import shlex
from contextlib import suppress
from typing import ClassVar

import psutil
from msgspec import Struct

from brimful.terminals.base import Unreachable, run
from brimful.terminals.origin import Ancestor, Origin, named, valid_tty

_PANES = (
    "pane #{session_id} #{window_id} #{pane_id} #{pane_tty} "
    "#{&&:#{window_active},#{pane_active}} #{?session_last_attached,#{session_last_attached},0}"
)
_PANE = re.compile(r"^pane (\$\d+) (@\d+) (%\d+) (\S*) ([01]) (\d+)$", re.M | re.ASCII)
_CLIENTS = (
    "client #{session_id} #{client_pid} #{client_tty} #{client_created} #{client_activity} "
    "#{focus-events} #{client_flags} #{client_termfeatures} #{m:iTerm2*,#{client_termtype}}"
)
_CLIENT = re.compile(
    r"^client (\$\d+) (\d+) (\S+) (\d+) (\d+) (\S*) (\S*) (\S*) ([01])$", re.M | re.ASCII
)
# A pane inherits these from whichever terminal started the server, which may be long gone.
_OUTDATED = ("TERM_PROGRAM", "TMUX", "TMUX_PANE", "WEZTERM_PANE", "WINDOWID")


class _Client(Struct, frozen=True, kw_only=True):
    """A terminal's connection to the server."""

    session: str
    pid: int
    tty: str
    created: int
    activity: int
    focused: bool | None
    in_iterm: bool


class _Pane(Struct, frozen=True, kw_only=True):
    terminal: ClassVar[str] = "tmux"

    origin: Origin
    command: list[str]
    session: str
    window: str
    id: str
    active: bool
    last_attached: int
    clients: list[_Client]  # most lately used first

    @property
    def viewers(self) -> list[_Client]:
        return [client for client in self.clients if client.session == self.session]

    def select(self) -> Origin:
        target = f"{self.session}:{self.window}.{self.id}"
        run([*self.command, "select-window", "-t", target, ";", "select-pane", "-t", target])
        if not self.clients:
            attach = shlex.join(["tmux", *self.command[1:], "attach", "-t", self.id])
            raise Unreachable(f"no terminal is attached to its tmux. Attach one with `{attach}`")
        client = (self.viewers or self.clients)[0]
        if not self._came_last(client):
            run([*self.command, "switch-client", "-c", client.tty, "-t", target])
        return self._outside(client)

    def look(self) -> Origin | bool | None:
        if not (self.active and self.viewers):
            return False
        told = [client.focused for client in self.viewers]
        if any(told) or None not in told:
            return any(told)
        only, *others = self.viewers
        return self._outside(only) if not others and self._came_last(only) else None

    def _came_last(self, client: _Client) -> bool:
        """A session has the DISPLAY and WINDOWID of the last client to attach or switch to it."""
        return self.viewers == [client] and self.last_attached - client.created in (0, 1)

    def _outside(self, client: _Client) -> Origin:
        lines = run([*self.command, "show-environment", "-t", self.session]).splitlines()
        inherited = {k: v for k, v in self.origin.variables.items() if k not in _OUTDATED}
        # A line such as "-DISPLAY" says that the client has no such variable.
        variables = {k: v for k, v in inherited.items() if f"-{k}" not in lines}
        if any(line.startswith("SSH_CONNECTION=") for line in lines):
            variables = {}  # its terminal is not on the desktop that the server was started on
        if client.in_iterm:
            variables["__CFBundleIdentifier"] = "com.googlecode.iterm2"
        variables |= named(dict(line.partition("=")[::2] for line in lines))
        process = Ancestor(pid=client.pid, tty=client.tty)
        return Origin(lineage=(process,), variables=variables, relayed=True)


def _clients(listing: str) -> list[_Client]:
    found = []
    for row in _CLIENT.findall(listing):
        session, pid, tty, created, activity, asks, flags, features, in_iterm = row
        # Unless the terminal is asked to report focus, and can, tmux calls every client focused.
        reports = asks in ("1", "on") and "focus" in features.split(",")
        client = _Client(
            session=session,
            pid=int(pid),
            tty=tty,
            created=int(created),
            activity=int(activity),
            focused="focused" in flags.split(",") if reports else None,
            in_iterm=in_iterm == "1",
        )
        if valid_tty(tty):
            found.append(client)
    return sorted(found, key=lambda client: (client.activity, client.created), reverse=True)


def _socket(origin: Origin, server: Ancestor) -> str:
    if variable := origin.variables.get("TMUX"):
        return variable.rsplit(",", 2)[0]
    with suppress(psutil.Error, OSError):  # a launcher has emptied the environment
        for connection in psutil.Process(server.pid).net_connections("unix"):
            if str(connection.laddr).startswith("/"):
                return str(connection.laddr)
    raise Unreachable("its tmux server's socket is not known")


def find(origin: Origin) -> _Pane | None:
    # TMUX alone proves nothing: a terminal that was opened from a pane passes it on.
    server = next((each for each in origin.lineage if each.name.startswith("tmux")), None)
    if server is None:
        return None
    command = [origin.program("tmux"), "-S", _socket(origin, server)]
    listing = run([*command, "list-panes", "-a", "-F", _PANES, ";", "list-clients", "-F", _CLIENTS])
    clients = _clients(listing)
    # Only where no tty is known. The registry and the variable may name an outer tmux's pane.
    claimed = (origin.tmux or "").rpartition(".")[2] or origin.variables.get("TMUX_PANE")
    panes = [
        _Pane(
            origin=origin,
            command=command,
            session=session,
            window=window,
            id=id,
            active=active == "1",
            last_attached=int(attached),
            clients=clients,
        )
        for session, window, id, tty, active, attached in _PANE.findall(listing)
        if (tty in origin.ttys if origin.ttys else id == claimed)
    ]
    if not panes:
        raise Unreachable("tmux does not list its pane")
    # A window can belong to several sessions. One that is on a screen is best.
    return max(panes, key=lambda pane: (bool(pane.viewers), pane.active))
