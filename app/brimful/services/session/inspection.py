"""An opened thread: its evidence, subagents and cost, kept up to date as its files grow."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from typing import TYPE_CHECKING

from msgspec.structs import replace

from brimful import clients
from brimful.analysis.context.evidence import Evidence
from brimful.analysis.context.inventory import Inventory
from brimful.analysis.cost.bill import Bill
from brimful.analysis.report.trajectory import Trajectory
from brimful.analysis.report.turns import Turns
from brimful.errors import BrimfulError, StoreError
from brimful.fold import Fold
from brimful.model.cost import CostRow
from brimful.model.events import NeedsPast, Sink
from brimful.model.extension import Configured
from brimful.model.report import Report, Subagent, shares
from brimful.model.request import COMPACTION, Billed
from brimful.model.source import Replaced
from brimful.redact import shown
from brimful.services.session.credit import Credit, index_rivals
from brimful.services.session.earlier_cycles import EarlierCycles
from brimful.services.session.gauge import Gauge
from brimful.services.session.meter import LONG, find
from brimful.services.session.subagents import Subagents
from brimful.services.workspace import Place, Workspace

if TYPE_CHECKING:
    from brimful.services.session.handoff import Carrier


class Depth(Enum):
    """How much of a thread gets items. What is in context depends on its last two cycles alone."""

    WHOLE = "every cycle"
    WHOLE_NO_TURNS = "the same, without the turns"
    RECENT = "the last two cycles of a long session, after an outline of the earlier ones"
    RECENT_TURNS = "the same, with the turns that the window shows"
    # These two read nothing else, so they have no cost or subagents. That is enough for alerts.
    LAST_TWO_CYCLES = "the last two cycles alone"
    LAST_CYCLE = "the last cycle alone"


_CYCLES_BACK = {Depth.LAST_CYCLE: 0, Depth.LAST_TWO_CYCLES: 1}
# Alerts and hooks would only be slowed by turns.
_WITH_TURNS = (Depth.WHOLE, Depth.RECENT_TURNS)
_OUTLINED = (Depth.RECENT, Depth.RECENT_TURNS)


class _MainEvidence(Evidence):
    """Hands on the rows of subagents that an old client wrote into the main file."""

    def __init__(self, subagents: Subagents) -> None:
        super().__init__()
        self._subagents = subagents

    def subagent(self, agent: str, call_id: str | None, ref: int) -> Sink | None:
        return self._subagents.nested(agent, call_id)


class Inspection:
    """`agent` picks a subagent's thread. Without a `trail`, it has no handoff or losses."""

    def __init__(
        self,
        workspace: Workspace,
        gauge: Gauge,
        agent: str = "",
        depth: Depth = Depth.WHOLE,
        trail: bool = True,
    ) -> None:
        self._has_trail = trail and depth not in _CYCLES_BACK
        self.workspace, self.gauge, self._depth = workspace, gauge, depth
        main = gauge.place.source
        self._client, self._agent = clients.named(main.client), agent or main.agent
        own = Subagents(main).source_of(agent) if agent else None
        # The tray seldom looks for cycles, so one would keep dropped evidence for minutes.
        this = weakref.proxy(self)
        self._fold = Fold(own or main, lambda: this._begin(), within="" if own else agent)
        self.path = self._fold.source.path
        self._earlier: EarlierCycles | None = None
        outlines = depth in _OUTLINED and not agent and main.size > LONG
        with suppress(OSError):
            if depth in _CYCLES_BACK:
                self._fold.start_at(self._fold.cycle_start(_CYCLES_BACK[depth]), self._fold.sink)
                self.partial = True
            elif outlines and (until := self._fold.cycle_start(back=1)):
                self._earlier = EarlierCycles(workspace, gauge.place, until)
                self.partial = True

    def _begin(self) -> Evidence:
        """The evidence for a reading from the top, and all that is derived from it."""
        place, prices = self.gauge.place, self.workspace.prices
        self._subagents = Subagents(place.source)
        alone = self._agent or self._depth in _CYCLES_BACK
        evidence = Evidence(self._agent) if alone else _MainEvidence(self._subagents)
        if not self._has_trail:
            evidence.trail = Sink()
        self._carrier: Carrier | None = None
        self._bill = Bill(prices, place.session_id)
        self._credit = Credit(self.workspace, place, whole=not self._agent)
        self._trajectory = Trajectory(evidence, prices)
        self._turns = Turns(evidence, place.session_id)
        self._inventory = Inventory()
        self._configured: list[Configured] | None = None
        self.partial = False
        return evidence

    def _outline(self, earlier: EarlierCycles, budget: int | None) -> bool:
        """Read the earlier cycles, and then let the evidence take over their reader."""
        try:
            if not earlier.advance(budget):
                return False
            evidence, outline = self._fold.sink, earlier.sink
            refs = dict.fromkeys(mark.ref for mark in outline.notes.bookmarks)
            evidence.follow(outline, earlier.reader.recall(refs, evidence))
            self._fold.reader = earlier.reader
        except (Replaced, NeedsPast):
            self._fold.restart()
        self._earlier = None
        return True

    @property
    def is_empty(self) -> bool:
        return not self._fold.sink.items

    def _take(self, billed: Billed) -> None:
        self._credit.note(billed)
        self._bill.take(billed)

    def advance(self, budget: int | None = None) -> bool:
        """Read what has been appended. False means that `budget` bytes were not enough."""
        try:
            if self._earlier and not self._outline(self._earlier, budget):
                return False
            done = self._fold.advance(budget)
        except OSError as error:
            raise BrimfulError(f"Cannot read {self.path}: {error.strerror}") from None
        self._take(self._fold.billed())
        self._fold.collected()
        if self._depth in _CYCLES_BACK:
            return done
        return done and self._subagents.advance(self._agent, self._take, budget)

    def figures(self) -> Report:
        """A report with no handoff, losses or clues, for those who only list and sum."""
        evidence, bill, workspace = self._fold.sink, self._bill, self.workspace
        thread, place, extensions = evidence.thread, self.gauge.place, self._client.extensions
        if bill.prices is not workspace.prices:
            bill = self._bill = bill.repriced(workspace.prices)
            self._trajectory = Trajectory(evidence, workspace.prices)
            self._turns = Turns(evidence, place.session_id)
        if self._depth not in _CYCLES_BACK:
            self._credit.settle(bill)
            if self._configured is None and thread.cwd:
                self._configured = extensions.configured(place.root, self.gauge.folder)
        evidence.size_output()
        status = self.gauge.status(
            thread, self.path, self._fold.cursor.skipped + self._subagents.skipped
        )
        held = [evidence.items[index] for index in evidence.held]
        context = status.context.tokens
        by_agent = bill.by_agent(self._agent_label)
        billed = sum(row.requests for row in by_agent if row.key == COMPACTION)
        subagents = tuple(self._subagent_rows({row.key: row for row in by_agent}.get))
        return Report(
            status=status,
            composition=() if context is None else shares(evidence.fitted(context), held),
            items=tuple(evidence.items),
            held=tuple(evidence.held),
            prompts=tuple(evidence.calls.prompts),
            steps=self._trajectory.steps(bill),
            compactions=self._trajectory.compactions(),
            subagents=subagents,
            turns=self._turns.turns(bill, subagents) if self._depth in _WITH_TURNS else (),
            extensions=self._inventory.extensions(
                evidence, self._configured or (), extensions.plugin_of
            ),
            cost=bill.cost(),
            cost_by_agent=tuple(by_agent),
            cost_by_bucket=bill.by_bucket(),
            cost_over_time=bill.over_time(),
            unbilled_compactions=max(0, sum(not c.copied for c in thread.compactions) - billed),
            partial=self.partial,
            words=self._client.words,
            inheritance=bill.inheritance(),
        )

    def report(self, handoff: bool = True) -> Report:
        """Without `handoff`, only a live session's report has one, for its clues to offer."""
        from brimful.analysis.clues import find_clues

        report, evidence = self.figures(), self._fold.sink
        workspace, place = self.workspace, self.gauge.place
        wanted = handoff or report.status.live
        if self._has_trail and (wanted or report.compactions or self._fold.source.size > LONG):
            from brimful.services.session import handoff as carrying  # most reports do without

            self._carrier = self._carrier or carrying.Carrier(workspace, place, bool(self._agent))
            report = self._carrier.add_to(report, evidence.trail, self._fold, wanted)
        dismissed: set[str] = set()
        if place.root:
            with suppress(StoreError):
                dismissed = workspace.ledger.dismissed(place.session_id)
        return replace(report, clues=find_clues(report, workspace.settings.clues, dismissed))

    def _agent_label(self, agent: str) -> str:
        if agent == self._fold.sink.thread.agent:
            return "This subagent" if agent else "Main thread"
        return "Compactions" if agent == COMPACTION else self._subagents.label(agent)

    def _subagent_rows(self, cost_of: Callable[[str], CostRow | None]) -> Iterator[Subagent]:
        evidence = self._fold.sink
        for member in self._subagents.members(evidence.thread.agent):
            meta = member.meta
            call_id = meta.tool_use_id or evidence.calls.described.get(meta.description)
            call, result = evidence.exchange(call_id, member.id)
            finished = meta.finished if meta.finished is not None else result is not None or None
            thread, settings = member.thread, self.workspace.settings
            state = thread.updated, thread.count, settings, self.gauge.surroundings(thread)
            if not (finished and member.known and member.known[0] == state):
                path = member.fold.source.path if member.fold else self.path
                member.known = state, self.gauge.status(thread, path, 0)
            status = member.known[1]
            yield Subagent(
                id=member.id,
                parent=meta.parent_agent_id or "",
                type=shown(meta.agent_type or (call and evidence.calls.started.get(call.index))),
                description=shown(meta.description) or (call.name if call else thread.facts.title),
                finished=finished,
                status=replace(status, live=status.live and not finished),
                cost=cost_of(member.id),
                handed_back=result.tokens if result else None,
                result=result.index if result else None,
                last_words=member.last_words,
                call=call.index if call else None,
            )


def inspect(
    workspace: Workspace,
    place: Place,
    agent: str = "",
    depth: Depth = Depth.WHOLE,
    trail: bool = True,
) -> Inspection:
    gauge = Gauge(workspace, place)
    gauge.name_project()
    gauge.look(workspace.clients().get(place.session_id))
    return Inspection(workspace, gauge, agent, depth, trail)


def _read(
    workspace: Workspace, session: str | None, agent: str, depth: Depth, trail: bool
) -> Inspection:
    place = find(workspace, session)
    with workspace.ledger.hurried():
        list(index_rivals(workspace, place))
    inspection = inspect(workspace, place, agent, depth, trail)
    inspection.advance()
    if agent and inspection.is_empty:
        raise BrimfulError(f"The session has no subagent {shown(agent)}")
    return inspection


def figures(workspace: Workspace, session: str | None, agent: str, depth: Depth) -> Report:
    return _read(workspace, session, agent, depth, trail=False).figures()


def report(
    workspace: Workspace,
    session: str | None = None,
    agent: str = "",
    depth: Depth = Depth.WHOLE,
    handoff: bool = True,
) -> Report:
    return _read(workspace, session, agent, depth, trail=True).report(handoff)
