"""Finds the requests in a rollout, and bills those that its own thread made.

From client 0.153 each request has a `token_usage_record`. Before a file's first such record, the
requests are the `token_count` events, less the many that repeat or estimate one.
"""

from msgspec import Struct, field
from msgspec.structs import replace

from brimful.clients.codex.records import Info, Payload, Usage
from brimful.model.request import COMPACTION, Billed, Claim, Request
from brimful.model.time import seconds
from brimful.redact import shown

_OWN, _SUBAGENT, _COPY = map(int, (Claim.OWN, Claim.SUBAGENT, Claim.COPY))
_SHORTEST_UNIQUE = 16  # a shorter response id is a counter or a constant, which others may share


class Billing(Struct, array_like=True, gc=False):
    billed: Billed = field(default_factory=Billed)
    thread: str = ""
    agent: str = ""
    model: str = "unknown"
    fast: bool = False
    flex: bool = False
    inherited: bool = False  # the lines being read are another thread's
    has_records: bool = False
    total: int | None = None  # the running sum in the last `token_count`
    searches: int = 0  # by the response that is not counted yet
    last: Request | None = None

    def _request(self, id: str, model: str, time: float | None, usage: Usage, own: bool) -> Request:
        context, output = usage.input_tokens or 0, usage.output_tokens or 0
        read = min(usage.cached_input_tokens or 0, context)
        write = min(usage.cache_write_input_tokens or 0, context - read)
        request = self.last = Request(
            id=id,
            key=id,
            model=model,
            time=time,
            context=context,
            reply=output,
            input=context - read - write,
            cache_read=read,
            cache_write_5m=write,
            output=output,
            thinking=usage.reasoning_output_tokens or 0,
            searches=self.searches,
            fast=self.fast,
            flex=self.flex,
            claim=_COPY if not own else _SUBAGENT if self.agent else _OWN,
            agent=self.agent,
        )
        self.searches = 0
        if own:  # a copy has a new time and often no id, so it cannot be merged with its original
            self.billed.requests[id] = request
        return request

    def recorded(self, record: Payload, timestamp: str | None) -> Request | None:
        usage, id, time = record.usage, record.response_id or "", seconds(timestamp)
        if not (usage and usage.input_tokens):
            return None
        self.has_records = True
        if len(id) < _SHORTEST_UNIQUE or not id.isprintable():
            id = f"{shown(id)}:{self.thread}:{time}:{usage.input_tokens}"
        own = record.thread_id == self.thread if record.thread_id else not self.inherited
        model = self.model if record.model == self.model else shown(record.model) or self.model
        return self._request(id, model, time, usage, own)

    def counted(self, info: Info, timestamp: str | None) -> Request | None:
        usage, before = info.last_token_usage, self.total
        self.total = total = info.total_token_usage.total_tokens if info.total_token_usage else None
        is_repeat = total is not None and total == before
        # A count with no input is the client's estimate, after a compaction or an overflow.
        if self.has_records or is_repeat or not (usage and usage.input_tokens):
            return None
        time = seconds(timestamp)
        id = f"{self.thread}:{time}:{total}"
        return self._request(id, self.model, time, usage, not self.inherited)

    def compacted(self, record: Payload) -> None:
        """The last request turns out to have written a summary."""
        last, self.last, id = self.last, None, record.compaction_response_id
        # Old clients count only the calls that gave a readable summary, and do not name them.
        is_summary = last and (last.id.partition(":")[0] == id if id else len(record.message) > 2)
        if last and is_summary and last.claim != _COPY:
            self.billed.withdraw(last.key)
            self.billed.add([replace(last, agent=COMPACTION, claim=_SUBAGENT)])
