"""Brings the ledger up to date with the roots, and says which of its sessions are theirs."""

import os
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from brimful import paths
from brimful.clients.files import extended
from brimful.redact import preview
from brimful.services.history import projects
from brimful.services.workspace import Workspace
from brimful.store import copies, forgotten, guests, indexer, totals
from brimful.store.cache import Cache


class Trouble(Struct, frozen=True):
    path: str
    skipped_lines: int
    error: str | None


def refresh(workspace: Workspace, parallel: bool = False) -> Generator[float, None, None]:
    """Read whatever has changed under the roots, a slice at a time; yields the share done."""
    ledger, jobs = workspace.ledger, []
    workspace.note_guests()
    _follow_copies(workspace)
    for root in workspace.roots:
        jobs += indexer.plan(ledger, root, list(workspace.client_of(root).files.list_sources(root)))
    for done in indexer.index(ledger, jobs, parallel):
        if parallel:  # while other processes read, and not after them
            totals.sum_up(ledger, workspace.prices)
        yield done
    tidy(workspace, has_read=bool(jobs))


def tidy(workspace: Workspace, has_read: bool = True) -> None:
    """What follows any reading into the ledger."""
    projects.note_new(workspace.ledger)
    if has_read:
        _follow_copies(workspace)
    _guests(workspace)
    forgotten.take_from(workspace.ledger)
    prune_cache(workspace)


def _follow_copies(workspace: Workspace) -> None:
    """A conflict copy stands in for a missing original. It is read again when that changes."""
    changed = []
    for path, root, agent in copies.doubtful(workspace.ledger):
        if (folder := Path(root)) in workspace.found:
            source = workspace.client_of(folder).files.source_at(Path(path), folder)
            if source and source.agent != agent:
                changed.append(path)
    if changed:
        workspace.ledger.drop_files(changed)


def prune_cache(workspace: Workspace) -> None:
    with closing(Cache()) as evidence:
        if evidence.path.exists():
            found = totals.transcripts(workspace.ledger, evidence.sessions())
            evidence.keep_only({id for id in found if os.path.lexists(extended(found[id][0]))})


def troubles(workspace: Workspace) -> list[Trouble]:
    return [
        Trouble(preview(path, 400), n, error)
        for path, n, error in totals.troubles(workspace.ledger)
    ]


def _has_gone(workspace: Workspace, root: str) -> bool:
    """Whether a root was deleted, emptied or moved, even if a symlink stands in its place."""
    folder = Path(root)
    return not workspace.client_of(folder).homes.is_root(folder) or paths.real(folder) != folder


def _guests(workspace: Workspace) -> set[str]:
    defaults = set(map(str, workspace.defaults))
    return guests.settle(workspace.ledger, defaults, lambda root: _has_gone(workspace, root))


def roots_in_view(workspace: Workspace, stored: set[str]) -> set[str]:
    """The `stored` roots whose history a workspace shows.

    Those are its own, also under an earlier path, and by default the default ones that have gone.
    """
    own = set(map(str, workspace.history_roots))
    others = stored - own
    own |= {root for root in others if str(paths.real(root)) in own}
    if not workspace.given:
        own |= {root for root in others - _guests(workspace) if _has_gone(workspace, root)}
    return own & stored
