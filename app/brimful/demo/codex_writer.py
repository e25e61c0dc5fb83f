"""Writes a rollout the way that Codex does, for the demo and for tests."""

import json
import os
import time
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]
INSTRUCTIONS = "You are Codex, a coding agent. Keep your answers short."


def message(role: str, *texts: str) -> Json:
    kind = "output_text" if role == "assistant" else "input_text"
    return {"type": "message", "role": role, "content": [{"type": kind, "text": t} for t in texts]}


def encrypted(kind: str, tokens: int) -> Json:
    """An item that the client takes to hold this many tokens."""
    return {"type": kind, "summary": [], "encrypted_content": "A" * ((tokens * 4 + 651) * 4 // 3)}


class CodexWriter:
    """Each line is stamped with `clock` or else the present. `header` adds to the first line.

    With a `version` before 0.153 it writes as those clients do: no record for each request, no word
    on whether reasoning is counted, and forks that copy their parent's lines.
    """

    def __init__(
        self,
        root: Path,
        cwd: str = "/work/shop",
        model: str = "gpt-6.3-astra",
        version: str = "0.177.4",
        clock: float | None = None,
        header: Json | None = None,
        ordinal: int = 0,
    ) -> None:
        self.root, self.cwd, self.model, self.version = root, cwd, model, version
        self.clock, self.ordinal = clock, ordinal
        self.is_current = int(version.split(".")[1]) >= 153
        self.window = 258_400
        self.rate_limits: Json | None = None
        self.cached = self.total = 0
        self.kept: list[Json] = []  # through a compaction
        self.turn: str | None = None
        own = self._new_id()
        fields = {"id": own, "session_id": own, **(header or {})}
        self.thread, self.session_id = fields["id"], fields["session_id"]
        name = self.thread if self.thread == own else f"{self.thread}_{own}"
        moment = datetime.fromtimestamp(self.clock or time.time(), UTC)
        folder = root / "sessions" / f"{moment:%Y/%m/%d}"
        self.path = folder / f"rollout-{moment:%Y-%m-%dT%H-%M-%S}-{name}.jsonl"
        folder.mkdir(parents=True, exist_ok=True)
        usual = {"timestamp": self._now(), "cwd": cwd, "originator": "codex-tui"}
        usual |= {"cli_version": version, "source": "cli"}
        last = {"base_instructions": {"text": INSTRUCTIONS}, "git": {"branch": "main"}}
        self.row("session_meta", fields | usual | last | fields)

    def _tick(self) -> float:
        if self.clock is None:
            time.sleep(0.001)  # so that no two ids have the same time
            return time.time()
        self.clock += 1
        return self.clock

    def _now(self) -> str:
        moment = datetime.fromtimestamp(self._tick(), UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def _new_id(self) -> str:
        """A version 7 UUID."""
        return str(uuid.UUID(f"{int(self._tick() * 1000):012x}7{os.urandom(10).hex()[1:]}"))

    def write(self, record: Json) -> Json:
        with self.path.open("ab") as stream:
            stream.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
        self.ordinal += 1
        return record

    def row(self, type: str, payload: Json, **fields: Any) -> Json:
        start = {"timestamp": self._now(), "ordinal": self.ordinal, "type": type}
        return self.write(start | {"payload": payload} | fields)

    def item(self, item: Json, **fields: Any) -> Json:
        return self.row("response_item", item, **fields)

    def event(self, type: str, **fields: Any) -> Json:
        return self.row("event_msg", {"type": type, **fields})

    def start_turn(self) -> None:
        self.turn = self._new_id()
        self.event("task_started", turn_id=self.turn, model_context_window=self.window)

    def end_turn(self, **fields: Any) -> None:
        self.event("task_complete", turn_id=self.turn, **fields)
        self.turn = None

    def prompt(self, text: str) -> Json:
        if self.turn is None:
            self.start_turn()
        self.row("turn_context", {"turn_id": self.turn, "cwd": self.cwd, "model": self.model})
        self.kept.append(message("user", text))
        return self.item(self.kept[-1])

    def offer(self, tools: list[Json]) -> Json:
        self.kept.append({"type": "additional_tools", "role": "developer", "tools": tools})
        return self.item(self.kept[-1])

    def _usage(self, context: int, output: int, thinking: int = 0) -> Json:
        cached, self.cached = min(self.cached, context), context
        return {
            "input_tokens": context,
            "cached_input_tokens": cached,
            "output_tokens": output,
            "reasoning_output_tokens": thinking,
            "total_tokens": context + output,
        }

    def _record(self, usage: Json) -> str:
        id = f"resp_{uuid.uuid4().hex}"
        if self.is_current:
            fields = {"thread_id": self.thread, "response_id": id, "model": self.model}
            self.row("token_usage_record", fields | {"usage": usage})
        return id

    def count(self, usage: Json) -> Json:
        info = {
            "total_token_usage": {"total_tokens": self.total},
            "last_token_usage": usage,
            "model_context_window": self.window,
            **({"last_usage_includes_reasoning": True} if self.is_current else {}),
        }
        return self.event("token_count", info=info, rate_limits=self.rate_limits)

    def reply(
        self,
        context: int,
        output: int = 100,
        content: str | Sequence[Json] = "Done.",
        thinking: int = 0,
    ) -> Json:
        """A response to a request of `context` tokens. One in words also ends the turn."""
        if thinking:
            self.item(encrypted("reasoning", thinking))
        for each in [message("assistant", content)] if isinstance(content, str) else content:
            self.item(each)
        usage = self._usage(context, output, thinking)
        self._record(usage)
        self.total += context + output
        counted = self.count(usage)
        if isinstance(content, str):
            self.end_turn()
        return counted

    @staticmethod
    def call(tool: str, text: str | None = None, **arguments: Any) -> Json:
        """A call with `text`, such as a patch or a script, or else with arguments."""
        call = {"name": tool, "call_id": f"call_{uuid.uuid4().hex[:24]}"}
        if text is None:
            return {"type": "function_call", "arguments": json.dumps(arguments), **call}
        return {"type": "custom_tool_call", "input": text, **call}

    def result(
        self, call: Json, output: str | list[Json], error: bool = False, **fields: Any
    ) -> Json:
        if error:
            output = f"Process exited with code 1\nOutput:\n{output}"
        item = {"type": f"{call['type']}_output", "call_id": call["call_id"], "output": output}
        return self.item(item, **fields)

    def compact(self, before: int, summary_tokens: int = 1000, manual: bool = False) -> Json:
        """Between turns, an automatic one opens the turn of the next prompt."""
        if self.turn is None:
            self.start_turn()
        id = self._record(self._usage(before, summary_tokens))
        history = [*self.kept, encrypted("compaction", summary_tokens)]
        named = {"compaction_response_id": id} if self.is_current else {}
        record = self.row("compacted", {"message": "", "replacement_history": history, **named})
        self.cached = 0
        self.count({"input_tokens": 0, "output_tokens": 0, "total_tokens": summary_tokens})
        if manual:
            self.end_turn()
        return record

    def title(self, text: str) -> None:
        with (self.root / "session_index.jsonl").open("a") as stream:
            stream.write(json.dumps({"id": self.thread, "thread_name": text}) + "\n")

    def base(self) -> Json:
        """The present end of the file, for a later `fork` or `roll_back`."""
        end = {"end_ordinal_exclusive": self.ordinal, "end_byte_offset": self.path.stat().st_size}
        return {"thread_id": self.thread, **end}

    def _another(self, header: Json, ordinal: int = 0) -> "CodexWriter":
        clock = self.clock and self._tick()
        return CodexWriter(
            self.root,
            self.cwd,
            self.model,
            self.version,
            clock=clock,
            header=header,
            ordinal=ordinal,
        )

    def _copy_into(self, other: "CodexWriter") -> "CodexWriter":
        for record in map(json.loads, self.path.read_bytes().splitlines()):
            other.row(record["type"], record["payload"])
        other.total, other.cached = self.total, self.cached
        return other

    def fork(self, base: Json | None = None) -> "CodexWriter":
        header = {"forked_from_id": self.thread}
        if not self.is_current:
            return self._copy_into(self._another(header))
        base = base or self.base()
        return self._another(header | {"history_base": base}, base["end_ordinal_exclusive"])

    def roll_back(self, base: Json) -> "CodexWriter":
        header = {"id": self.thread, "session_id": self.session_id, "history_base": base}
        return self._another(header, base["end_ordinal_exclusive"])

    def subagent(self, name: str, with_history: bool = False) -> "CodexWriter":
        spawn = {"parent_thread_id": self.thread, "agent_path": f"/root/{name}"}
        header: Json = {"session_id": self.session_id, **spawn}
        header["source"] = {"subagent": {"thread_spawn": spawn}}
        if with_history:
            return self._copy_into(self._another(header | {"forked_from_id": self.thread}))
        return self._another(header)
