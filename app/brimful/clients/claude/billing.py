"""Finds the requests in a file: its own, its subagents', and those copied from another session."""

from msgspec import Struct, field
from msgspec.structs import replace

from brimful.clients.claude.content import AttachmentHead
from brimful.clients.claude.records import SYNTHETIC, Message, Record, Usage, iterations
from brimful.clients.claude.usage import miss_reason, read_request, take_iterations
from brimful.model.request import COMPACTION, Billed, Claim, Request, merge
from brimful.model.time import seconds
from brimful.redact import shown

# Plain numbers, since looking an enum's member up is slow and this runs for every request.
OWN, UNWITNESSED, SUBAGENT, NESTED, COPY = map(int, Claim)
_SHORTEST_UNIQUE = 16  # a shorter message id is a counter or a constant, which others may share
_NULL = len("null")
_KEPT_SENDS = 8
_KEPT_RESPONSES = 64


class Response(Struct, array_like=True, gc=False):
    """A thread's latest response. Each of its blocks is a line of its own, with the same id."""

    request: Request
    lines: list[str | None]  # their uuids
    request_id: str | None
    reused: bool = False  # an earlier response had the same message id
    answered: bool = False  # a tool's result has come since its last line
    prompted: bool = False  # a prompt has


class Billing(Struct, array_like=True, gc=False):
    billed: Billed = field(default_factory=Billed)
    responses: dict[str, Response] = {}  # by agent
    opened: float | None = None  # when the client began a file that may start with copied rows
    sent: dict[str, str | None] = {}  # the latest `api-request` records, and the shape of each
    call_model: str | None = None

    def note_send(self, record: Record) -> None:
        self.sent[record.id or ""] = record.shape_hash
        if len(self.sent) > _KEPT_SENDS:
            del self.sent[next(iter(self.sent))]

    def is_copy(self, record: Record, time: float | None) -> bool:
        return bool(record.forked_from or (self.opened and time and time < self.opened))

    def _read(self, record: Record, message: Message, claim: int, agent: str) -> Request | None:
        usage, id = message.usage, message.id or record.uuid
        if not usage or not id or message.model == SYNTHETIC:
            return None
        time = seconds(record.timestamp)
        if not (request := read_request(id, shown(message.model) or "unknown", time, usage)):
            return None
        if claim == OWN and record.request_ref and record.request_ref not in self.sent:
            claim = UNWITNESSED
        if self.opened or record.forked_from:
            if self.is_copy(record, time):
                claim = COPY
            else:  # copies come first, so an older time from here on is a clock that was set back
                self.opened = None
        request.claim, request.agent, request.final = claim, agent, message.stop_reason is not None
        if len(message.diagnostics) > _NULL:
            request.miss_reason = miss_reason(message.diagnostics)
        return request

    def add(self, record: Record, message: Message, claim: int, agent: str) -> Request | None:
        """The request that a line of a response belongs to, with all that its lines have said."""
        last = self.responses.get(agent)
        if last and last.request.id != message.id:
            last = None
        if last and not (last.answered or last.prompted) and _adds_nothing(last.request, message):
            last.lines.append(record.uuid)
            return last.request
        request = self._read(record, message, claim, agent)
        if last and not _is_another(last, record, request):
            last.lines.append(record.uuid)
            last.answered = last.prompted = False
            if request is None:
                return last.request
            request.key = last.request.key
            request.attempt = last.request.attempt + (request.model != last.request.model)
            if message.usage and message.usage.iterations:
                self._take_iterations(request, message.usage)
            was_billed = self.billed.requests.get(request.key) is last.request
            request = last.request = merge(last.request, request)
            if was_billed:  # so it need not be merged a second time
                self.billed.requests[request.key] = request
                return request
        elif request:
            if last:
                self._tell_apart(last, request, record)
            elif len(request.id) < _SHORTEST_UNIQUE:
                request.key = f"{request.id}:{request.context}"
            if message.usage and message.usage.iterations:
                self._take_iterations(request, message.usage)
            if len(self.responses) > _KEPT_RESPONSES:
                del self.responses[next(iter(self.responses))]
            self.responses[agent] = Response(request, [record.uuid], record.request_id, bool(last))
        else:
            return None
        if self.billed.requests.setdefault(request.key, request) is not request:
            self.billed.add((request,))
        return request

    def _take_iterations(self, request: Request, usage: Usage) -> None:
        if len(usage.iterations or ()) > 1:
            self.billed.add(take_iterations(request, iterations(usage)))

    def _tell_apart(self, last: Response, request: Request, record: Record) -> None:
        """Some relays give every response the same id. Its first line's uuid then identifies it."""
        request.key = f"{request.id}:{record.uuid or record.timestamp}"
        if not last.reused:  # other sessions may have begun with this id as well
            self.billed.withdraw(last.request.key)
            self.billed.add([replace(last.request, key=f"{request.id}:{last.lines[0]}")])

    def add_nested(self, agent: str, row: Record) -> None:
        """A subagent's row that an old client wrote into its parent's file."""
        if row.message and row.message.usage:
            self.add(row, row.message, NESTED, agent)
        elif last := self.responses.get(agent):
            last.answered = True

    def add_call(self, record: Record, head: AttachmentHead) -> None:
        """A compaction's own call is two records: what was sent, and what came."""
        if head.sent:
            self.call_model = shown(head.sent.model)
        if head.came:
            if last := self.responses.get(COMPACTION):
                last.prompted = True
            call = Message(head.came.request_id, self.call_model, "end_turn", head.came.usage)
            self.add(record, call, SUBAGENT, COMPACTION)


def _adds_nothing(request: Request, message: Message) -> bool:
    """Whether a line only repeats its response's usage, as most do."""
    usage = message.usage
    return (
        usage is not None
        and usage.output_tokens == request.output
        and usage.input_tokens == request.input
        and message.model == request.model
        and (request.final or message.stop_reason is None)
        and (len(message.diagnostics) <= _NULL or request.miss_reason is not None)
    )


def _is_another(last: Response, record: Record, request: Request | None) -> bool:
    """Whether a line with the last response's id begins another response."""
    if request is None or not (last.answered or last.prompted) or record.uuid in last.lines:
        return False
    if last.prompted or (last.request_id and record.request_id != last.request_id):
        return True
    # Results can lie between the lines of one response. A gateway may also correct its count of
    # the input on the last of those lines.
    corrected = request.final and not last.request.final and not last.reused
    return request.context != last.request.context and not corrected
