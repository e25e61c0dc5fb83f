"""Gathers what decides a session's limit."""

import time
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from brimful import clients
from brimful.analysis.meter import ranges
from brimful.analysis.meter.limit import expected, facts_of, resolve
from brimful.analysis.meter.metered import metered
from brimful.analysis.meter.overrides import overridden
from brimful.analysis.meter.status import status_of
from brimful.analysis.meter.thread import Thread
from brimful.errors import StoreError
from brimful.model.figure import Basis
from brimful.model.limit import Beliefs, Limit, Origin, Precedents
from brimful.model.process import Process, Registration
from brimful.model.status import Presence, Status
from brimful.model.time import seconds
from brimful.redact import shown
from brimful.services.session.lessons import Lessons
from brimful.services.workspace import Place, Running, Workspace
from brimful.store import precedents
from brimful.store.feed import read_feed

_FRESH = 2.0  # seconds for which settings files and other sessions' lessons are taken as unchanged


class Gauge:
    """Gathers what decides one session's limit, and turns any of its threads into a status."""

    def __init__(self, workspace: Workspace, place: Place) -> None:
        self.workspace, self.place = workspace, place
        self.presence = Presence()
        self._rules = clients.named(place.source.client).limits
        self._pid: int | None = None
        self._setup = self._rules.setup(place.root)
        self._read_at: float | None = None
        self._precedents: dict[object, Precedents] = {}
        self._overrun = 0
        self._noted: set[str] = set()  # the compactions that `_note_explained` has dealt with
        self._folder: str | None = None
        self._project_name: str | None = None
        self._wants_name = False

    def look(
        self,
        client: Running | None,
        environment: Mapping[str, str] | None = None,
        entry: Registration | None = None,
        *,
        calling: bool = False,
    ) -> None:
        """Take in what the registry says now.

        A hook passes the `environment` that it inherited from the client, and the client's `entry`.
        Those stand in where the client's process cannot be read. A session that is `calling`
        Brimful, through a hook, its status line or MCP, is live whatever the registry says.
        """
        self.presence = self.workspace.presence(self.place, client)
        if calling and not self.presence.live:
            self.presence = replace(self.presence, live=True, basis=Basis.OBSERVED)
        alive = client.entry if client and client.process is Process.ALIVE else None
        pid, root = alive.pid if alive else None, self.place.root
        if environment is not None or pid != self._pid:
            setup = self._rules.setup
            self._setup = setup(root, alive) if alive else setup(root, entry, environment)
            self._pid, self._read_at = pid, None

    def refresh(self) -> None:
        """Have the next status look at the ledger again, which has just changed."""
        self._precedents = {}

    def name_project(self) -> None:
        """Have the next status name the project as history does, and not from its path alone."""
        self._wants_name = True

    def _name_of_project(self, thread: Thread) -> str | None:
        if self._wants_name and thread.cwd and not thread.agent:
            from brimful.services.session.naming import project_name  # the status line does without

            id, branch = self.place.session_id, thread.facts.branch
            if name := project_name(self.workspace, id, thread.cwd, branch):
                self._project_name, self._wants_name = name, False
        return self._project_name

    @property
    def folder(self) -> str | None:
        """Where the project's settings are. A thread's own `cwd` is redacted, to be stored."""
        self._folder = self._folder or self._rules.folder_of(self.place.source.path)
        return self._folder

    def surroundings(self, thread: Thread) -> tuple[Beliefs, Precedents]:
        """All that decides a thread's limit, apart from what the thread itself did."""
        now = time.monotonic()
        if self._read_at is None or now - self._read_at > _FRESH or not self._folder:
            self._setup.read(self.folder)
            self._read_at, self._precedents = now, {}
        facts = facts_of(thread)
        feed = None if thread.agent else read_feed(self.place.session_id)
        own, folder = self.workspace.settings.limits, self.folder or thread.cwd
        beliefs = overridden(self._setup.beliefs(facts, feed), own, folder, thread.model)
        key = thread.model, thread.long, expected(beliefs), bool(thread.agent)
        if key not in self._precedents:
            self._precedents[key] = self._gather(thread, beliefs, shown(folder))
        return beliefs, self._precedents[key]

    def _gather(self, thread: Thread, beliefs: Beliefs, folder: str | None) -> Precedents:
        if self.place.root and thread.model:
            now = seconds(thread.updated) or time.time()
            lessons = Lessons(self.workspace, self.place.root, facts_of(thread), now)
            # A subagent learns from its own main thread as from any other.
            skip = None if thread.agent else self.place.session_id
            with suppress(StoreError):
                return lessons.gather(folder, expected(beliefs), skip)
        return Precedents()

    def limit(self, thread: Thread) -> Limit:
        beliefs, others = self.surroundings(thread)
        limit = resolve(thread, beliefs, others)
        with suppress(StoreError):
            self._note_overrun(thread, limit)
            self._note_explained(thread, beliefs)
        return limit

    def _note_overrun(self, thread: Thread, limit: Limit) -> None:
        """With all of the client's controls in view, only the server can have moved the default."""
        if self._setup.in_view and limit.overrun > 1.1 * self._overrun:
            ledger, folder = self.workspace.ledger, shown(self.folder) or ""
            model, long = thread.model or "", bool(thread.long)
            with ledger.hurried():
                precedents.note_overrun(ledger, folder, model, long, limit.overrun)
            self._overrun = limit.overrun

    def _note_explained(self, thread: Thread, beliefs: Beliefs) -> None:
        """A setting can be gone, as with a worktree, by the time that another session asks."""
        causes = [b for b in beliefs.stated if b.origin in (Origin.SETTINGS, Origin.FLAG)]
        if not (causes and self.place.root) or thread.agent:
            return
        ledger, session_id = self.workspace.ledger, self.place.session_id
        for compaction in thread.compactions:
            if compaction.auto and compaction.id not in self._noted:
                fits = ranges.admits(ranges.bracket(compaction, ""), causes[0].figure.tokens)
                if fits and not ledger.forgotten([session_id]):
                    with ledger.hurried():
                        precedents.note_explained(ledger, session_id, compaction.id)
                self._noted.add(compaction.id)

    def status(self, thread: Thread, path: str, skipped: int) -> Status:
        presence = self.presence
        if thread.agent:  # a subagent ends with its turn, though its session runs on
            live = presence.live and metered(thread).ending is None
            presence = replace(presence, live=live, name=None, activity=None)
        return status_of(
            thread,
            self.limit(thread),
            self.workspace.settings,
            prices=self.workspace.prices,
            session_id=self.place.session_id,
            client=clients.named(self.place.source.client),
            path=path,
            presence=presence,
            skipped=skipped,
            project_name=self._name_of_project(thread),
        )
