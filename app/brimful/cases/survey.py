"""History as the window shows it, read a step at a time so that live sessions never wait long."""

from collections.abc import Generator

from msgspec import Struct

from brimful.analysis.cost import Cost
from brimful.cases.history import By, Filter, History, Session
from brimful.cases.workspace import Workspace


class Survey(Struct, frozen=True):
    history: History  # for later jobs: use it on the worker's thread alone
    projects: dict[str, str]  # every project's name, by its folder
    sessions: tuple[Session, ...]
    by: By
    cost: Cost


def sessions(workspace: Workspace) -> Generator[None, None, list[Session]]:
    history = History(workspace)
    yield None
    return history.sessions


def survey(workspace: Workspace, filter: Filter, by: By) -> Generator[None, None, Survey]:
    history = History(workspace, filter)
    yield None
    return (yield from regroup(history, by))


def regroup(history: History, by: By) -> Generator[None, None, Survey]:
    found = tuple(history.sessions)
    yield None
    return Survey(history, dict(history.projects), found, by, history.cost(by))
