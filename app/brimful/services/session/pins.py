"""Pins: sentences that the user wants carried past every compaction of a session or a project."""

from typing import NamedTuple

from brimful import clients, paths
from brimful.errors import BrimfulError
from brimful.model.handoff import LONGEST_PIN, Pin
from brimful.model.place import Place
from brimful.redact import redact, shown
from brimful.services.workspace import Workspace
from brimful.store import pins as store

# Bytes for a project, and as many for each of its sessions. Both fit in a hook's output.
ROOM = 3_000
_BULLET = 8  # bytes that a handoff adds to each


class PinOwner(NamedTuple):
    """A session with its project, or a project alone."""

    project: str | None
    session: str | None = None


def scope_of(workspace: Workspace, place: Place, folder: str | None = None) -> PinOwner:
    """`folder` stands in where the transcript does not yet say where the session began."""
    from brimful.services.history import projects

    folder = shown(clients.named(place.source.client).resuming.folder(place.source) or folder)
    project = projects.of_session(workspace.ledger, place.session_id, folder) if folder else None
    return PinOwner(project, place.session_id)


def project_named(workspace: Workspace, name: str) -> PinOwner:
    """A project of the history, or the folder of one that has no session yet."""
    from brimful.services.history import history, projects

    sessions = history.History(workspace).sessions
    starts = [projects.Launched(s.session_id, s.cwd, bool(s.branch)) for s in sessions if s.cwd]
    try:
        folder = projects.Projects(workspace.ledger, starts).only(name)
        return PinOwner(None if folder == projects.UNKNOWN else folder)
    except BrimfulError:
        if not (name.strip() and paths.expand(name).is_dir()):
            raise
        return PinOwner(projects.of_folder(str(paths.real(name))))


def _holds(pin: Pin, scope: PinOwner) -> bool:
    return pin.session == scope.session if pin.session else pin.project == scope.project


def listed(scope: PinOwner) -> list[Pin]:
    """Oldest first. A session has its own pins and its project's."""
    return [pin for pin in store.load()[0] if _holds(pin, scope)]


def of_session(workspace: Workspace, place: Place, folder: str | None = None) -> list[Pin]:
    """The same as `listed`, but it looks for the project only if some project has pins."""
    found, scope = store.load()[0], PinOwner(None, place.session_id)
    if any(pin.session is None for pin in found):
        scope = scope_of(workspace, place, folder)
    return [pin for pin in found if _holds(pin, scope)]


def problems() -> list[str]:
    """What is wrong with each pin's file that cannot be read."""
    return store.load()[1]


def add(scope: PinOwner, text: str) -> Pin:
    """Pinning the same sentence twice gives the first pin."""
    text = " ".join(redact(text).split())
    if not text:
        raise BrimfulError("A pin needs some text")
    if len(text) > LONGEST_PIN:
        raise BrimfulError(f"A pin holds up to {LONGEST_PIN} characters, and this has {len(text)}")
    if not (scope.session or scope.project):
        raise BrimfulError("The project is not known, so pin it to a session")
    beside = [pin for pin in listed(scope) if pin.session == scope.session]
    if same := next((pin for pin in beside if pin.text == text), None):
        return same
    if sum(len(pin.text.encode()) + _BULLET for pin in beside) + len(text.encode()) > ROOM:
        whose = "session" if scope.session else "project"
        raise BrimfulError(
            f"A handoff has no room for more of this {whose}'s pins. Remove one first"
        )
    return store.add(text, scope.project, scope.session)


def remove(pin: Pin) -> None:
    store.remove(pin)
