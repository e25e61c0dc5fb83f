"""An opened thread: its evidence, subagents and cost, kept up to date as its files grow."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from brimful.analysis.clues import find_clues
from brimful.analysis.context.evidence import Evidence
from brimful.analysis.context.inventory import Inventory
from brimful.analysis.context.outline import Bookmark
from brimful.analysis.cost.bill import Bill
from brimful.analysis.report.trajectory import Trajectory
from brimful.clients.claude import content, extensions, tail
from brimful.clients.claude.records import Record
from brimful.errors import BrimfulError, StoreError
from brimful.model.cost import CostRow
from brimful.model.extension import Configured
from brimful.model.report import Report, Subagent, shares
from brimful.model.request import COMPACTION
from brimful.model.source import Cursor
from brimful.redact import shown
from brimful.services.session.gauge import Gauge
from brimful.services.session.meter import LONG, find
from brimful.services.session.resume import Past
from brimful.services.session.subagents import Subagents
from brimful.services.workspace import Place, Workspace


class Inspection:
    """`agent` picks a subagent's thread. Without `keep_text`, old items lose their previews.

    A `recent` one only skims a long session up to its last two cycles, and a `hurried` one
    leaves work habits out of that, for where a whole reading is to follow.
    With `last_cycles` it reads so many and nothing else: enough for alerts, but not for cost.
    """

    def __init__(
        self,
        workspace: Workspace,
        gauge: Gauge,
        agent: str = "",
        keep_text: bool = True,
        recent: bool = False,
        hurried: bool = False,
        last_cycles: int = 0,
    ) -> None:
        self.workspace, self.gauge, self.agent, self.keep_text = workspace, gauge, agent, keep_text
        self._recent, self._hurried, self._last_cycles = recent, hurried, last_cycles
        self._start_over()

    def _start_over(self) -> None:
        source = self.gauge.place.source
        self._bill = Bill(self.workspace.prices)
        self._family = Subagents(source)
        own = self._family.source_of(self.agent) if self.agent else None
        self.path = (own or source).path
        self._nested = bool(self.agent and not own)  # its rows are inside its parent's file
        self._cursor = Cursor()
        self._past: Past | None = None
        skims = self._recent and not self.agent and source.size > LONG
        with suppress(OSError):
            if self._last_cycles:
                offset = tail.compaction_offset(self.path, back=self._last_cycles - 1)
                self._cursor = tail.cursor_at(self.path, offset)
            elif skims and (until := tail.compaction_offset(self.path, back=1)):
                self._past = Past(self.workspace, self.gauge.place, until, self._hurried)
        self.partial = bool(self._past or self._last_cycles)
        self._evidence = Evidence(self.agent or source.agent, self.keep_text)
        self._trajectory = Trajectory(self._evidence, self.workspace.prices)
        self._inventory = Inventory()
        self._configured: list[Configured] | None = None

    def _add(self, record: Record, offset: int) -> None:
        if (record.data or record.is_sidechain) and (inner := content.nested(record)):
            if not (self._evidence.thread.agent or self._last_cycles):
                self._family.add_nested(*inner, record.parent_tool_use_id)
            elif self._nested and inner[0] == self.agent:
                self._evidence.add(inner[1], offset)
        if not self._nested:
            self._evidence.add(record, offset)

    def _own_rows(self, past: Past) -> Iterator[tuple[Record, Bookmark]]:
        for record, mark in past.marked():
            if not past.skim.thread.agent and (inner := content.nested(record)):
                self._family.add_nested(*inner, record.parent_tool_use_id)
            else:
                yield record, mark

    def _read(self, budget: int | None) -> bool:
        if past := self._past:
            if not past.advance(budget):
                return False
            self._evidence.follow(past.skim, self._own_rows(past))
            self._cursor, self._past = past.cursor, None
        return tail.read(self.path, self._cursor, self._add, budget)

    def advance(self, budget: int | None = None) -> bool:
        """Read what has been appended. False means that `budget` bytes were not enough."""
        try:
            try:
                done = self._read(budget)
            except tail.StartOver:
                self._recent = False  # a rewind may have gone back to what was skimmed
                self._start_over()
                done = self._read(budget)
        except OSError as error:
            raise BrimfulError(f"Cannot read {self.path}: {error.strerror}") from None
        self._bill.add(self._evidence.thread.take_unsaved())
        if self._last_cycles:
            return done
        return done and self._family.advance(self._evidence.thread, self._bill.add, budget)

    def report(self) -> Report:
        evidence, bill, workspace = self._evidence, self._bill, self.workspace
        thread, place = evidence.thread, self.gauge.place
        if bill.prices is not workspace.prices:
            bill = self._bill = bill.repriced(workspace.prices)
            self._trajectory = Trajectory(evidence, workspace.prices)
        if self._configured is None and thread.cwd and not self._last_cycles:
            self._configured = extensions.configured(place.root, self.gauge.folder)
        evidence.size_output()
        status = self.gauge.status(thread, self.path, self._cursor.skipped + self._family.skipped)
        held = [evidence.items[index] for index in evidence.held]
        context = status.context.tokens
        by_agent = bill.by_agent(self._agent_label)
        billed = sum(row.requests for row in by_agent if row.key == COMPACTION)
        report = Report(
            status=status,
            composition=()
            if context is None
            else shares(evidence.composition.fitted(context), held),
            items=tuple(evidence.items),
            held=tuple(evidence.held),
            prompts=tuple(evidence.links.prompts),
            steps=self._trajectory.steps(),
            compactions=self._trajectory.compactions(),
            subagents=tuple(self._subagents({row.key: row for row in by_agent}.get)),
            extensions=self._inventory.extensions(evidence, self._configured or ()),
            cost=bill.cost(),
            cost_by_agent=tuple(by_agent),
            cost_by_bucket=bill.by_bucket(),
            cost_over_time=bill.over_time(),
            unbilled_compactions=max(0, sum(not c.copied for c in thread.compactions) - billed),
            partial=self.partial,
            open_tasks=evidence.links.tasks.open(),
        )
        dismissed: set[str] = set()
        if place.root:
            with suppress(StoreError):
                dismissed = workspace.ledger.dismissed(place.session_id)
        return replace(report, clues=find_clues(report, workspace.settings.clues, dismissed))

    def _agent_label(self, agent: str) -> str:
        if agent == self._evidence.thread.agent:
            return "This subagent" if agent else "Main thread"
        return "Compactions" if agent == COMPACTION else self._family.label(agent)

    def _subagents(self, cost_of: Callable[[str], CostRow | None]) -> Iterator[Subagent]:
        evidence = self._evidence
        for member in self._family.members(evidence.thread.agent):
            meta, source = member.meta, member.source
            call_id = meta.tool_use_id or evidence.links.described.get(meta.description)
            call, result = evidence.exchange(call_id, member.id)
            finished = meta.finished if meta.finished is not None else result is not None or None
            thread, settings = member.thread, self.workspace.settings
            state = thread.updated, thread.count, settings, self.gauge.surroundings(thread)
            if not (finished and member.known and member.known[0] == state):
                path = source.path if source else self.path
                member.known = state, self.gauge.status(thread, path, 0)
            status = member.known[1]
            yield Subagent(
                id=member.id,
                parent=meta.parent_agent_id or "",
                type=shown(meta.agent_type or (call and evidence.links.started.get(call.index))),
                description=shown(meta.description) or (call.name if call else member.thread.title),
                finished=finished,
                status=replace(status, live=status.live and not finished),
                cost=cost_of(member.id),
                handed_back=result.tokens if result else None,
                result=result.index if result else None,
                last_words=member.last_words,
            )


def inspect(
    workspace: Workspace, place: Place, agent: str = "", recent: bool = False, hurried: bool = False
) -> Inspection:
    gauge = Gauge(workspace, place)
    gauge.look(workspace.clients().get(place.session_id))
    return Inspection(workspace, gauge, agent, recent=recent, hurried=hurried)


def report(
    workspace: Workspace, session: str | None = None, agent: str = "", recent: bool = False
) -> Report:
    inspection = inspect(workspace, find(workspace, session), agent, recent)
    inspection.advance()
    found = inspection.report()
    if agent and not found.items:
        raise BrimfulError(f"The session has no subagent {shown(agent)}")
    return found
