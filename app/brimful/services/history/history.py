"""Every session and what it cost, also after its transcript has gone."""

import os
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from datetime import date, datetime, timedelta
from functools import cache, cached_property
from typing import Literal

from msgspec import Struct

from brimful import formats, paths
from brimful.analysis.cost.bill import dearest_first, dollars, model_label, total_of
from brimful.clients.claude import roots
from brimful.errors import BrimfulError, StoreReplaced
from brimful.model.catalog import model_key
from brimful.model.cost import Cost, CostRow, Tokens
from brimful.redact import preview
from brimful.services.history import projects
from brimful.services.session.meter import live_places
from brimful.services.workspace import RECENT_WRITE, Workspace
from brimful.store import indexer, totals
from brimful.store.cache import Cache
from brimful.store.totals import Known, Spend

By = Literal["day", "project", "model", "session"]
UNKNOWN = "unknown"


class Filter(Struct, frozen=True):
    """Dates are local days, and both count."""

    project: str | None = None  # its name or its folder
    since: date | None = None
    until: date | None = None


class Session(Struct, frozen=True):
    """Requests, tokens and dollars are those within the filter's dates."""

    session_id: str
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
        return self.title or self.session_id[:8]


class Trouble(Struct, frozen=True):
    path: str
    skipped_lines: int
    error: str | None


def refresh(workspace: Workspace, parallel: bool = False) -> Generator[float, None, None]:
    """Read whatever has changed under the roots, a slice at a time; yields the share done."""
    ledger, jobs = workspace.ledger, []
    for root in workspace.roots:
        jobs += indexer.plan(ledger, root, list(roots.list_sources(root)))
    for done in indexer.index(ledger, jobs, parallel):
        if parallel:  # while other processes read, and not after them
            totals.sum_up(ledger, workspace.prices)
        yield done
    prune_cache(workspace)


def read(
    workspace: Workspace, filter: Filter, parallel: bool = False
) -> Generator[float, None, "History"]:
    """History brought up to date: once more, if a damaged ledger was replaced on the way."""
    with suppress(StoreReplaced):
        yield from refresh(workspace, parallel)
        return History(workspace, filter)
    yield from refresh(workspace, parallel)
    return History(workspace, filter)


def prune_cache(workspace: Workspace) -> None:
    with closing(Cache()) as evidence:
        if evidence.path.exists():
            found = totals.transcripts(workspace.ledger)
            evidence.keep_only({id for id, (path, *_) in found.items() if os.path.lexists(path)})


def troubles(workspace: Workspace) -> list[Trouble]:
    return [
        Trouble(preview(path, 400), n, error)
        for path, n, error in totals.troubles(workspace.ledger)
    ]


def parse_day(text: str) -> date:
    """2026-12-24 (also with / or . between), today, yesterday, or 7d for a week ago."""
    word = text.strip().lower()
    ago = {"today": "0d", "yesterday": "1d"}.get(word, word)
    try:
        if ago.endswith("d") and ago[:-1].isdigit():
            day = date.today() - timedelta(int(ago[:-1]))
        else:
            parts = word.replace("/", "-").replace(".", "-").split("-")
            day = date(*map(int, parts)) if len(parts) == 3 else date.fromisoformat(word)
        if 2000 <= day.year < 3000:
            return day
    except (ValueError, OverflowError):
        pass
    raise BrimfulError(
        f"Not a date: {preview(text, 40)!r}. Write YYYY-MM-DD, today, yesterday or 7d."
    )


def _midnight(day: date | None, later: int = 0) -> float | None:
    return (
        datetime.combine(day + timedelta(later), datetime.min.time()).timestamp() if day else None
    )


