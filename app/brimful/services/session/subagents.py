"""A session's subagents and other side files, each read into a thread of its own."""

from collections.abc import Callable
from contextlib import suppress

from brimful import clients
from brimful.analysis.meter.thread import Thread
from brimful.fold import Fold
from brimful.model.events import Row
from brimful.model.part import Kind
from brimful.model.request import Billed, Request
from brimful.model.source import AgentMeta, Source, is_thread
from brimful.model.status import Status
from brimful.redact import preview, shown


class _SubagentThread(Thread, gc=False):
    last_reply: Row | None = None

    def reply(self, row: Row, request: Request | None) -> None:
        Thread.reply(self, row, request)
        self.last_reply = row


class Member:
    """One with no `source` has its rows in its parent's file, as old clients wrote them."""

    def __init__(self, id: str, source: Source | None, meta: AgentMeta) -> None:
        self.id, self.meta = id, meta
        self.fold = Fold(source, lambda: _SubagentThread(id)) if source else None
        self._nested = _SubagentThread(id)
        self.known: tuple[object, Status] | None = None  # its last status, and what that rested on

    @property
    def thread(self) -> _SubagentThread:
        return self.fold.sink if self.fold else self._nested

    @property
    def last_words(self) -> str | None:
        parts = self.thread.last_reply.parts() if self.thread.last_reply else ()
        return next((preview(part.text, 300) for part in parts if part.kind is Kind.REPLY), None)


class Subagents:
    def __init__(self, main: Source) -> None:
        self._main, self._files = main, clients.named(main.client).files
        self._members: dict[str, Member] = {}
        self._waiting: list[Member] = []

    @property
    def skipped(self) -> int:
        return sum(member.fold.cursor.skipped for member in self._members.values() if member.fold)

    def source_of(self, agent: str) -> Source | None:
        return next((s for s in self._files.side_sources(self._main) if s.agent == agent), None)

    def nested(self, agent: str, call_id: str | None) -> Thread | None:
        """The thread for a row in the parent's file. None once the agent has a file of its own."""
        if agent not in self._members:
            self._members[agent] = Member(agent, None, AgentMeta(tool_use_id=call_id))
        member = self._members[agent]
        return None if member.fold else member.thread

    def advance(self, parent: str, bill: Callable[[Billed], None], budget: int | None) -> bool:
        """Read the files of every subagent below `parent`. False means that more is left."""
        if not self._waiting:
            changed = filter(None, map(self._adopt, self._files.side_sources(self._main)))
            self._waiting = list(changed)
        below = {member.id for member in self.members(parent)}
        while self._waiting:
            member, done = self._waiting[-1], True
            if member.fold and (member.id in below or not parent):
                with suppress(OSError):
                    done = member.fold.advance(budget)
                bill(member.fold.billed())
                member.fold.collected()
            if done:
                self._waiting.pop()
                member.thread.trim()
            if budget and self._waiting:
                return False
        return True

    def _adopt(self, source: Source) -> Member | None:
        """The member that a file belongs to, if the file has anything new."""
        member = self._members.get(source.agent)
        if member is None or member.fold is None:
            meta = member.meta if member else AgentMeta()
            member = self._members[source.agent] = Member(source.agent, source, meta)
        if not member.meta.finished and (meta := self._files.agent_meta(source)) != AgentMeta():
            member.meta = meta
        return member if member.fold and member.fold.cursor.stamp != source.stamp else None

    def members(self, parent: str) -> list[Member]:
        """The subagents at any depth below a thread, oldest first."""
        found = [m for m in self._members.values() if is_thread(m.id) and m.id != parent]
        if parent:
            below = {parent}
            while more := {m.id for m in found if m.meta.parent_agent_id in below} - below:
                below |= more
            found = [member for member in found if member.id in below]
        return sorted(found, key=lambda member: member.thread.facts.began or 0)

    def label(self, agent: str) -> str:
        if not is_thread(agent):
            return "A copy of the transcript"
        if (member := self._members.get(agent)) is None:
            return "Subagent"
        about = shown(member.meta.description) or member.thread.facts.title or agent
        return f"{shown(member.meta.agent_type) or 'Subagent'}: {about}"
