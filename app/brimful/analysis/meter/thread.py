"""The fold: one thread's state, advanced record by record."""

from datetime import UTC, datetime
from functools import lru_cache

from msgspec import Struct, field

from brimful.analysis.context.estimator import estimate
from brimful.analysis.meter.billing import NESTED, OWN, SUBAGENT, Billing
from brimful.analysis.meter.habits import Habits
from brimful.analysis.meter.runway import SAMPLE
from brimful.analysis.meter.skills import Skills
from brimful.clients.claude import content, remarks
from brimful.clients.claude.records import ROWS, SYNTHETIC, Message, Record
from brimful.clients.claude.tail import StartOver
from brimful.clients.decoding import typed
from brimful.model.catalog import find_model, has_1m_suffix, model_key
from brimful.model.figure import Basis, Figure
from brimful.model.limit import Compaction, Remark
from brimful.model.request import Request
from brimful.model.time import seconds
from brimful.redact import head, preview, shown

START = -1
_FORGOTTEN = -(10**9)
_KEPT_REQUESTS = 64
_MOST_ADDED = 500
_TYPICAL_OVERHEAD = 25_000
_PROMPT_TITLE, _SUMMARY_TITLE, _AI_TITLE, _CUSTOM_TITLE = range(1, 5)


@lru_cache(maxsize=64)  # clients repeat a title with every turn
def _title(text: str) -> str:
    return preview(text, 80)


class Added(Struct, array_like=True, gc=False):
    """A row that the API has not counted yet. It is sized only if someone asks before then."""

    record: Record | None
    tokens: float = 0
    prompt_parent: str | None = None


