"""Turns Claude Code's records into neutral events. To read a new type of record, start here."""

import re
from functools import lru_cache
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from brimful.clients.claude import content, remarks
from brimful.clients.claude.billing import OWN, SUBAGENT, Billing
from brimful.clients.claude.choice import Choice
from brimful.clients.claude.records import ROWS, SYNTHETIC, Message, Record, ToolUse
from brimful.clients.claude.rows import RecordRow, SkillListing, StandingRow, UsersRow
from brimful.clients.claude.wrapping import unwrapped
from brimful.clients.decoding import typed
from brimful.model.attention import Ending
from brimful.model.events import ROOT, Boundary, Facts, Sink
from brimful.model.time import seconds
from brimful.redact import head, preview, shown

_COMMAND_TITLE, _PROMPT_TITLE, _SUMMARY_TITLE, _AI_TITLE, _CUSTOM_TITLE = range(1, 6)
_KEPT_SHAPES = 32
# The error's code is the same for a passing 429 as for a plan that is used up.
_USED_UP = r"(?i)hit your .{0,30}limit|(?:usage|hour|weekly) limit reached|out of extra usage"


@lru_cache(maxsize=64)  # clients repeat a title with every turn
def _title(text: str) -> str:
    return preview(text, 80)


class _Params(Struct):
    model: str = ""
    betas: list[str] = []


