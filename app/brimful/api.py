"""What `import brimful` offers. Results are immutable, and every failure is a BrimfulError.

`roots` are clients' config folders to read in place of the default ones.
"""

import os
from collections.abc import Callable, Iterable
from datetime import date, datetime

from brimful.errors import BrimfulError
from brimful.model.cost import Cost
from brimful.model.report import Report
from brimful.model.status import Status
from brimful.services import upkeep
from brimful.services.history.change import explained_cost
from brimful.services.history.history import (
    GROUPINGS,
    By,
    Filter,
    Session,
    parse_day,
    parse_last_day,
)
from brimful.services.session import inspection, meter
from brimful.services.session.queries import read_history
from brimful.services.workspace import Workspace

__all__ = [
    "BrimfulError", "Cost", "Report", "Session", "Status", "cost", "report", "sessions", "status",
]  # fmt: skip
Folder = str | os.PathLike[str]
Roots = Folder | Iterable[Folder]
Day = date | str | None
Which = Session | Folder | None


def _workspace(roots: Roots) -> Workspace:
    given = [
        os.fspath(root) for root in ([roots] if isinstance(roots, str | os.PathLike) else roots)
    ]
    upkeep.at_start()
    workspace = Workspace(given)
    for root in workspace.roots if given else ():
        if not root.is_dir():
            workspace.ledger.close()
            raise BrimfulError(f"{root} is not a folder")
    return workspace


def _day(day: Day, parse: Callable[[str], date]) -> date | None:
    if isinstance(day, str):
        return parse(day)
    return day.date() if isinstance(day, datetime) else day


def _filter(project: str | None, since: Day, until: Day, client: str | None) -> Filter:
    return Filter(project, _day(since, parse_day), _day(until, parse_last_day), client)


def _name(session: Which) -> str | None:
    if isinstance(session, Session):
        return session.path or session.session_id
    return None if session is None else os.fspath(session)


def sessions(
    project: str | None = None,
    since: Day = None,
    until: Day = None,
    *,
    client: str | None = None,
    roots: Roots = (),
) -> list[Session]:
    """Sessions, newest first, also those whose transcripts have gone.

    `project` is a name or a folder. Days are local and both count; as text they are
    "2026-12-24", "2026-12" for a whole month, "today", "yesterday", "7d" or "last-month".
    """
    with _workspace(roots) as workspace:
        return read_history(workspace, _filter(project, since, until, client)).sessions


def cost(
    project: str | None = None,
    since: Day = None,
    until: Day = None,
    *,
    by: By = "day",
    client: str | None = None,
    roots: Roots = (),
) -> Cost:
    """What the same sessions cost at API list prices, with a row for each `by`."""
    if by not in GROUPINGS:
        raise BrimfulError(f"`by` is one of {', '.join(GROUPINGS)}, not {by!r}")
    with _workspace(roots) as workspace:
        return explained_cost(read_history(workspace, _filter(project, since, until, client)), by)


def status(session: Which = None, *, roots: Roots = ()) -> Status:
    """How close a session is to auto-compact.

    `session` is one from `sessions()`, an id, a unique prefix, "latest" or a transcript's path.
    The default is the active session, else the latest.
    """
    with _workspace(roots) as workspace:
        return meter.status(workspace, _name(session))


def report(session: Which = None, *, agent: str = "", roots: Roots = ()) -> Report:
    """A session's status, composition, evidence, cost and clues. `agent` picks a subagent by id."""
    with _workspace(roots) as workspace:
        return inspection.report(workspace, _name(session), agent)
