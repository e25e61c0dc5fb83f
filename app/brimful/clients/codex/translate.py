"""Turns Codex's records into neutral events. To read a new type of record, start here.

Two things are known only from later lines, so their rows are held back until then. A response's
tokens follow its items, and sometimes its tools' results too. Whether the user asked for a
compaction shows only in what the turn does next.
"""

import zlib
from collections.abc import Callable
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from brimful.clients.codex import content, events, rows
from brimful.clients.codex.billing import Billing
from brimful.clients.codex.header import Header
from brimful.clients.codex.reasoning import Reasoning
from brimful.clients.codex.records import Payload, Record
from brimful.clients.codex.rollouts import is_timed
from brimful.clients.codex.rows import AgentRow, CompactedRow, ItemRow, ResultRow, StandingRow
from brimful.model.attention import Ending
from brimful.model.events import Boundary, Facts, Row
from brimful.model.limit import Remark
from brimful.model.request import Request
from brimful.model.time import seconds
from brimful.redact import head, preview, shown

PROMPT_TITLE, GIVEN_TITLE = 1, 2
_FAST_TIERS = ("priority", "fast")
_KEPT_TURNS = 100  # how far back a rollback is followed
_KEPT_AGENTS = 200
_MOST_HELD = 200
_COPYING = 5.0  # seconds within which a fork has written all that it copies


def _checksum(text: str | bytes) -> int:
    return zlib.crc32(text.encode() if isinstance(text, str) else text)