class Translator(Struct, array_like=True, gc=False):
    """Its fields, apart from the first two, are stored in a checkpoint and hold no conversation."""

    sink: Any = None
    subagents: dict[str, "Translator"] = {}  # for those whose rows are in this file
    path: str = ""
    agent: str = ""
    facts: Facts = field(default_factory=Facts)
    title_rank: int = 0
    has_rows: bool = False
    chained: bool = False  # whether rows name their parents
    choice: Choice = field(default_factory=Choice)
    billing: Billing = field(default_factory=Billing)
    # A shape is a system prompt with its tools. Each is written once, and then named by its hash.
    shapes: dict[str | None, tuple[int, str | None]] = {}  # the ref and time of each
    shape: str | None = None  # the main conversation's

    def add(self, record: Record, ref: int) -> None:
        kind, sink = record.type, self.sink
        if kind not in ROWS or (record.is_sidechain and not self.agent):
            if not record.uuid:
                self._note(record, ref)
                return
            sink.linked(record.uuid, record.parent_uuid, ref)  # old clients chain rows through it
            # In a subagent's own file, every record is a sidechain's without being nested.
            may_nest = record.data.message if record.data else not self.agent
            if may_nest and (inner := content.nested(record)):
                self.billing.add_nested(*inner)
                self.pass_on(*inner, record.parent_tool_use_id, ref)
            return
        if sink.has(record.uuid, record.timestamp):
            return
        facts = self.facts
        if (record.version != facts.version and record.version) or not (
            facts.cwd and self.has_rows
        ):
            self._read_facts(record)
        row = RecordRow(record.uuid, record.parent_uuid or None, record.timestamp, ref, record)
        if kind == "assistant":
            self._assistant(row, record, record.message or Message())
        elif kind == "user":
            self._user(row, record)
        elif record.subtype == "compact_boundary":
            self._compact(row, record)
        elif record.attachment:
            self._attachment(row, record)
        else:
            self._system(row, record)

    def _describe(self, switched: bool = False, time: str | None = None) -> None:
        self.facts.model, self.facts.long = self.choice.model, self.choice.long
        if switched:
            self.sink.switched(time)
        self.sink.describe(replace(self.facts))

    def _read_facts(self, record: Record) -> None:
        facts = self.facts
        facts.version = shown(record.version) or facts.version
        facts.cwd = facts.cwd or shown(record.cwd)
        facts.session_id = facts.session_id or record.session_id
        facts.began = facts.began or seconds(record.timestamp)
        self.has_rows = self.has_rows or bool(record.timestamp)
        self._describe()

    def _entitle(self, text: str, rank: int) -> None:
        if rank >= self.title_rank:
            self.title_rank = rank
            if (title := _title(head(text))) != self.facts.title:
                self.facts.title = title
                self._describe()

    def _entitle_by_prompt(self, text: str) -> None:
        """A command keeps the title only if the model answers it, as it does not for /clear."""
        is_command = text.startswith(("<command-", "<bash-"))
        if (words := unwrapped(text) or text).strip():
            self._entitle(words, _COMMAND_TITLE if is_command else _PROMPT_TITLE)

    def _mention(self, models: list[str]) -> None:
        for model in models:
            self.choice.mention(model)
        if self.choice.long != self.facts.long:
            self._describe()

    def _note(self, record: Record, ref: int) -> None:
        """A record that is no row of any thread."""
        if record.type == "api-request":
            self.billing.note_send(record)
            params = typed(record.params, _Params) if self.choice.long is None else None
            if params and any(beta.startswith("context-1m") for beta in params.betas):
                self._mention([params.model + "[1m]"])
        elif record.shape:
            self.shapes.pop(record.shape_hash, None)
            self.shapes[record.shape_hash] = ref, record.timestamp
            if len(self.shapes) > _KEPT_SHAPES:
                del self.shapes[next(iter(self.shapes))]
        elif record.type == "queue-operation":
            if not (self.has_rows or self.facts.began):
                self.facts.began = self.billing.opened = seconds(record.timestamp)
        elif record.custom_title:
            self._entitle(record.custom_title, _CUSTOM_TITLE)
        elif record.ai_title:
            self._entitle(record.ai_title, _AI_TITLE)
        elif record.summary and self.has_rows:  # those before the first row describe other sessions
            self._entitle(record.summary, _SUMMARY_TITLE)
        elif record.model_usage:
            self._mention(list(typed(record.model_usage, dict[str, Raw]) or ()))

    def pass_on(self, agent: str, row: Record, call_id: str | None, ref: int) -> None:
        """Translate a subagent's row that an old client wrote into its parent's file."""
        sink: Sink | None = self.sink.subagent(agent, call_id, ref)
        if sink is not None:
            child = self.subagents.get(agent)
            if child is None or child.sink is not sink:
                child = self.subagents[agent] = Translator(sink, path=self.path, agent=agent)
            child.add(row, ref)
            child.billing.billed.requests.clear()  # the parent has billed it

    def _assistant(self, row: RecordRow, record: Record, message: Message) -> None:
        choice, model, asked = self.choice, message.model, record.requested_model
        if (asked or model != choice.model) and model and model != SYNTHETIC:
            if asked and asked != choice.asked:
                self._describe(choice.ask(asked), record.timestamp)
            if model != choice.model:
                self._describe(choice.serve(model), record.timestamp)
        if (branch := record.git_branch) and branch != self.facts.branch:
            branch = shown(branch) if branch != "HEAD" else None
            if branch != self.facts.branch:
                self.facts.branch = branch
                self._describe()
        request = self.billing.add(record, message, SUBAGENT if self.agent else OWN, self.agent)
        if self.title_rank == _COMMAND_TITLE and request:
            self.title_rank = _PROMPT_TITLE
        if self.shapes and request and request.context:
            self._follow_shape(record)
        self.sink.reply(row, request)
        if record.is_api_error_message:
            used_up = re.search(_USED_UP, (content.first_text(record) or "")[:200])
            self.sink.turn_ended(Ending.USAGE_LIMIT if used_up else Ending.ERROR, row.time)
        elif message.stop_reason == "end_turn":
            self.sink.turn_ended(Ending.FINISHED, row.time)

    def _follow_shape(self, record: Record) -> None:
        # A side call, such as for a title, has a shape of its own. So go by the request's.
        latest = next(reversed(self.shapes))
        named = self.billing.sent.get(record.request_ref) if record.request_ref else latest
        shape = named or self.shape or latest
        if shape in self.shapes and shape != self.shape:
            self.shape = shape
            self._tell_shape()

    def _tell_shape(self) -> None:
        ref, time = self.shapes[self.shape]
        self.sink.standing(StandingRow(time=time, ref=ref, path=self.path), whole=True)

    def _user(self, row: RecordRow, record: Record) -> None:
        text, response = content.first_text(record), self.billing.responses.get(self.agent)
        if response:
            response.answered = True
        if text is None:
            used = record.tool_use_result
            if type(used) is ToolUse and isinstance(used.resolved_model, str):
                self._mention([used.resolved_model])
            self.sink.result(row)
        elif content.is_typed(record, text):
            if record.parent_uuid is None and self.chained:  # the first prompt, typed anew
                row.parent = ROOT
            if self.title_rank < _PROMPT_TITLE:
                self._entitle_by_prompt(text)
            if response:
                response.prompted = True
            self.sink.prompt(row)
        else:
            self._hear(record, text)
            self.sink.injected(row)
            if text.startswith("[Request interrupted"):
                self.sink.turn_ended(Ending.INTERRUPTED, row.time)
        if record.parent_uuid:
            self.chained = True

    def _hear(self, record: Record, text: str) -> None:
        """What the client says about its own model and window."""
        if remark := remarks.read_remark(record, text):
            self._mention(remarks.long_models(record, text))
            self.sink.remarked(remark, moved=remark.source == "/autocompact")
        elif chosen := remarks.chosen_model(text):
            self._describe(self.choice.choose(*chosen), record.timestamp)

    def _attachment(self, row: RecordRow, record: Record) -> None:
        if attached := typed(record.attachment, content.AttachmentHead):
            if attached.identity and attached.identity.model_id:
                self._describe(self.choice.ask(attached.identity.model_id), record.timestamp)
            elif attached.type == "model_call":
                self.billing.add_call(record, attached)
            elif attached.type == "skill_listing":
                row = SkillListing(row.id, row.parent, row.time, row.ref, record)
            elif attached.mode == "prompt" or attached.type == "goal_status":
                row = UsersRow(row.id, row.parent, row.time, row.ref, record)
            elif attached.type == "prompt_snapshot" and not self.shapes:
                snapshot = StandingRow(time=row.time, ref=row.ref, path=self.path)
                self.sink.standing(snapshot, whole=False)
        self.sink.injected(row)

    def _system(self, row: RecordRow, record: Record) -> None:
        if record.subtype in ("local_command", "informational"):
            self._hear(record, typed(record.content, str) or "")
        elif record.microcompact_metadata:
            self.sink.cleared(content.cleared_results(record))
        elif record.subtype == "turn_duration":
            self.sink.turn_ended(Ending.FINISHED, row.time)
        self.sink.injected(row)

    def _compact(self, row: RecordRow, record: Record) -> None:
        copied, meta = self.billing.is_copy(record, seconds(row.time)), record.compact_metadata
        boundary = Boundary(auto=False, copied=copied)
        if meta:
            listed, span = meta.preserved_messages, meta.preserved_segment
            boundary = Boundary(
                auto=meta.trigger == "auto",
                copied=copied,
                pre_tokens=meta.pre_tokens,
                post_tokens=meta.post_tokens,
                kept=listed.uuids or () if listed else (),
                kept_span=(span.head_uuid, span.tail_uuid) if span and not listed else None,
            )
        if response := self.billing.responses.get(self.agent):
            response.prompted = True
        self.sink.compacted(row, boundary)
        if self.shape and self.shape in self.shapes:  # for a sink that began with this cycle
            self._tell_shape()
