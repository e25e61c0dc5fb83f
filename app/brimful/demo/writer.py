"""Writes a transcript the way that a current client does, for the demo and for tests."""

import json
import os
import time
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Writer:
    """Each row follows the one before it, and is stamped with `clock` or else the present."""

    def __init__(
        self,
        root: Path,
        session_id: str | None = None,
        cwd: str = "/work/shop",
        model: str = "claude-opus-5-6",
        version: str = "2.1.358",
        clock: float | None = None,
        agent: str | None = None,
    ) -> None:
        self.root, self.cwd, self.model, self.version = root, cwd, model, version
        self.session_id, self.clock, self.agent = session_id or str(uuid.uuid4()), clock, agent
        folder = root / "projects" / "".join(c if c.isascii() and c.isalnum() else "-" for c in cwd)
        self.path = folder / f"{self.session_id}.jsonl"
        if agent:
            self.path = folder / self.session_id / "subagents" / f"agent-{agent}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.tip: str | None = None
        self.cached = 0  # what the next request reads from the cache

    def write(self, record: Json) -> Json:
        with self.path.open("ab") as stream:
            stream.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
        return record

    def row(self, type: str, **fields: Any) -> Json:
        if self.clock is not None:
            self.clock += 1
        moment = datetime.fromtimestamp(self.clock or time.time(), UTC)
        record: Json = {
            "parentUuid": self.tip,
            "isSidechain": bool(self.agent),
            "type": type,
            "uuid": str(uuid.uuid4()),
            "timestamp": moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "sessionId": self.session_id,
            "cwd": self.cwd,
            "version": self.version,
            "gitBranch": "main",
            **({"agentId": self.agent} if self.agent else {}),
            **fields,
        }
        self.tip = record["uuid"]
        return self.write(record)

    def prompt(self, content: str | list[Json], **fields: Any) -> Json:
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def reply(
        self,
        context: int,
        output: int = 100,
        content: str | Sequence[Json] = "Done.",
        usage: Json | None = None,
        message: Json | None = None,
        **fields: Any,
    ) -> Json:
        """A response to a request of `context` tokens, as one line for each block."""
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        plain = min(3, context)
        read = min(self.cached, context - plain)
        write, self.cached = context - plain - read, context - plain
        counts = {
            "input_tokens": plain,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": write,
            "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": write},
            "output_tokens": output,
        }
        shared = {
            "id": f"msg_{uuid.uuid4().hex[:24]}",
            "role": "assistant",
            "model": self.model,
            "stop_reason": "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn",
            "usage": counts | (usage or {}),
            **(message or {}),
        }
        return [self.row("assistant", message=shared | {"content": [b]}, **fields) for b in blocks][
            -1
        ]

    @staticmethod
    def call(tool: str, **arguments: Any) -> Json:
        return {
            "type": "tool_use",
            "id": f"toolu_{uuid.uuid4().hex[:24]}",
            "name": tool,
            "input": arguments,
        }

    def result(
        self, call: Json, content: str | list[Json], error: bool = False, **fields: Any
    ) -> Json:
        block = {
            "type": "tool_result",
            "tool_use_id": call["id"],
            "content": content,
            "is_error": error,
        }
        return self.prompt([block], **fields)

    def attach(self, type: str, rendered: str | None = None, **fields: Any) -> Json:
        shown = {"rendered": [{"content": rendered}]} if rendered else {}
        return self.row("attachment", attachment={"type": type, **fields}, **shown)

    def shape(self, system: str, tools: dict[str, str]) -> Json:
        schemas = [
            {"name": name, "description": text, "input_schema": {}} for name, text in tools.items()
        ]
        shape = {"system": [{"type": "text", "text": system}], "tools": schemas}
        return self.write(
            {"type": "api-request-shape", "shapeHash": uuid.uuid4().hex, "shape": shape}
        )

    def compact(
        self,
        before: int,
        summary: str = "The story so far.",
        trigger: str = "auto",
        **metadata: Any,
    ) -> Json:
        metadata = {"trigger": trigger, "preTokens": before, **metadata}
        boundary = self.row(
            "system",
            subtype="compact_boundary",
            parentUuid=None,
            logicalParentUuid=self.tip,
            compactMetadata=metadata,
        )
        self.prompt(summary, isCompactSummary=True)
        self.cached = 0
        return boundary

    def title(self, text: str) -> Json:
        return self.write(
            {"type": "custom-title", "customTitle": text, "sessionId": self.session_id}
        )

    def register(self, pid: int | None = None, slot: int | None = None, **fields: Any) -> Path:
        """Enter the session in the registry, by default as run by this process.

        Its file is named after the pid. A `slot` lets one process stand for several clients.
        """
        entry = {
            "pid": pid or os.getpid(),
            "sessionId": self.session_id,
            "cwd": self.cwd,
            "status": "busy",
            **fields,
        }
        path = self.root / "sessions" / f"{slot or entry['pid']}.json"
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(entry))
        return partial.replace(path)