class Translator(Struct, array_like=True, gc=False):
    """Its fields, apart from the first four, are stored in a checkpoint and hold no text."""

    sink: Any = None
    path: str = ""
    held: list[Any] = []  # a response's rows and their results, or a compaction's and what follows
    plans: dict[bytes, Any] = {}  # the latest line with the usage of each of the plan's limits
    facts: Facts = field(default_factory=Facts)
    title_rank: int = 0
    billing: Billing = field(default_factory=Billing)
    reasoning: Reasoning = field(default_factory=Reasoning)
    uncounted: int = 0  # as the sink was last told
    window: int | None = None
    copying: bool = False  # the lines so far were copied from the thread that this one forked
    has_timed_turns: bool = False
    prompted: bool = False  # in this turn
    # The model and its summary format: as they are now, and as the last response had them.
    setup: int = 0
    served: int = 0
    turns: list[tuple[int, int]] = []  # the ref of each prompt, and the reasoning before it
    rewound_to: int | None = None
    agents: dict[int, str] = {}  # the thread of each subagent, by a checksum of its name
    command_failed: bool = False
    unplaced: Request | None = None

    def begin(self, header: Header, from_top: bool) -> None:
        facts = self.facts
        facts.cwd, facts.version = shown(header.cwd), shown(header.cli_version)
        facts.branch = shown(header.git.branch) if header.git else None
        facts.began = seconds(header.timestamp)
        self.billing.thread = facts.session_id = shown(header.id) or self.billing.thread
        self.copying = bool(from_top and header.forked_from_id and not header.history_base)

    def describe(self) -> None:
        self.sink.describe(replace(self.facts))

    def entitle(self, text: str | None, rank: int) -> None:
        if text and rank >= self.title_rank:
            self.title_rank = rank
            if (title := preview(head(text), 80)) != self.facts.title:
                self.facts.title = title
                self.describe()

    def add(self, record: Record, ref: int) -> None:
        if payload := record.payload:
            if record.type == "response_item":
                self._item(record, payload, ref)
            elif handle := _HANDLERS.get(payload.type or record.type):
                handle(self, record, payload, ref)

    # What the model is sent.

    def _item(self, record: Record, item: Payload, ref: int) -> None:
        kind, time, held = item.type, record.timestamp, self.held
        self.sink.has(None, time)
        if kind in content.RESULTS:
            result = rows.result_row(record, item, ref)
            result.failed, self.command_failed = self.command_failed, False
            if held:
                held.append(result)
            else:
                self.sink.result(result)
        elif kind in content.CALLS or kind == "reasoning" or item.role == "assistant":
            if held and (type(held[0]) is CompactedRow or type(held[-1]) is ResultRow):
                self.release()
            if kind == "reasoning":
                self.reasoning.thought(content.encrypted_tokens(item))
            elif kind == "web_search_call":
                self.billing.searches += content.is_search(item)
            self.held.append(ItemRow(None, None, time, ref, item))
            if len(self.held) > _MOST_HELD:  # with a provider that reports no usage
                self.release()
        elif item.role == "user" and content.is_typed(item):
            self._prompt(ItemRow(rows.prompt_id(ref), None, time, ref, item))
        elif content.is_standing(item):
            self.sink.standing(StandingRow(None, None, time, ref, item), whole=False)
        elif kind == "agent_message":
            agent = self.agents.get(_checksum(item.author or ""))
            self.release()
            self.prompted = True  # a subagent's turn begins with one
            self.sink.injected(AgentRow(None, None, time, ref, item, agent))
        elif kind == "message":
            self._injected(ItemRow(None, None, time, ref, item))

    def _injected(self, row: ItemRow) -> None:
        if self.held:
            self.held.append(row)
        else:
            self.sink.injected(row)

    def _prompt(self, row: ItemRow) -> None:
        self.release()
        if self.copying and not self.has_timed_turns:
            self._copy_until((seconds(row.time) or 0) > (self.facts.began or 0) + _COPYING)
        if not self.title_rank and not (self.billing.agent and self.copying):
            self.entitle(content.words(content.typed_text(row.item)), PROMPT_TITLE)
        # A mark before each prompt is where a rollback takes the thread.
        mark = row.ref if self.rewound_to is None else self.rewound_to
        row.parent, self.prompted = f"before:{mark}", True
        if self.rewound_to is None:
            self.sink.linked(row.parent, None, mark - 1)
        self.reasoning.prompted()
        self.turns = [*self.turns[1 - _KEPT_TURNS :], (mark, self.reasoning.earlier)]
        self.rewound_to = None
        self.sink.prompt(row)
        self._tell_uncounted()

    def _tell_uncounted(self) -> None:
        if (tokens := self.reasoning.uncounted) != self.uncounted:
            self.uncounted = tokens
            self.sink.surcharged(tokens)

    def release(self, request: Request | None = None, auto: bool = True) -> None:
        """Give the sink the rows that were held back."""
        held, self.held, sink = self.held, [], self.sink
        for row in held:
            kind = type(row)
            if kind is ResultRow:
                sink.result(row)
            elif kind is CompactedRow:
                self._cut(row, auto)
            elif row.item.role in ("user", "developer", "system"):
                sink.injected(row)
            else:
                sink.reply(row, request)

    # Requests.

    def _answered(self, request: Request, record: Record, ref: int) -> None:
        if self.held and type(self.held[0]) is CompactedRow:
            self.release()
        self.reasoning.counted(request.thinking)
        self.served, self.unplaced = self.setup, None
        if self.held:
            self.release(request)
        else:
            self.sink.reply(Row(None, None, record.timestamp, ref), request)

    def _usage_record(self, record: Record, payload: Payload, ref: int) -> None:
        # One with no items before it may have written an encrypted summary, which is no step of
        # the thread. If it was a step, a `token_count` follows.
        request = self.billing.recorded(payload, record.timestamp)
        self.unplaced = request
        if request and self.held:
            self._answered(request, record, ref)

    def _token_count(self, record: Record, payload: Payload, ref: int) -> None:
        if b"used_percent" in (limits := bytes(payload.rate_limits)) and not self.billing.inherited:
            self.plans[limits.partition(b'"primary"')[0]] = record  # it starts with the limit's id
        if info := payload.info:
            if request := self.billing.counted(info, record.timestamp) or self.unplaced:
                self._answered(request, record, ref)
            if info.model_context_window != self.window:
                self._state_window(info.model_context_window, record.timestamp)
            included = info.last_usage_includes_reasoning
            if included is not None and included != self.reasoning.included:
                self.reasoning.included = included
                self._tell_uncounted()

    def tell_plan(self) -> None:
        """Only the latest reading matters, so this waits for the end of what was read."""
        for record in self.plans.values():
            if reading := events.plan_reading(record.payload.rate_limits, record.timestamp):
                self.sink.plan_read(reading)
        self.plans.clear()

    # Turns.

    def _state_window(self, window: int | None, time: str | None) -> None:
        if window:
            self.window = window
            self.sink.remarked(Remark("its transcript", seconds(time), window), moved=False)

    def _copy_until(self, ended: bool) -> None:
        self.copying = self.billing.inherited = not ended

    def _task_started(self, record: Record, payload: Payload, ref: int) -> None:
        self.release(auto=False)
        self.prompted, turn = False, payload.turn_id or ""
        if self.copying and is_timed(turn):
            self.has_timed_turns = True
            self._copy_until(turn > self.billing.thread)
        if payload.model_context_window != self.window:
            self._state_window(payload.model_context_window, record.timestamp)

    def _turn_context(self, record: Record, payload: Payload, ref: int) -> None:
        if not (model := shown(payload.model)):
            return
        self.setup = _checksum(model.encode() + bytes(payload.comp_hash))
        if model != (before := self.facts.model):
            self.facts.model = self.billing.model = model
            if before:
                self.sink.switched(record.timestamp)
                self._state_window(self.window, record.timestamp)
            self.describe()

    def _settings(self, record: Record, payload: Payload, ref: int) -> None:
        if payload.thread_settings:
            tier = payload.thread_settings.service_tier
            self.billing.fast, self.billing.flex = tier in _FAST_TIERS, tier == "flex"

    def _turn_ended(self, record: Record, payload: Payload, ref: int) -> None:
        self.release(auto=False)
        aborted = payload.type == "turn_aborted"
        ending = Ending.INTERRUPTED if aborted else events.ending(payload.error)
        self.sink.turn_ended(ending, record.timestamp)

    def _rolled_back(self, record: Record, payload: Payload, ref: int) -> None:
        if dropped := self.turns[len(self.turns) - min(payload.num_turns or 0, len(self.turns)) :]:
            del self.turns[-len(dropped) :]
            self.rewound_to, earlier = dropped[0]
            self.reasoning.restart(earlier)

    def _named(self, record: Record, payload: Payload, ref: int) -> None:
        if not self.billing.inherited:
            self.entitle(payload.thread_name, GIVEN_TITLE)

    def _completed(self, record: Record, payload: Payload, ref: int) -> None:
        step = payload.item or payload
        if payload.item and payload.item.exit_code:
            self.command_failed = True
        elif step.agent_path and step.agent_thread_id and len(self.agents) < _KEPT_AGENTS:
            self.agents[_checksum(step.agent_path)] = shown(step.agent_thread_id) or ""

    # Compactions.

    def _compacted(self, record: Record, payload: Payload, ref: int) -> None:
        self.release()
        self.sink.has(None, record.timestamp)
        self.billing.compacted(payload)
        self.unplaced = None
        self.held.append(CompactedRow(None, None, record.timestamp, ref, payload))
        if self.prompted:  # in the middle of a turn, so the user did not ask for it
            self.release()

    def _cut(self, row: CompactedRow, auto: bool) -> None:
        changed = auto and not self.prompted and self.served not in (0, self.setup)
        boundary = Boundary(auto=auto, copied=self.billing.inherited, model_change=changed)
        # A fork's copies all have one time, and a ref changes once its file is continued.
        id = f"{row.time}:{len(row.item.replacement_history)}"
        self.sink.compacted(Row(id, None, row.time, row.ref), boundary)
        self.reasoning.restart()
        self._tell_uncounted()
        standing = rows.StandingAgainRow(time=row.time, ref=row.ref, path=self.path, item=row.item)
        self.sink.standing(standing, whole=False)
        self.sink.injected(row)


_HANDLERS: dict[str | None, Callable[[Translator, Record, Payload, int], None]] = {
    "token_count": Translator._token_count,
    "token_usage_record": Translator._usage_record,
    "turn_context": Translator._turn_context,
    "thread_settings_applied": Translator._settings,
    "task_started": Translator._task_started,
    "task_complete": Translator._turn_ended,
    "turn_aborted": Translator._turn_ended,
    "thread_rolled_back": Translator._rolled_back,
    "thread_name_updated": Translator._named,
    "item_completed": Translator._completed,
    "sub_agent_activity": Translator._completed,
    "compacted": Translator._compacted,
}
