"""What a root's other sessions teach about the limit of one thread."""

from functools import cached_property
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from brimful import clients
from brimful.analysis.meter import ranges
from brimful.analysis.meter.limit import expected
from brimful.analysis.meter.overrides import overridden
from brimful.model.catalog import base_model
from brimful.model.limit import Compaction, LimitFacts, Precedents, Range
from brimful.services.workspace import Workspace
from brimful.store import precedents
from brimful.store.precedents import Earlier

_MOST_COMPACTIONS = 4  # that are combined into one range
_MOST_LOOKED_AT = 40  # compactions or sessions, each of which may cost a look at a folder


class Lessons:
    """One look at the ledger, on behalf of a thread. Its methods raise StoreError."""

    def __init__(self, workspace: Workspace, root: Path, facts: LimitFacts, now: float) -> None:
        self._workspace, self._ledger = workspace, workspace.ledger
        self._root, self._facts, self._now = root, facts, now
        self._expectations: dict[object, int | None] = {}

    def gather(self, folder: str | None, limit: int | None, skip: str | None) -> Precedents:
        """`limit` is what the thread's own settings give, and `skip` the id of its session.

        The folder's sessions are also asked apart from the root's, so that a refutation elsewhere
        does not undo a low limit that only this folder has.
        """
        model, long = self._facts.model or "", bool(self._facts.long)
        recent = precedents.compactions(self._ledger, str(self._root), self._now)
        others = [(session, compaction) for session, compaction in recent if session.id != skip]
        marks = [mark for mark in others if ranges.marks_limit(mark[1], model, long)]
        # A shell variable lowers every model's limit, so other models teach until this one has.
        marks = marks or [mark for mark in others[:_MOST_LOOKED_AT] if self._is_unexplained(*mark)]
        overrun = precedents.overrun(self._ledger, folder, model, long, self._now)
        found = []
        for here_only in True, False:
            scope = [mark for mark in marks if mark[0].folder == folder or not here_only]
            relevant = (
                mark for mark in scope[:_MOST_LOOKED_AT] if not self._is_local(*mark, limit)
            )
            if not (latest := list(islice(relevant, _MOST_COMPACTIONS))):
                continue
            where = "this project" if latest[0][0].folder == folder else "another project"
            source = f"an earlier compaction in {where}"
            known = ranges.narrowed(ranges.bracket(compaction, source) for _, compaction in latest)
            if overrun or not ranges.admits(known, limit):
                passed = self._passed(latest[0], known, limit, folder if here_only else None)
                known = ranges.narrowed([Range(low=passed), known])
            found.append(known)
        return Precedents(tuple(found), overrun)

    def _is_unexplained(self, session: Earlier, compaction: Compaction) -> bool:
        """Whether it came well short of what its own model and settings would have allowed."""
        if not ranges.marks_limit(compaction, compaction.model, compaction.long):
            return False
        facts = replace(self._facts, model=compaction.model, long=compaction.long or None)
        known, allowed = ranges.bracket(compaction, ""), self._expected(session, facts)
        return bool(allowed and allowed > known.high and not ranges.admits(known, allowed))

    def _is_local(self, session: Earlier, compaction: Compaction, limit: int | None) -> bool:
        """Whether that session's own settings or version explain it, and this thread's do not."""
        known = ranges.bracket(compaction, "")
        if ranges.admits(known, limit):
            return False
        was_explained = (session.id, compaction.id) in self._explained
        return was_explained or ranges.admits(known, self._expected(session, self._facts))

    def _passed(
        self, after: tuple[Earlier, Compaction], known: Range, limit: int | None, only: str | None
    ) -> int:
        """The largest context that a like session has sent on from since a compaction."""
        larger = precedents.larger_sessions(self._ledger, str(self._root), after, known.low)
        model, most = base_model(self._facts.model), 0
        for session in [s for s in larger if only in (None, s.folder)][:_MOST_LOOKED_AT]:
            # A project that raises its own limit shows nothing about the others'.
            if limit and (self._expected(session, self._facts) or 0) > limit:
                continue
            by_model = precedents.passed(self._ledger, session, after[1].time or 0, self._now)
            most = max([most, *(n for id, n in by_model.items() if base_model(id) == model)])
            if not ranges.overlap(Range(low=most), known):
                break
        return most

    @cached_property
    def _explained(self) -> set[tuple[str, str]]:
        return precedents.explained(self._ledger)

    @cached_property
    def _transcripts(self) -> dict[str, str]:
        return precedents.transcripts(self._ledger, str(self._root))

    def _expected(self, session: Earlier, facts: LimitFacts) -> int | None:
        """The limit that settings files alone give a model in that session's folder."""
        key = session.folder, session.version, facts.model, facts.long
        if key not in self._expectations:
            rules = clients.of_root(self._root).limits
            # The ledger's name for a folder is redacted, so the transcript has the better one.
            path = self._transcripts.get(session.id)
            folder = (path and rules.folder_of(path)) or session.folder
            setup = rules.setup(self._root)
            setup.read(folder)
            facts = replace(facts, version=session.version, remark=None, accepted=0, thread=None)
            own = self._workspace.settings.limits
            beliefs = overridden(setup.beliefs(facts), own, folder, facts.model)
            self._expectations[key] = expected(beliefs)
        return self._expectations[key]
