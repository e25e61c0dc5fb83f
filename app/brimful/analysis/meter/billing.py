"""Collects what one file says was billed: its own requests, and those nested or copied into it."""

from msgspec import Struct

from brimful.clients.claude.content import AttachmentHead
from brimful.clients.claude.records import SYNTHETIC, Message, Record, iterations
from brimful.clients.claude.usage import read_request, take_iterations
from brimful.model.request import COMPACTION, Claim, Request
from brimful.model.time import seconds
from brimful.redact import shown

# Plain numbers, since looking an enum's member up is slow and this runs for every request.
OWN, UNWITNESSED, SUBAGENT, NESTED, COPY = map(int, Claim)


class Billing(Struct, array_like=True, gc=False):
    opened: float | None = None  # when the client began this file, if before its first row
    sent: list[str] = []  # the latest `api-request` records
    call_model: str | None = None
    unsaved: dict[str, Request] = {}

    def is_copy(self, record: Record, time: float | None) -> bool:
        return bool(record.forked_from or (self.opened and time and time < self.opened))

    def add(self, record: Record, message: Message, claim: int, agent: str) -> Request | None:
        usage, id = message.usage, message.id or record.uuid
        if not usage or not id or message.model == SYNTHETIC:
            return None
        time = seconds(record.timestamp)
        if not (request := read_request(id, shown(message.model) or "unknown", time, usage)):
            return None
        if claim == OWN and record.request_ref and record.request_ref not in self.sent:
            claim = UNWITNESSED
        request.final = message.stop_reason is not None
        if (self.opened or record.forked_from) and self.is_copy(record, time):
            claim = COPY
        request.claim, request.agent = claim, agent
        if known := self.unsaved.get(id):
            request.time = known.time
        if not known or known.output <= request.output:
            self.unsaved[id] = request
        if usage.iterations and len(usage.iterations) > 1:
            self.unsaved |= {each.id: each for each in take_iterations(request, iterations(usage))}
        return request

    def add_call(self, record: Record, head: AttachmentHead) -> None:
        """A compaction's own call is two records: what was sent, and what came."""
        if head.sent:
            self.call_model = shown(head.sent.model)
        if head.came:
            call = Message(head.came.request_id, self.call_model, "end_turn", head.came.usage)
            self.add(record, call, SUBAGENT, COMPACTION)
