"""Every session and what it cost, also after its transcript has gone."""

import time
from collections.abc import Callable, Generator
from contextlib import suppress
from copy import copy
from datetime import date
from functools import cache, cached_property
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from brimful import clients
from brimful.analysis.cost.bill import dearest_first, dollars, model_label, total_of
from brimful.errors import StoreReplaced
from brimful.formats import short_id
from brimful.model.catalog import model_key
from brimful.model.cost import Cost, CostRow, Sums, Tokens
from brimful.services.history.filter import Filter, parse_day, parse_last_day
from brimful.services.history.periods import PERIODS, key_of
from brimful.services.history.projects import UNKNOWN, Launched, Projects
from brimful.services.history.upkeep import prune_cache, refresh, roots_in_view, tidy, troubles
from brimful.services.presence import RECENT_WRITE
from brimful.services.workspace import Workspace, live_places
from brimful.store import totals
from brimful.store.totals import Known, Spend

__all__ = [
    "UNKNOWN",
    "By",
    "Filter",
    "History",
    "Session",
    "newest_first",
    "parse_day",
    "parse_last_day",
    "prune_cache",
    "read",
    "refresh",
    "tidy",
    "troubles",
]  # fmt: skip
By = Literal["day", "week", "month", "project", "model", "client", "session"]
GROUPINGS: tuple[By, ...] = get_args(By)


class Session(Struct, frozen=True):
    """Requests, tokens and dollars are those within the filter's dates."""

    session_id: str
    client: str
    title: str | None
    project: str | None
    project_name: str
    cwd: str | None
    branch: str | None
    live: bool
    started: float | None
    updated: float | None
    client_version: str | None
    models: tuple[str, ...]
    requests: int
    tokens: int
    usd: float | None
    first_context: int | None
    peak_context: int | None
    peak_fill: float | None
    compactions: int
    auto_compactions: int
    path: str | None  # None once the transcript has gone
    skipped_lines: int

    @property
    def name(self) -> str:
        return self.title or short_id(self.session_id)


def newest_first(session: Session) -> tuple[float, str]:
    return -(session.updated or 0), session.session_id


def read(
    workspace: Workspace, filter: Filter, parallel: bool = False
) -> Generator[float, None, "History"]:
    """History brought up to date: once more, if a damaged ledger was replaced on the way."""
    with suppress(StoreReplaced):
        yield from refresh(workspace, parallel)
        return History(workspace, filter)
    yield from refresh(workspace, parallel)
    return History(workspace, filter)