class Thread(Struct, gc=False):  # which also makes setting a field much quicker
    """A position is the number of a request, START, or -1 - n just after the nth compaction."""

    agent: str = ""
    detailed: bool = True  # False leaves out what only a meter needs, to index history faster
    session_id: str | None = None
    cwd: str | None = None
    branch: str | None = None
    version: str | None = None
    title: str | None = None
    title_rank: int = 0
    born: str | None = None
    updated: str | None = None
    typed_at: str | None = None
    heard_at: str | None = None  # the time of the last row that is no response
    sent_at: str | None = None  # and of the one that the last response answered
    chained: bool = False  # whether rows name their parents
    model: str | None = None
    asked: str | None = None  # the id that the client asks for, which a gateway may map to `model`
    long: bool | None = None  # whether [1m] was asked for, where that was recorded
    remark: Remark | None = None
    # The largest context that the client sent on from, and that the API took, with this model.
    passed: int = 0
    passed_at: float | None = None
    accepted: int = 0
    peak: int = 0
    first: int | None = None  # the first request's input
    overhead: int | None = None  # system prompt and tools
    at: int = START
    rewinds: int = 0
    requests: list[Request] = []  # the latest ones
    trimmed: int = 0  # how many came before those
    horizon: str = ""  # rows older than this have been forgotten
    marks: dict[str, int] = {}  # the position of each row
    compactions: list[Compaction] = []
    added: list[Added] = []
    replies: list[Added] = []  # lines of the last response, while its output count is not final
    cache_hour: bool | None = None
    habits: Habits = field(default_factory=Habits)
    skills: Skills = field(default_factory=Skills)
    billing: Billing = field(default_factory=Billing)

    @property
    def count(self) -> int:
        return self.trimmed + len(self.requests)

    @property
    def last(self) -> Request | None:
        """The request that the context builds on. None before the first of a cycle."""
        return self.requests[self.at - self.trimmed] if self.at >= 0 else None

    def add(self, record: Record, offset: int = 0) -> bool:
        """Advance by one record. True where it is a new conversation row of this thread."""
        kind, uuid = record.type, record.uuid
        if kind not in ROWS or (record.is_sidechain and not self.agent):
            self._aside(record)
            return False
        marks = self.marks
        if uuid in marks:  # compactions and /branch write old rows again
            marks[uuid] = self.at
            return False
        if timestamp := record.timestamp:
            if timestamp < self.horizon:  # it may repeat a row that has been forgotten
                raise StartOver
            if kind != "assistant":
                self.heard_at = timestamp
            self.updated = timestamp
        if record.version != self.version and record.version:
            self.version = shown(record.version)
        if self.cwd is None or self.born is None:
            self.cwd, self.born = self.cwd or shown(record.cwd), self.born or record.timestamp
            self.session_id = self.session_id or record.session_id

        if kind == "assistant":
            if record.message:
                self._assistant(record, record.message)
            position = self.at
        elif kind == "user":
            text = content.first_text(record)
            if text is None and not self.detailed:  # history needs nothing more of a tool's result
                self.added.append(Added(record))
                return True
            position = self._user(record, text, self._position(record.parent_uuid))
        elif record.subtype == "compact_boundary":
            self._compact(record)
            position = self.at
        else:
            position = self._position(record.parent_uuid)
            self._note(record)
        if uuid:
            marks[uuid] = position
        return True

    def _position(self, parent: str | None) -> int:
        unknown = _FORGOTTEN if self.trimmed else self.at
        return self.marks.get(parent, unknown) if parent else self.at

    def _aside(self, record: Record) -> None:
        """A record that is no row of this thread."""
        if record.uuid:  # old clients chain rows through progress records
            if self.detailed:
                self.marks[record.uuid] = self._position(record.parent_uuid)
            row = record.data.message if record.data else record
            billed = isinstance(row, Record) and row.message and row.message.usage
            if billed and (inner := content.nested(record)) and inner[1].message:
                self.billing.add(inner[1], inner[1].message, NESTED, inner[0])
        elif record.type == "api-request":
            self.billing.sent = [*self.billing.sent[-7:], record.id or ""]
        elif record.type == "queue-operation":
            if self.born is None and self.billing.opened is None:
                self.billing.opened = seconds(record.timestamp)
        elif record.custom_title:
            self._entitle(record.custom_title, _CUSTOM_TITLE)
        elif record.ai_title:
            self._entitle(record.ai_title, _AI_TITLE)
        elif record.summary and self.born:  # those before the first row describe other sessions
            self._entitle(record.summary, _SUMMARY_TITLE)

    def _entitle(self, text: str, rank: int) -> None:
        if rank >= self.title_rank:
            self.title, self.title_rank = _title(head(text)), rank

    def _assistant(self, record: Record, message: Message) -> None:
        if self.detailed and isinstance(message.content, list):
            for block in message.content:
                if block.name and block.type == "tool_use":
                    arguments = content.tool_input(block)
                    self.habits.called(block.name, block.id, arguments, self.count)
                    self.skills.called(block.name, arguments)
        last = self.requests[self.at - self.trimmed] if self.at >= 0 else None
        if last and last.id == message.id:
            self._continue(last, record, message)
            return
        request = self.billing.add(record, message, SUBAGENT if self.agent else OWN, self.agent)
        model, asked = message.model, record.requested_model
        if (asked or model != self.model) and model and model != SYNTHETIC:
            if asked and asked != self.asked:
                self._ask(asked)
            if model != self.model:
                self._use_model(model, served=True)
        if request and request.context:
            self._advance(request, last)
            self.replies = [] if request.final else [Added(record)]
        else:
            self.added.append(Added(record))
            if len(self.added) > _MOST_ADDED:  # with a gateway that reports no usage
                self.added = [Added(None, self._size(self.added))]
        if record.git_branch and record.git_branch != self.branch:
            self.branch = shown(record.git_branch) if record.git_branch != "HEAD" else None

    def _continue(self, last: Request, record: Record, message: Message) -> None:
        """Another line of the last response. Only the latest may have the real output count."""
        fuller = message.usage and (message.usage.output_tokens or 0) > last.output
        if fuller and (request := self.billing.add(record, message, last.claim, last.agent)):
            request.time, request.previous, request.growth = last.time, last.previous, last.growth
            last = self.requests[self.at - self.trimmed] = request
        if last.final or message.stop_reason is not None:
            last.final, self.replies = True, []
        else:
            self.replies.append(Added(record))

    def _advance(self, request: Request, last: Request | None) -> None:
        context = request.context
        if last:
            request.growth = context - last.context
            if (total := last.context + last.reply) > self.passed and last.model == request.model:
                self.passed, self.passed_at = total, request.time
        else:
            if self.compactions and self.compactions[-1].after is None:
                self.compactions[-1].after = context
            if self.detailed and self.overhead is None:
                self.overhead = max(0, context - round(self._size(self.added)))
            if self.first is None and not self.compactions:
                self.first = context
        if context > self.accepted:
            self.accepted = context
            if context > self.peak:
                self.peak = context
        if request.cache_write_1h or request.cache_write_5m:
            self.cache_hour = request.cache_write_1h >= request.cache_write_5m
        request.previous, self.at = self.at, self.trimmed + len(self.requests)
        self.requests.append(request)
        self.added, self.sent_at, self.heard_at = [], self.heard_at, None

    def _ask(self, model: str) -> None:
        long = has_1m_suffix(model)
        if self.long is not None and long != self.long:
            self._forget_window()
        if self.asked is None or model_key(model) != model_key(self.asked):
            self._use_model(model[:-4] if long else model, served=False)
        self.asked, self.long = shown(model), long

    def _use_model(self, model: str, served: bool) -> None:
        # An alias that is answered by the model behind it is no change of model.
        resolves = served and self.model == self.asked and not find_model(self.asked)
        if self.model and model_key(model) != model_key(self.model) and not resolves:
            self._forget_window()
        self.model = shown(model)

    def _forget_window(self) -> None:
        self.remark, self.passed, self.accepted = None, 0, 0

    def _user(self, record: Record, text: str | None, position: int) -> int:
        added = Added(record)
        if text is None:
            if self.habits.waiting and record.message and isinstance(record.message.content, list):
                for block in record.message.content:
                    self.habits.answered(block, self.count)
        elif content.is_typed(record, text):
            if record.parent_uuid is None and self.chained:  # the first prompt, typed anew
                position = START
            self._rewind(position, record.parent_uuid)
            added.prompt_parent = record.parent_uuid or ""
            self.typed_at = record.timestamp
            if not self.title_rank and text.strip() and not text.lstrip().startswith("<"):
                self._entitle(text, _PROMPT_TITLE)
            if self.detailed:
                self.skills.typed(text)
        else:
            self._hear(record, text)
        if record.parent_uuid:
            self.chained = True
        self.added.append(added)
        return position

    def _rewind(self, position: int, parent: str | None) -> None:
        """A prompt takes the thread to its parent: into the past, after a rewind or an edit."""
        if position != self.at:
            if position == _FORGOTTEN or 0 <= position < self.trimmed:
                raise StartOver
            self.at, self.added, self.replies = position, [], []
            self.rewinds += 1
        elif parent:
            for index, added in enumerate(self.added):
                if added.prompt_parent == parent:
                    del self.added[index:]
                    self.rewinds += 1
                    break

    def _hear(self, record: Record, text: str) -> None:
        if remark := remarks.read_remark(record, text):
            changed = self.remark and self.remark.window != remark.window
            if changed or remark.source == "/autocompact":
                self.passed = 0
            self.remark = remark
        elif (long := remarks.asks_for_1m(text)) is not None and long != bool(self.long):
            self.long = long
            self._forget_window()

    def _note(self, record: Record) -> None:
        """An attachment or a system row."""
        if attached := typed(record.attachment, content.AttachmentHead):
            if attached.identity and attached.identity.model_id:
                self._ask(attached.identity.model_id)
            elif attached.type == "model_call":
                self.billing.add_call(record, attached)
            elif attached.type == "skill_listing" and self.detailed:
                self.skills.offered(content.parts(record))
        elif record.subtype in ("local_command", "informational"):
            self._hear(record, typed(record.content, str) or "")
        self.added.append(Added(record))

    def _compact(self, record: Record) -> None:
        meta, last, time = record.compact_metadata, self.last, seconds(record.timestamp)
        auto = bool(meta and meta.trigger == "auto")
        self.compactions.append(
            Compaction(
                id=record.uuid or record.timestamp or str(len(self.compactions)),
                time=time,
                auto=auto,
                model=self.model,
                long=bool(self.long),
                version=self.version,
                last=last.total if last else None,
                before=self.context().tokens,
                passed=self.passed,
                idle=time - last.time if time and last and last.time else None,
                pre_tokens=meta.pre_tokens if meta else None,
                post_tokens=meta.post_tokens if meta else None,
                copied=self.billing.is_copy(record, time),
            )
        )
        self.at, self.added, self.replies = START - len(self.compactions), [], []
        if auto:
            self.passed = 0
        for uuid in (
            (meta.preserved_messages.uuids or ()) if meta and meta.preserved_messages else ()
        ):
            self.marks[uuid] = self.at
        self.habits.compacted(self.count)

    def _size(self, rows: list[Added]) -> float:
        model = find_model(self.model)
        for row in rows:
            if row.record:
                row.tokens = sum(estimate(part, model) for part in content.parts(row.record))
                row.record = None
        return sum(row.tokens for row in rows)

    def context(self) -> Figure:
        """What the next request will hold."""
        added = self._size(self.added)
        if last := self.last:
            added += max(0, self._size(self.replies) - last.reply)
            if not round(added):
                return Figure(last.total, Basis.OBSERVED, "the last request's input and output")
            source = f"the last request's {last.total:,} tokens, and {round(added):,} added since"
            return Figure(last.total + round(added), Basis.ESTIMATED, source)
        if self.overhead is None:
            return Figure(None, Basis.INFERRED, "the API has not reported a token count yet")
        if self.at == START:
            source = "the system prompt and tools, and what was added after rewinding to the start"
            return Figure(self.overhead + round(added), Basis.ESTIMATED, source)
        compaction = self.compactions[START - self.at - 1]
        # The client's count of what it kept covers the rows that it writes up to the next prompt.
        prompts = (n for n, row in enumerate(self.added) if row.prompt_parent is not None)
        since = self._size(self.added[next(prompts, len(self.added)) :])
        kept = round(max(added - since, compaction.post_tokens or 0) + since)
        overhead = self.overhead
        if compaction.before and overhead + kept >= 0.95 * compaction.before:
            overhead = min(overhead, _TYPICAL_OVERHEAD)  # the file began mid-conversation
        source = "what the compaction kept, plus the system prompt and tools"
        return Figure(overhead + kept, Basis.ESTIMATED, source)

    def recent(self, count: int, since: int = 0) -> list[Request]:
        """Up to `count` requests that lead to the current position, latest first."""
        found: list[Request] = []
        index = self.at - self.trimmed if self.at >= 0 else len(self.requests) - 1
        while index >= since and len(found) < count:
            found.append(request := self.requests[index])
            index = request.previous - self.trimmed if request.previous >= 0 else index - 1
        return found

    def take_unsaved(self) -> list[Request]:
        """All that has been billed since the last call."""
        requests, self.billing.unsaved = list(self.billing.unsaved.values()), {}
        return requests

    def drop_text(self) -> None:
        """Size the rows that are still held, so that the state can be stored."""
        self._size(self.added)
        self._size(self.replies)

    def trim(self) -> None:
        """Forget old rows, so that the state's size does not depend on the session's.

        A later record that needs one of them raises StartOver.
        """
        drop = len(self.requests) - _KEPT_REQUESTS
        if drop >= _KEPT_REQUESTS and len(self.recent(_KEPT_REQUESTS, since=drop)) > SAMPLE:
            if time := self.requests[drop].time:
                self.horizon = datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")[
                    :23
                ]
            self.trimmed += drop
            del self.requests[:drop]
            self.marks = {u: p for u, p in self.marks.items() if p >= self.trimmed or p == self.at}
