"""One thread's requests, compactions and present context, advanced event by event."""

import zlib
from array import array
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import filterfalse

from msgspec import Struct, field

from brimful.analysis.context.estimator import estimate
from brimful.analysis.meter.runway import SAMPLE
from brimful.model.catalog import sizing_of
from brimful.model.events import ROOT, Boundary, Facts, NeedsPast, Row, Sink
from brimful.model.figure import Basis, Figure
from brimful.model.limit import Compaction, Remark
from brimful.model.request import Request
from brimful.model.time import seconds

START = -1
_FORGOTTEN = -(10**9)
_KEPT_REQUESTS = 64
_MOST_ADDED = 500
_TYPICAL_OVERHEAD = 25_000


class Added(Struct, array_like=True, gc=False):
    """A row that the API has not counted yet. It is sized only if someone asks before then."""

    row: Row | None
    tokens: float = 0
    prompt_parent: str | None = None  # None unless it is a prompt


def _checksums(ids: Iterable[str]) -> bytes:
    return array("I", map(zlib.crc32, map(str.encode, ids))).tobytes()


class Thread(Struct, Sink, gc=False):  # without the collector, setting a field is much quicker
    """The shallowest sink, which is all that history needs.

    A *position* is a place in the conversation: the number of a request, START, or -1 - n just
    after the nth compaction. Each row is marked with its position, so that a prompt whose parent
    is an old row takes the thread back there.
    """

    agent: str = ""
    facts: Facts = field(default_factory=Facts)
    updated: str | None = None
    typed_at: str | None = None
    heard_at: str | None = None  # the time of the last row that is no response
    sent_at: str | None = None  # and of the one that the last response answered
    switched_at: float | None = None  # when the model or its window last changed
    remark: Remark | None = None
    # The largest context that the client sent on from, and that the API took, with this model.
    passed: int = 0
    passed_at: float | None = None
    accepted: int = 0
    peak: int = 0
    first: int | None = None  # the first request's input
    overhead: int | None = None  # system prompt and tools, where a subclass has worked it out
    at: int = START
    rewinds: int = 0
    requests: list[Request] = []  # the latest ones
    trimmed: int = 0  # how many came before those
    horizon: str = ""  # no forgotten row is later than this
    forgotten: bytes = b""  # a checksum of each forgotten row's id
    marks: dict[str, int] = {}  # the position of each row
    compactions: list[Compaction] = []
    added: list[Added] = []
    replies: list[Added] = []  # lines of the last response, while its output count is not final
    cache_hour: bool | None = None
    surcharge: int = 0  # earlier thinking, which the client counts and the API does not

    @property
    def model(self) -> str | None:
        return self.facts.model

    @property
    def long(self) -> bool | None:
        return self.facts.long

    @property
    def version(self) -> str | None:
        return self.facts.version

    @property
    def cwd(self) -> str | None:
        return self.facts.cwd

    @property
    def count(self) -> int:
        return self.trimmed + len(self.requests)

    @property
    def last(self) -> Request | None:
        """The request that the context builds on. None before the first of a cycle."""
        return self.requests[self.at - self.trimmed] if self.at >= 0 else None

    def needs_refs(self) -> bool:
        return False

    def has(self, id: str | None, time: str | None) -> bool:
        if id in self.marks:
            self.marks[id] = self.at
            return True
        if time:
            # An old time alone proves nothing, since the clock may have been set back.
            if time < self.horizon and id and self.forgot(id):
                raise NeedsPast
            self.updated = time
        return False

    def describe(self, facts: Facts) -> None:
        self.facts = facts

    def switched(self, time: str | None) -> None:
        self.remark, self.passed, self.accepted, self.switched_at = None, 0, 0, seconds(time)

    def remarked(self, remark: Remark, moved: bool) -> None:
        if moved or (self.remark and self.remark.window != remark.window):
            self.passed = 0
        self.remark = remark

    def surcharged(self, tokens: int) -> None:
        self.surcharge = tokens

    def _position(self, parent: str | None) -> int:
        if not parent:
            return self.at
        if (position := self.marks.get(parent)) is not None:
            return position
        return _FORGOTTEN if self.trimmed or self.forgot(parent) else self.at

    def forgot(self, id: str) -> bool:
        """Whether a row is among the forgotten. Very seldom, this says so of another."""
        return bool(self.forgotten) and _checksums([id]) in self.forgotten

    def linked(self, id: str, parent: str | None, ref: int) -> None:
        marks = self.marks
        marks[id] = marks[parent] if parent in marks else self._position(parent)

    def injected(self, row: Row) -> None:
        self.heard_at = row.time or self.heard_at
        self.added.append(Added(row))
        if row.id:
            marks, parent = self.marks, row.parent
            marks[row.id] = marks[parent] if parent in marks else self._position(parent)

    result = injected

    def prompt(self, row: Row) -> None:
        position = START if row.parent == ROOT else self._position(row.parent)
        self._rewind(position, row.parent)
        self.heard_at, self.typed_at = row.time or self.heard_at, row.time
        self.added.append(Added(row, prompt_parent=row.parent or ""))
        if row.id:
            self.marks[row.id] = position

    def _rewind(self, position: int, parent: str | None) -> None:
        """A prompt takes the thread to its parent: into the past, after a rewind or an edit."""
        if position != self.at:
            if position == _FORGOTTEN or 0 <= position < self.trimmed:
                raise NeedsPast
            self.at, self.added, self.replies = position, [], []
            self.rewinds += 1
        elif parent:
            for index, added in enumerate(self.added):
                if added.prompt_parent == parent:
                    del self.added[index:]
                    self.rewinds += 1
                    break

    def reply(self, row: Row, request: Request | None) -> None:
        last = self.requests[self.at - self.trimmed] if self.at >= 0 else None
        if request and request.context:
            if last is None or last.key != request.key:
                self._advance(request, last)
                self.replies = []
            elif request is not last:
                self._correct(request, last)
            if not request.final:
                self.replies.append(Added(row))
            elif self.replies:
                self.replies = []
        else:
            self.added.append(Added(row))
            if len(self.added) > _MOST_ADDED:  # with a gateway that reports no usage
                self.added = [Added(None, self._size(self.added))]
        if row.id:
            self.marks[row.id] = self.at

    def _correct(self, request: Request, last: Request) -> None:
        """A later line of the last response has told more about it."""
        request.previous, request.growth, request.cached = last.previous, last.growth, last.cached
        if request.context != last.context:
            self.accepted = max(self.accepted, request.context)
            self.peak = max(self.peak, self.accepted)
            if last.growth is not None:
                request.growth = last.growth + request.context - last.context
        self.requests[self.at - self.trimmed] = request

    def _begin_cycle(self, context: int) -> None:
        if self.compactions and self.compactions[-1].after is None:
            self.compactions[-1].after = context
        if self.first is None and not self.compactions:
            self.first = context

    def _advance(self, request: Request, last: Request | None) -> None:
        if last:
            request.growth = request.context - last.context
            cached = last.cache_read + last.cache_write_5m + last.cache_write_1h
            request.cached = cached if cached < last.context else last.context
            total = last.context + last.reply
            if self.surcharge and not any(row.prompt_parent is not None for row in self.added):
                total += self.surcharge  # a prompt raises it only after the client has looked
            if total > self.passed and last.model == request.model:
                self.passed, self.passed_at = total, request.time
        else:
            request.growth = None
            self._begin_cycle(request.context)
        if request.context > self.accepted:
            self.accepted = request.context
            if request.context > self.peak:
                self.peak = request.context
        if request.cache_write_1h or request.cache_write_5m:
            self.cache_hour = request.cache_write_1h >= request.cache_write_5m
        request.previous, self.at = self.at, self.trimmed + len(self.requests)
        self.requests.append(request)
        self.added, self.sent_at, self.heard_at = [], self.heard_at, None

    def compacted(self, row: Row, boundary: Boundary) -> None:
        last, time = self.last, seconds(row.time)
        self.compactions.append(
            Compaction(
                id=row.id or row.time or str(len(self.compactions)),
                time=time,
                auto=boundary.auto,
                model=self.model,
                long=bool(self.long),
                version=self.version,
                last=last.total if last else None,
                before=self.context().tokens,
                passed=self.passed,
                idle=time - last.time if time and last and last.time else None,
                pre_tokens=boundary.pre_tokens,
                post_tokens=boundary.post_tokens,
                copied=boundary.copied,
                model_change=boundary.model_change,
            )
        )
        self.at, self.added, self.replies = START - len(self.compactions), [], []
        self.heard_at = row.time or self.heard_at
        if boundary.auto:
            self.passed = 0
        for id in filter(None, (*boundary.kept, row.id)):
            self.marks[id] = self.at

    def _size(self, rows: list[Added]) -> float:
        model = sizing_of(self.model)
        for added in rows:
            if added.row:
                counted = added.row.counted()
                added.tokens = counted or sum(estimate(part, model) for part in added.row.parts())
                added.row = None
        return sum(added.tokens for added in rows)

    def context(self) -> Figure:
        """What the next request will hold."""
        added = self._size(self.added)
        if last := self.last:
            added += max(0, self._size(self.replies) - last.reply)
            if not (round(added) or self.surcharge):
                return Figure(last.total, Basis.OBSERVED, "the last request's input and output")
            source = f"the last request's {last.total:,} tokens"
            if round(added):
                source += f", and {round(added):,} added since"
            if self.surcharge:
                source += f", and {self.surcharge:,} of earlier thinking that the client counts"
            return Figure(last.total + round(added) + self.surcharge, Basis.ESTIMATED, source)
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

    def drop_text(self) -> None:
        """Size the rows that are still held, so that the state can be stored."""
        self._size(self.added)
        self._size(self.replies)

    def trim(self) -> None:
        """Forget old rows, keeping four bytes of each. An event that needs one raises NeedsPast."""
        drop = len(self.requests) - _KEPT_REQUESTS
        if drop >= _KEPT_REQUESTS and len(self.recent(_KEPT_REQUESTS, since=drop)) > SAMPLE:
            self.forget_rows(before=self.trimmed + drop, starts_too=True)
            self.trimmed += drop
            del self.requests[:drop]

    def forget_rows(self, before: int, starts_too: bool = False) -> None:
        """Keep only four bytes of each row that came before the request with this number.

        The rows at the start of a cycle follow no request, and go only with `starts_too`.
        """
        reach = self.requests[: before - self.trimmed + 1]
        if time := max((request.time or 0 for request in reach), default=0):
            moment = datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")
            self.horizon = max(self.horizon, moment[:23])
        lowest = _FORGOTTEN if starts_too else 0
        kept = {
            id: at for id, at in self.marks.items() if not lowest <= at < before or at == self.at
        }
        self.forgotten += _checksums(filterfalse(kept.__contains__, self.marks))
        self.marks = kept