class History:
    """What the ledger holds under a filter, read once. `refresh` brings the ledger up to date."""

    def __init__(
        self, workspace: Workspace, filter: Filter | None = None, only: set[str] | None = None
    ) -> None:
        """`only` names the sessions to read. Projects are then told apart among those alone."""
        self._only = only
        self.workspace, self.filter = workspace, filter or Filter()
        ledger = workspace.ledger
        totals.sum_up(ledger, workspace.prices)
        places = totals.roots_of_sessions(ledger, only)
        wanted = roots_in_view(workspace, {root for root, _ in places})
        self._in_roots = ids = {session for root, session in places if root in wanted}
        if self.filter.project is not None:
            chosen = self._projects.named(self.filter.project)
            ids = {id for id in ids if self._projects.of(id) in chosen}
        if self.filter.client is not None:
            ids = {id for id in ids if self._client_of(id) == self.filter.client}
        self.ids = ids
        self._read_spend()

    def _read_spend(self) -> None:
        found = totals.spend(self.workspace.ledger, *self.filter.span(), self._only)
        self._spend = [row for row in found if row.session in self.ids]
        self._left_out = {row.session for row in found} - self.ids

    def between(self, since: date, until: date) -> "History":
        """The same sessions on other days."""
        other = copy(self)
        other.filter = replace(self.filter, since=since, until=until)
        for name in "sums", "sessions":  # these depend on the dates
            vars(other).pop(name, None)
        other._read_spend()
        return other

    def again(self, ids: set[str]) -> "History":
        """A few of the sessions as the ledger has them now, in the projects that they had."""
        totals.sum_up(self.workspace.ledger, self.workspace.prices)
        other = copy(self)
        other._only, other.ids, other._projects = ids, self.ids & ids, self._projects
        for name in "sums", "sessions", "_sessions":
            vars(other).pop(name, None)
        other._read_spend()
        return other

    def has_folders_of(self, earlier: "History") -> bool:
        """Whether each session is still in the folder that its project was worked out from."""
        was = earlier._sessions
        return all(id in was and was[id].cwd == now.cwd for id, now in self._sessions.items())

    @cached_property
    def _sessions(self) -> dict[str, Known]:
        known = totals.sessions(self.workspace.ledger, self._only)
        return {row.id: row for row in known if row.id in self._in_roots}

    @cached_property
    def _projects(self) -> Projects:
        starts = [Launched(s.id, s.cwd, bool(s.branch)) for s in self._sessions.values() if s.cwd]
        return Projects(self.workspace.ledger, starts)

    @property
    def projects(self) -> dict[str, str]:
        """The label of each project in the roots, by its folder."""
        return self._projects.labels

    @property
    def clients(self) -> dict[str, str]:
        """The product's name for each client that has sessions in the roots."""
        names = sorted({session.client for session in self._sessions.values()})
        return {name: self._label("client", name) for name in names}

    def _client_of(self, session_id: str) -> str:
        return self._sessions[session_id].client if session_id in self._sessions else UNKNOWN

    def _key(self, by: By) -> Callable[[Spend], str]:
        if by in PERIODS:
            period = cache(lambda slot: key_of(by, date.fromtimestamp(slot * totals.SLOT)))
            return lambda row: period(row.slot) if row.slot else UNKNOWN
        if by == "client":
            return lambda row: self._client_of(row.session)
        if by == "model":
            return lambda row: model_key(row.model)
        return (
            (lambda row: row.session)
            if by == "session"
            else lambda row: self._projects.of(row.session)
        )

    def _label(self, by: By, key: str) -> str:
        if by == "session":
            return (key in self._sessions and self._sessions[key].title) or short_id(key)
        if by == "project":
            return self.projects.get(key, key)
        if by == "client" and key in clients.NAMES:
            return clients.named(key).words.product
        if by == "week" and key != UNKNOWN:
            return f"Week of {key}"
        return model_label(key) if by == "model" else key

    def _groups(self, by: By) -> dict[str, list[Spend]]:
        groups: dict[str, list[Spend]] = {}
        key = self._key(by)
        for row in self._spend:
            groups.setdefault(key(row), []).append(row)
        return groups

    def _row(self, by: By, key: str, members: list[Spend]) -> CostRow:
        _, _, _, requests, unpriced, amounts, *tokens = zip(*members, strict=True)
        usd = dollars([amount for amount in amounts if amount is not None])
        return CostRow(
            key, self._label(by, key), usd, sum(requests), Tokens(*map(sum, tokens)), sum(unpriced)
        )

    def cost(self, by: By = "day") -> Cost:
        rows = [self._row(by, key, members) for key, members in self._groups(by).items()]
        rows = sorted(rows, key=lambda row: row.key) if by in PERIODS else dearest_first(rows)
        unpriced = {row.model for row in self._spend if row.unpriced}
        total = total_of(rows, unpriced, self.workspace.prices)
        return replace(total, by_bucket=self.sums.by_bucket, cache_misses=self.sums.misses)

    @cached_property
    def sums(self) -> Sums:
        return totals.sums(self.workspace.ledger, *self.filter.span(), self._left_out)

    def session_ids(self, by: By, key: str) -> set[str]:
        """The sessions behind one row of `cost`."""
        return {row.session for row in self._groups(by).get(key, ())}

    def _live(self, files: dict[str, tuple[str, str, int]]) -> set[str]:
        workspace, lately = self.workspace, time.time() - 2 * RECENT_WRITE
        running = workspace.clients()
        maybe = [
            s.id for s in self._sessions.values() if s.id in running or (s.updated or 0) > lately
        ]
        places = [workspace.place_at(files[id][0]) for id in maybe if id in files]
        return {place.session_id for place in live_places(workspace, running, places)}

    @cached_property
    def sessions(self) -> list[Session]:
        """Newest first. One that never made a request is listed only while it is live."""
        ledger, spend = self.workspace.ledger, self._groups("session")
        files, counts = totals.transcripts(ledger, self._only), totals.compaction_counts(ledger)
        live, dated = self._live(files), self.filter.since or self.filter.until
        found = []
        for id, known in self._sessions.items():
            if id in spend:
                row = self._row("session", id, spend[id])
            elif id in self.ids and not dated and (known.peak or id in live):
                row = CostRow(id, "", 0.0, 0, Tokens())
            else:
                continue
            project, (path, _, skipped) = self._projects.of(id), files.get(id, (None, "", 0))
            models = {model_label(model_key(each.model)) for each in spend.get(id, ())}
            compactions, automatic = counts.get(id, (0, 0))
            found.append(
                Session(
                    session_id=id,
                    client=known.client,
                    title=known.title,
                    project=None if project == UNKNOWN else project,
                    project_name=self.projects.get(project, UNKNOWN),
                    cwd=known.cwd,
                    branch=known.branch,
                    live=id in live,
                    started=known.started,
                    updated=known.updated,
                    client_version=known.version,
                    models=tuple(sorted(models)),
                    requests=row.requests,
                    tokens=row.tokens.total,
                    usd=row.usd,
                    first_context=known.first,
                    peak_context=known.peak or None,
                    peak_fill=known.peak / known.limit if known.peak and known.limit else None,
                    compactions=compactions,
                    auto_compactions=automatic,
                    path=path,
                    skipped_lines=skipped,
                )
            )
        return sorted(found, key=newest_first)

    def find(self, session: str) -> Session:
        """Any name that `Workspace.locate` takes, also where the transcript has gone."""
        by_id = {each.session_id: each for each in self.sessions}
        return by_id[self.workspace.id_among(session, by_id)]

    def trajectory(self, session_id: str) -> list[tuple[float | None, int]]:
        """The time and context of each request that the session's main thread made."""
        return totals.trajectory(self.workspace.ledger, session_id)
