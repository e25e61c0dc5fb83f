"""The subagents and compaction calls of one session, each folded into a thread of its own."""

from collections.abc import Callable
from contextlib import suppress

from brimful.analysis.meter.thread import Thread
from brimful.clients.claude import content, roots, tail
from brimful.clients.claude.records import Record
from brimful.model.part import Kind
from brimful.model.request import Request
from brimful.model.source import AgentMeta, Cursor, Source, is_thread
from brimful.model.status import Status
from brimful.redact import preview, shown


class Member:
    def __init__(self, id: str, source: Source | None, meta: AgentMeta) -> None:
        self.id, self.source, self.meta = id, source, meta
        self.thread, self.cursor = Thread(id, detailed=False), Cursor()
        self._reply: Record | None = None
        self.known: tuple[object, Status] | None = None  # its last status, and what that rested on

    def add(self, record: Record, offset: int = 0) -> None:
        if self.thread.add(record) and record.type == "assistant":
            self._reply = record

    @property
    def last_words(self) -> str | None:
        parts = content.parts(self._reply) if self._reply else ()
        return next((preview(part.text, 300) for part in parts if part.kind is Kind.REPLY), None)


class Subagents:
    def __init__(self, main: Source) -> None:
        self._main = main
        self._members: dict[str, Member] = {}
        self._waiting: list[Source] = []

    @property
    def skipped(self) -> int:
        return sum(member.cursor.skipped for member in self._members.values())

    def source_of(self, agent: str) -> Source | None:
        return next(
            (s for s in roots.side_sources(self._main, flat=True) if s.agent == agent), None
        )

    def add_nested(self, agent: str, row: Record, tool_use_id: str | None) -> None:
        """A row that an old client wrote into the parent's file. The agent's own file is better."""
        if agent not in self._members:
            self._members[agent] = Member(agent, None, AgentMeta(tool_use_id=tool_use_id))
        if (member := self._members[agent]).source is None:
            member.add(row)
            member.thread.take_unsaved()  # the parent's fold has billed it

    def advance(
        self, parent: Thread, bill: Callable[[list[Request]], None], budget: int | None
    ) -> bool:
        """Read the files of every subagent below `parent`. False means that more is left."""
        if not self._waiting:
            flat = roots.keeps_agents_flat(parent.version)
            self._waiting = [s for s in roots.side_sources(self._main, flat) if self._adopt(s)]
        below = {member.id for member in self.members(parent.agent)}
        while self._waiting:
            source = self._waiting[-1]
            member, done = self._members[source.agent], True
            if source.agent in below or not parent.agent:
                with suppress(OSError):
                    try:
                        done = tail.read(
                            source.path, member.cursor, member.add, budget, in_bulk=True
                        )
                    except tail.StartOver:
                        self._members[source.agent], done = (
                            Member(member.id, source, member.meta),
                            False,
                        )
                bill(member.thread.take_unsaved())
            if done:
                self._waiting.pop()
                member.thread.trim()
            if budget and self._waiting:
                return False
        return True

    def _adopt(self, source: Source) -> bool:
        """Whether a file has anything new."""
        member = self._members.get(source.agent)
        if member is None or member.source is None:
            meta = member.meta if member else AgentMeta()
            member = self._members[source.agent] = Member(source.agent, source, meta)
        if not member.meta.finished and (meta := roots.agent_meta(source)) != AgentMeta():
            member.meta = meta
        return member.cursor.stamp != source.stamp

    def members(self, parent: str) -> list[Member]:
        """The subagents at any depth below a thread, oldest first."""
        found = [m for m in self._members.values() if is_thread(m.id) and m.id != parent]
        if parent:
            below = {parent}
            while more := {m.id for m in found if m.meta.parent_agent_id in below} - below:
                below |= more
            found = [member for member in found if member.id in below]
        return sorted(found, key=lambda member: member.thread.born or "")

    def label(self, agent: str) -> str:
        member = self._members.get(agent)
        if member is None:
            return "Subagent"
        about = shown(member.meta.description) or member.thread.title or agent
        return f"{shown(member.meta.agent_type) or 'Subagent'}: {about}"
