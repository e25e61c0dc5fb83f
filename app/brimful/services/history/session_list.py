"""The list of all sessions, for a process that is asked for it again and again.

Reading a large history takes about a second. While transcripts only grow, this looks at each
file's size and time, and reads again only the sessions that have changed.
"""

import os
from bisect import insort
from collections.abc import Generator, Iterator
from contextlib import suppress

from brimful.clients.files import entries, extended, folder_version, plain
from brimful.clients.jsonl import stamp
from brimful.errors import StoreError, StoreReplaced
from brimful.services.history import history
from brimful.services.history.history import History, Session, newest_first
from brimful.services.workspace import Workspace
from brimful.store import forgotten, indexer, requests, totals


def _folders_under(folder: str) -> Iterator[tuple[str, tuple[float, set[str]]]]:
    """Each folder, with its version and the names in it."""
    version, inside = folder_version(folder), entries(folder)
    yield folder, (version, {entry.name for entry in inside})
    for entry in inside:
        if entry.is_dir(follow_symlinks=False):
            yield from _folders_under(plain(entry.path))


class SessionList:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._history: History | None = None
        self._sessions: list[Session] = []
        self._folders: dict[str, tuple[float, set[str]]] = {}
        self._stamps: dict[str, str] = {}
        self._setting: object = None

    def read(self) -> Generator[float, None, list[Session]]:
        """The same as `History.sessions` with no filter, after a refresh."""
        known, self._history = self._history, None  # it is put back only if all goes well
        with suppress(StoreError, OSError):
            unchanged = known and self._setting == self._setting_now() and not self._files_moved()
            if known and unchanged and self._catch_up(known):
                self._history = known
                return self._sessions
        with suppress(StoreReplaced):
            return (yield from self._read_all())
        return (yield from self._read_all())  # into the ledger that replaced a damaged one

    def _read_all(self) -> Generator[float, None, list[Session]]:
        workspace = self._workspace
        tops = map(str, workspace.watched_folders())
        self._folders = dict(each for top in tops for each in _folders_under(top))
        yield from history.refresh(workspace, parallel=True)
        # Another process may write to the ledger at any time, so the stamps are noted first.
        self._setting, self._stamps = self._setting_now(), {}
        for root in workspace.roots:
            stored = workspace.ledger.stamps(str(root))
            self._stamps |= {extended(path): row[0] for path, row in stored.items()}
        known = History(workspace)
        self._sessions, self._history = known.sessions, known
        return self._sessions

    def _setting_now(self) -> object:
        """All that can change a session although its own files have not changed."""
        workspace, ledger = self._workspace, self._workspace.ledger
        ledger.close_if_replaced()
        stored = requests.transfers(ledger), totals.session_count(ledger), forgotten.digests()
        return workspace.watched_folders(), workspace.settings, stored

    def _files_moved(self) -> bool:
        """Whether a transcript may have come or gone."""
        for folder, (version, names) in self._folders.items():
            if (version_now := folder_version(folder)) != version:
                names_now = {entry.name for entry in entries(folder)}
                for path in (folder + os.sep + name for name in names ^ names_now):
                    if path in self._folders or os.path.isdir(extended(path)):  # noqa: PTH112
                        return True
                    if self._workspace.source_at(path):
                        return True
                self._folders[folder] = version_now, names_now
        return False

    def _catch_up(self, known: History) -> bool:
        """Read again the sessions that have grown or may be live. False if that is not enough."""
        workspace, ledger = self._workspace, self._workspace.ledger
        ids = {each.session_id for each in self._sessions if each.live} | workspace.clients().keys()
        stamps = self._stamps.items()
        for path in [path for path, was in stamps if stamp(os.stat(path)) != was]:  # noqa: PTH116
            place = workspace.source_at(plain(path))
            if not (place and place.root and place.session_id):
                return False
            jobs = indexer.plan(ledger, place.root, [place.source], whole=False)
            for _ in indexer.index(ledger, jobs):
                pass
            self._stamps[path] = place.source.stamp
            ids.add(place.session_id)
        changed = known.again(ids)
        if self._setting != self._setting_now() or not changed.has_folders_of(known):
            return False
        self._sessions = [each for each in self._sessions if each.session_id not in ids]
        for session in changed.sessions:
            insort(self._sessions, session, key=newest_first)
        return True
