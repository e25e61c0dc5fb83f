"""Go to a session: bring its terminal to the front, or else give the way back into it.

These calls start programs and wait for them, so keep them off the GUI thread and the worker.
They use only the workspace's roots, never its ledger, so any thread may make them.
"""

import re
from pathlib import Path

from msgspec import Struct

from brimful import clients, terminals
from brimful.errors import BrimfulError
from brimful.model.process import Process
from brimful.redact import redact
from brimful.services.workspace import Place, Workspace
from brimful.terminals import Origin, Reached, Unreachable, shell


class WayBack(Struct, frozen=True):
    """Each is None where it is not known, or is not safe to show and paste."""

    folder: str | None
    resume: str | None


class CannotFocus(BrimfulError):
    """An interface can show `cause` alone, with a button for each part of `way_back`."""

    def __init__(self, cause: str, way_back: WayBack) -> None:
        self.cause, self.way_back = f"Cannot go to this session: {cause}.", way_back
        if way_back.resume:
            offer = f" To resume it: {way_back.resume}"
        else:
            offer = f" Its folder is {way_back.folder}" if way_back.folder else ""
        super().__init__(self.cause + offer)


def _is_safe(path: str) -> bool:
    """A line break or an escape would act on the terminal that the command is pasted into."""
    return not re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", path) and redact(path) == path


def way_back(place: Place) -> WayBack:
    """The folder that a session, live or ended, was started in, and the command that resumes it."""
    client = clients.named(place.source.client)
    folder = client.resuming.folder(place.source)
    if not (folder and Path(folder).is_absolute() and _is_safe(folder)):
        folder = None
    # The client finds a session by its id, and only under a root.
    if not (place.root and re.fullmatch(r"\w[\w-]*", place.session_id, re.ASCII)):
        return WayBack(folder, None)
    variables = client.resuming.variables(place.root)
    if not all(map(_is_safe, variables.values())):
        return WayBack(folder, None)
    words = [client.words.resume, place.session_id]
    return WayBack(folder, shell.command(words, folder, variables, shell.users_shell()))


def _origin(workspace: Workspace, place: Place) -> Origin:
    if place.root is None:
        raise Unreachable("its transcript is outside the folders that Brimful reads")
    running = workspace.clients().get(place.session_id)
    if running and running.process is Process.FOREIGN:
        raise Unreachable("it runs in a container or on another system")
    if not (running and running.process is Process.ALIVE):
        if workspace.presence(place, running).live:
            raise Unreachable("its client does not say which process runs it")
        raise Unreachable("it has ended")
    entry = running.entry
    return Origin.of(entry.pid, title=entry.name, folder=entry.cwd, tmux=entry.tmux)


def focus(workspace: Workspace, place: Place) -> Reached:
    """Raises CannotFocus."""
    try:
        return terminals.focus(_origin(workspace, place))
    except Unreachable as error:
        raise CannotFocus(str(error), way_back(place)) from error


def is_in_front(workspace: Workspace, place: Place) -> bool | None:
    """Whether the keyboard is in the session's own pane, or None if that is not known."""
    try:
        return terminals.is_in_front(_origin(workspace, place))
    except Unreachable:
        return None
