"""History as the window shows it, read a step at a time so that live sessions never wait long."""

from collections.abc import Generator

from msgspec import Struct

from brimful.model.cost import Cost
from brimful.services.history.change import explained_cost
from brimful.services.history.history import By, Filter, History, Session
from brimful.services.workspace import Workspace


class HistoryView(Struct, frozen=True):
    history: History  # for later jobs: use it on the worker's thread alone
    projects: dict[str, str]  # every project's name, by its folder
    clients: dict[str, str]  # the product's name for each client that has sessions
    sessions: tuple[Session, ...]
    by: By
    cost: Cost


def sessions(workspace: Workspace) -> Generator[None, None, list[Session]]:
    history = History(workspace)
    yield None
    return history.sessions


def read(workspace: Workspace, filter: Filter, by: By) -> Generator[None, None, HistoryView]:
    history = History(workspace, filter)
    yield None
    return (yield from regroup(history, by))


def regroup(history: History, by: By) -> Generator[None, None, HistoryView]:
    found = tuple(history.sessions)
    yield None
    return HistoryView(
        history=history,
        projects=dict(history.projects),
        clients=history.clients,
        sessions=found,
        by=by,
        cost=explained_cost(history, by),
    )