class History:
    """What the ledger holds under a filter, read once. `refresh` brings the ledger up to date."""

    def __init__(self, workspace: Workspace, filter: Filter | None = None) -> None:
        self.workspace, self.filter = workspace, filter or Filter()
        ledger, since, until = workspace.ledger, self.filter.since, self.filter.until
        if since and until and since > until:
            raise BrimfulError(f"The dates are the wrong way round: {since} is after {until}")
        totals.sum_up(ledger, workspace.prices)
        places = totals.roots_of_sessions(ledger)
        # A root that has been moved or deleted keeps its place in the default history.
        wanted = {str(root) for root in workspace.roots}
        if not workspace.given:
            wanted |= {root for root in {root for root, _ in places} if not os.path.lexists(root)}
        ids = {session for root, session in places if root in wanted}
        self._in_roots = ids
        if self.filter.project is not None:
            chosen = self._choose(self.filter.project)
            ids = {id for id in ids if self._project(id) in chosen}
        self.ids = ids
        self._spend = [
            row
            for row in totals.spend(ledger, _midnight(since), _midnight(until, 1))
            if row.session in ids
        ]

    @cached_property
    def _sessions(self) -> dict[str, Known]:
        known = totals.sessions(self.workspace.ledger)
        return {row.id: row for row in known if row.id in self._in_roots}

    @cached_property
    def _project_of(self) -> dict[str, str]:
        return projects.group((s.cwd, bool(s.branch)) for s in self._sessions.values() if s.cwd)

    @cached_property
    def projects(self) -> dict[str, str]:
        """The label of each project in the roots, by its folder."""
        return projects.labels(sorted(set(self._project_of.values())))

    def _choose(self, project: str) -> set[str]:
        name = project.strip()
        folder = name.rstrip("/\\") or name
        folders = (folder, str(paths.real(folder))) if name else ()
        names = {each: formats.basename(each).lower() for each in self.projects}
        chosen = {
            each
            for each, short in names.items()
            if name.lower() in (short, self.projects[each].lower())
        }
        chosen = chosen or {
            p for cwd, p in self._project_of.items() if cwd in folders or p in folders
        }
        if not chosen and name != UNKNOWN:
            known = ", ".join(sorted(self.projects.values())[:12]) or "none yet"
            raise BrimfulError(f"No project {preview(project, 80)!r}. Projects: {known}")
        return chosen or {UNKNOWN}

    def _project(self, session_id: str) -> str:
        row = self._sessions.get(session_id)
        return self._project_of[row.cwd] if row and row.cwd else UNKNOWN

    def _key(self, by: By) -> Callable[[Spend], str]:
        if by == "day":
            day = cache(lambda slot: time.strftime("%Y-%m-%d", time.localtime(slot * totals.SLOT)))
            return lambda row: day(row.slot) if row.slot else UNKNOWN
        if by == "model":
            return lambda row: model_key(row.model)
        return (
            (lambda row: row.session) if by == "session" else lambda row: self._project(row.session)
        )

    def _label(self, by: By, key: str) -> str:
        if by == "session":
            return (key in self._sessions and self._sessions[key].title) or key[:8]
        if by == "project":
            return self.projects.get(key, key)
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
        rows = sorted(rows, key=lambda row: row.key) if by == "day" else dearest_first(rows)
        return total_of(
            rows, {row.model for row in self._spend if row.unpriced}, self.workspace.prices
        )

    def session_ids(self, by: By, key: str) -> set[str]:
        """The sessions behind one row of `cost`."""
        return {row.session for row in self._groups(by).get(key, ())}

    def _live(self, files: dict[str, tuple[str, str, int]]) -> set[str]:
        workspace, lately = self.workspace, time.time() - 2 * RECENT_WRITE
        clients = workspace.clients()
        maybe = [
            s.id for s in self._sessions.values() if s.id in clients or (s.updated or 0) > lately
        ]
        places = [workspace.place_at(files[id][0]) for id in maybe if id in files]
        return {place.session_id for place in live_places(workspace, clients, places)}

    @cached_property
    def sessions(self) -> list[Session]:
        """Newest first. One that never made a request is listed only while it is live."""
        ledger, spend = self.workspace.ledger, self._groups("session")
        files, counts = totals.transcripts(ledger), totals.compaction_counts(ledger)
        live, dated = self._live(files), self.filter.since or self.filter.until
        found = []
        for id, known in self._sessions.items():
            if id in spend:
                row = self._row("session", id, spend[id])
            elif id in self.ids and not dated and (known.peak or id in live):
                row = CostRow(id, "", 0.0, 0, Tokens())
            else:
                continue
            project, (path, _, skipped) = self._project(id), files.get(id, (None, "", 0))
            models = {model_label(model_key(each.model)) for each in spend.get(id, ())}
            compactions, automatic = counts.get(id, (0, 0))
            found.append(
                Session(
                    session_id=id,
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
        return sorted(found, key=lambda session: (-(session.updated or 0), session.session_id))

    def find(self, session: str) -> Session:
        """By id, unique prefix or "latest", whether or not its transcript still exists."""
        found = [
            each for each in self.sessions if each.session_id.lower().startswith(session.lower())
        ]
        found = (
            self.sessions[:1]
            if session == "latest"
            else [e for e in found if e.session_id == session] or found
        )
        if len(found) == 1 and session:
            return found[0]
        if found:
            raise BrimfulError(
                f"{preview(session, 80)!r} fits {len(found)} sessions: give more of the id"
            )
        raise BrimfulError(f"No session {preview(session, 200)}: `brimful sessions` lists them")

    def trajectory(self, session_id: str) -> list[tuple[float | None, int]]:
        """The time and context of each request that the session's main thread made."""
        return totals.trajectory(self.workspace.ledger, session_id)
