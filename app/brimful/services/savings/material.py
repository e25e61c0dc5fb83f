"""Gathers the sessions that are to be replayed, and sorts them by the root whose settings apply."""

import zlib
from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from brimful import clients
from brimful.analysis.savings import compacting
from brimful.analysis.savings.compacting import Compacting
from brimful.analysis.savings.timeline import Timeline, set_starts
from brimful.model.client import Client
from brimful.model.levers import Levers, Scope
from brimful.model.loadout import Loadout
from brimful.model.saving import Check
from brimful.services.history.history import History, Session
from brimful.services.savings import loadouts as loadout_reading
from brimful.services.savings.threads import Threads
from brimful.store import totals


def levers_of(client: str) -> Levers:
    make = clients.named(client).levers
    return make() if make else Levers()


@dataclass(kw_only=True)
class Site:
    """One root's sessions."""

    root: Path
    client: Client
    levers: Levers
    project: str | None  # the one that was asked for, if any
    sessions: dict[str, Session]  # oldest first
    timelines: list[Timeline]  # those with requests, in the same order
    loadouts: dict[str, Loadout]

    @cached_property
    def mains(self) -> list[Timeline]:
        return [each for each in self.timelines if not each.agent]

    def folder_of(self, timeline: Timeline) -> str:
        return self.sessions[timeline.session].cwd or ""

    def project_of(self, timeline: Timeline) -> str:
        return self.sessions[timeline.session].project or ""

    def scope(self, timelines: Iterable[Timeline]) -> Scope:
        folders = tuple(sorted(set(map(self.folder_of, timelines))))
        return Scope(self.root, folders, one_project=self.project is not None)

    def check(self, timelines: Iterable[Timeline]) -> Check:
        projects = tuple(sorted(set(map(self.project_of, timelines))))
        return Check(root=str(self.root), projects=projects)

    def id_for(self, kind: str, name: str, detail: object = "") -> str:
        """It stays the same from run to run, and is safe to type into any shell."""
        word = "".join(c if c.isascii() and c.isalnum() else " " for c in name[-40:].lower())
        digest = zlib.crc32(ascii((str(self.root), self.project, name, detail)).encode())
        return "-".join([kind.rpartition("_")[2], *word.split()[-4:], f"{digest:08x}"[:4]])


@dataclass(kw_only=True)
class Material:
    sites: list[Site]
    timelines: list[Timeline]
    loadouts: dict[str, Loadout]
    compacting: Compacting


def roots_of(history: History) -> dict[str, Path]:
    """Each session's root. Of several, one that is being read."""
    live = set(map(str, history.workspace.roots))
    places = sorted(totals.roots_of_sessions(history.workspace.ledger), key=lambda p: p[0] in live)
    roots = {root: Path(root) for root in {root for root, _ in places}}
    return {session: roots[root] for root, session in places}


def _sites(
    history: History,
    sessions: Sequence[Session],
    timelines: list[Timeline],
    loadouts: dict[str, Loadout],
) -> list[Site]:
    roots, grouped = roots_of(history), dict[tuple[Path, str], dict[str, Session]]()
    for session in sessions:
        key = roots[session.session_id], session.client
        grouped.setdefault(key, {})[session.session_id] = session
    return [
        Site(
            root=root,
            client=clients.named(client),
            levers=levers_of(client),
            project=history.filter.project and min(s.project or "" for s in own.values()),
            sessions=own,
            timelines=[each for each in timelines if each.session in own and each.times],
            loadouts=loadouts,
        )
        for (root, client), own in grouped.items()
    ]


def gather(
    history: History, sessions: Collection[Session], threads: Threads, parallel: bool
) -> Generator[float, None, Material]:
    """Their requests within the history's dates. It yields the share done."""
    ledger, span = history.workspace.ledger, history.filter.span()
    ordered = sorted(sessions, key=lambda session: session.started or 0)
    ids = [session.session_id for session in ordered]
    loadouts = yield from loadout_reading.read(ledger, ids, parallel)
    timelines = yield from threads.of(ordered, span, loadouts)
    set_starts(timelines, {s.session_id: s.first_context for s in ordered if s.first_context})
    rereadings = [each for loadout in loadouts.values() for each in loadout.rereadings]
    return Material(
        sites=_sites(history, ordered, timelines, loadouts),
        timelines=timelines,
        loadouts=loadouts,
        compacting=compacting.learn(timelines, rereadings),
    )
