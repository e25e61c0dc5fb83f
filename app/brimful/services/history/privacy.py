"""Forgetting, in two steps: a plan that names everything, and then exactly that is removed."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from brimful.errors import BrimfulError, StoreReplaced
from brimful.redact import preview
from brimful.services.finding import LATEST, session_name
from brimful.services.history import traces
from brimful.services.history.git import Checkout
from brimful.services.history.history import History
from brimful.services.history.projects import UNKNOWN, Launched, Projects
from brimful.services.history.upkeep import roots_in_view
from brimful.services.workspace import Workspace
from brimful.store.forgetting import Selection


class Named(NamedTuple):
    session_id: str
    project_name: str
    title: str | None


class Plan(NamedTuple):
    sessions: list[Named]
    traces: list[traces.Trace]

    def carry_out(self) -> None:
        """One thing that cannot be removed does not keep the others from going."""
        failures = []
        for trace in self.traces:
            try:
                trace.remove()
            except OSError as error:
                failures.append(f"{trace.name} ({error.strerror})")
            except BrimfulError as error:
                failures.append(f"{trace.name} ({error})")
        if failures:
            raise BrimfulError(f"Could not remove {'; '.join(failures)}")


class Planner:
    """It knows the sessions of the ledger, and those that only a copy of the ledger still holds."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        try:
            self._stores = traces.Stores(workspace.ledger)
        except StoreReplaced:  # the ledger was damaged, and is now one of the copies
            self._stores = traces.Stores(workspace.ledger)
        sessions, places, _ = self._stores.contents
        self._roots = roots_in_view(workspace, {root for root, _ in places})
        self._elsewhere = {id for root, id in places if root not in self._roots}
        self._in_view = {id for root, id in places if root in self._roots}
        if not workspace.given:  # a damaged copy may have lost a session's root
            self._in_view |= sessions.keys() - self._elsewhere

    def _projects_of(self, ids: Collection[str]) -> Projects:
        sessions, _, checkouts = self._stores.contents
        starts = [
            Launched(id, folder, bool(branch))
            for id, (folder, branch, _) in sessions.items()
            if folder and id in ids
        ]
        return Projects(
            self._workspace.ledger, starts, {id: Checkout(*each) for id, each in checkouts.items()}
        )

    @cached_property
    def _projects(self) -> Projects:
        return self._projects_of(self._in_view)

    def _plan(self, selection: Selection) -> Plan:
        stored = self._stores.contents.sessions
        projects = (
            self._projects if selection.sessions <= self._in_view else self._projects_of(stored)
        )
        named = [
            Named(
                session_id=id,
                project_name=projects.labels.get(projects.of(id), UNKNOWN),
                title=preview(stored[id].title or "", 80) or None if id in stored else None,
            )
            for id in selection.sessions
        ]
        named.sort(key=lambda each: (each.project_name, each.title or "", each.session_id))
        return Plan(named, traces.find(self._stores, selection))

    def sessions(self, ids: Collection[str]) -> Plan:
        return self._plan(Selection(sessions=frozenset(ids), for_good=True))

    def session(self, name: str) -> Plan:
        if session_name(name) == LATEST:
            return self.sessions([History(self._workspace).find(name).session_id])
        # Without --root, a session of a root that was only looked at can be named too.
        known = self._in_view if self._workspace.given else self._stores.contents.sessions
        return self.sessions([self._workspace.id_among(name, known)])

    def project(self, name: str) -> Plan:
        folder = self._projects.only(name)
        ids = frozenset(id for id in self._in_view if self._projects.of(id) == folder)
        return self._plan(Selection(sessions=ids, project=folder, for_good=True))

    def all(self) -> Plan:
        """With `--root`, those roots alone. A session that another root holds too stays there."""
        workspace = self._workspace
        if not workspace.given:
            ids = frozenset(self._stores.contents.sessions)
            return self._plan(Selection(sessions=ids, everything=True))
        unread = {place.session_id for place in workspace.places()}  # they may have a handoff
        for root in workspace.history_roots:
            if not (root.is_dir() or str(root) in self._roots):
                raise BrimfulError(f"{root} is not a folder, and Brimful has no history of it")
        ids = frozenset((self._in_view | unread) - self._elsewhere)
        roots = frozenset({*self._roots, *map(str, workspace.history_roots)})
        return self._plan(Selection(sessions=ids, roots=roots))


def forget(workspace: Workspace, session_ids: Collection[str]) -> None:
    """Remove sessions from every store, for good. The client's own files stay."""
    Planner(workspace).sessions(session_ids).carry_out()
