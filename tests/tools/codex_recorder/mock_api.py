"""A scripted OpenAI Responses API on loopback that logs what each request held.

Usage rule (unless a Reply scripts its total):

* A request is a list of parts: the instructions, the tool schemas and each input item.
* A part costs ceil(characters of its compact JSON / chars_per_token), without ids and metadata.
* Reasoning costs what it cost as output. It is dropped once a user message follows it,
  unless the request asks for `reasoning.context = "all_turns"`.
* Cached input is the longest run of leading parts shared with an earlier request to the
  same model, rounded down to 128 tokens. Input includes it; output includes reasoning.
"""

from __future__ import annotations

import json
import math
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile
from operator import eq
from typing import Any

from tests.tools.sandbox import Json

CONTENT_KEYS = ("role", "content", "name", "arguments", "input", "output", "tools")
SUMMARY = "The user is tidying the shop's stock code. Files were read; nothing is broken. " * 8
SUMMARY_MARKS = ("CONTEXT CHECKPOINT COMPACTION", "exceeded the maximum number of tokens")


@dataclass
class Reply:
    """One scripted response."""

    text: str = ""
    shell: str = ""  # a command, run through whichever shell tool the client offers
    calls: list[Json] = field(default_factory=list)  # other tool calls, as output items
    reasoning: int = 0  # tokens
    total: int | None = None  # input + output, instead of the rule
    error: str = ""  # fail with this error code
    pause: float = 0.0  # seconds before the response starts


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def message(text: str) -> Json:
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content}


def call(name: str, namespace: str = "", **arguments: Any) -> Json:
    item = {"type": "function_call", "name": name, "arguments": compact(arguments)}
    return item | ({"namespace": namespace} if namespace else {})


def sealed(tokens: int) -> str:
    """Stand-in for encrypted content, of the length that the client reads as `tokens`."""
    return "A" * math.ceil((tokens * 4 + 650) * 4 / 3)


def shared_length(one: list[str], other: list[str]) -> int:
    """How many leading parts two requests have in common."""
    return sum(takewhile(bool, map(eq, one, other)))


def shell_call(command: str, body: Json) -> Json:
    tools = body.get("tools") or body["input"][0].get("tools", [])
    names = {inner.get("name") for tool in tools for inner in tool.get("tools", [tool])}
    if "exec" in names:  # code mode: tools are called from JavaScript
        script = f"text((await tools.exec_command({compact({'cmd': command})})).output)"
        return {"type": "custom_tool_call", "name": "exec", "input": script}
    if "exec_command" in names:
        return call("exec_command", cmd=command)
    if "shell_command" in names:
        return call("shell_command", command=command)
    return call("shell", command=["bash", "-c", command])


class MockApi:
    def __init__(self, chars_per_token: float, salt: str) -> None:
        self.chars_per_token, self.salt = chars_per_token, salt
        self.requests: list[Json] = []
        self.bodies: list[Json] = []  # the raw requests, kept in memory only
        self.headers: dict[str, str] = {}  # added to every response
        self.replies: dict[str, deque[Reply]] = defaultdict(deque)  # "main" or "subagent"
        self._prefixes: dict[str, list[list[str]]] = defaultdict(list)
        self._lock = threading.Lock()
        api = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                api._serve(self)

            def log_message(self, *_: Any) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def script(self, *replies: Reply, to: str = "main") -> None:
        """Queue replies for "main" or "subagent"."""
        self.replies[to].extend(replies)

    def empty_cache(self) -> None:
        self._prefixes.clear()

    def unused(self) -> dict[str, int]:
        return {name: len(queue) for name, queue in self.replies.items() if queue}

    def main_bodies(self) -> list[Json]:
        pairs = zip(self.requests, self.bodies, strict=True)
        return [body for request, body in pairs if request["kind"] == "main"]

    def has_compacted(self, since: int = 0) -> bool:
        return any(request["kind"] == "compaction" for request in self.requests[since:])

    def _part(self, item: Json) -> tuple[str, str, int]:
        """An item's label, identity and tokens."""
        label = ":".join(filter(None, (item.get("type"), item.get("role") or item.get("name"))))
        if secret := item.get("encrypted_content"):
            return label, secret, (len(secret) * 3 // 4 - 650) // 4
        text = compact({key: item[key] for key in CONTENT_KEYS if item.get(key)})
        return label, text, math.ceil(len(text) / self.chars_per_token)

    def _parts(self, body: Json) -> list[tuple[str, str, int]]:
        head = ("instructions", "tools")
        items = [{"type": key, "content": body[key]} for key in head if body.get(key)]
        items += body["input"]
        turn = max((i for i, item in enumerate(items) if item.get("role") == "user"), default=0)
        if (body.get("reasoning") or {}).get("context") == "all_turns":
            turn = 0
        return [
            ("reasoning:old", "", 0) if item.get("type") == "reasoning" and i < turn
            else self._part(item)
            for i, item in enumerate(items)
        ]  # fmt: skip

    def _answer(self, http: BaseHTTPRequestHandler, body: Json) -> tuple[Reply, list[Json], Json]:
        """Choose the reply, count it and log the request."""
        index, last = len(self.requests), body["input"][-1]
        meta = json.loads(http.headers.get("x-codex-turn-metadata") or "{}")
        kind = "subagent" if http.headers.get("x-openai-subagent") == "collab_spawn" else "main"
        if http.path.endswith("/compact") or last.get("type") == "compaction_trigger":
            kind, reply = "compaction", Reply()
            output = [{"type": "compaction", "encrypted_content": sealed(900)}]
        else:
            if any(mark in compact(last) for mark in SUMMARY_MARKS):
                kind, reply = "compaction", Reply(SUMMARY)
            elif (body.get("text") or {}).get("format"):  # the terminal asks for a title
                kind, reply = "side", Reply(compact({"title": "Tidy the stock code"}))
            else:
                reply = self.replies[kind].popleft() if self.replies[kind] else Reply("Unscripted.")
            secret = sealed(reply.reasoning)
            thought = {"type": "reasoning", "summary": [], "encrypted_content": secret}
            output = [thought] if reply.reasoning else []
            output += [message(reply.text)] if reply.text else []
            calls = [shell_call(reply.shell, body)] if reply.shell else []
            for n, item in enumerate(calls + reply.calls):
                output.append(item | {"call_id": f"call_{self.salt}{index}_{n}"})

        parts = self._parts(body)
        keys, earlier = [key for _, key, _ in parts], self._prefixes[body["model"]]
        shared = max((shared_length(keys, other) for other in earlier), default=0)
        earlier.append(keys)
        out = sum(self._part(item)[2] for item in output)
        total = reply.total or sum(tokens for *_, tokens in parts) + out
        cached = min(sum(tokens for *_, tokens in parts[:shared]), total - out) // 128 * 128
        usage = {
            "input_tokens": total - out,
            "cached_input_tokens": cached,
            "output_tokens": out,
            "reasoning_output_tokens": reply.reasoning,
            "total_tokens": total,
        }
        ids = (http.headers.get(name) for name in ("thread-id", "session_id", "session-id"))
        entry = {
            "index": index,
            "kind": kind,
            "thread": meta.get("thread_id") or next(filter(None, ids), None),
            "model": body["model"],
            "response_id": f"resp_{self.salt}{index:04}",
            "usage": None if reply.error else usage,
            "usage_scripted": reply.total is not None,
            "compaction": meta.get("compaction"),
            "parts": [[label, tokens] for label, _, tokens in parts],
        }
        self.requests.append(entry)
        self.bodies.append(body)
        return reply, output, entry

    def _serve(self, http: BaseHTTPRequestHandler) -> None:
        body = json.loads(http.rfile.read(int(http.headers["Content-Length"])))
        with self._lock:
            reply, output, entry = self._answer(http, body)
        time.sleep(reply.pause)
        streamed = not http.path.endswith("/compact")
        http.send_response(200)
        http.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        for name, value in self.headers.items():
            http.send_header(name, value)
        http.end_headers()
        if not streamed:
            http.wfile.write(compact({"output": output}).encode())
            return
        response: Json = {"id": entry["response_id"]}
        events: list[Json] = [{"type": "response.created", "response": response}]
        if reply.error:
            error = {"code": reply.error, "message": "The request failed."}
            events.append({"type": "response.failed", "response": response | {"error": error}})
        else:
            usage = dict(entry["usage"])
            usage["input_tokens_details"] = {"cached_tokens": usage.pop("cached_input_tokens")}
            reasoning = usage.pop("reasoning_output_tokens")
            usage["output_tokens_details"] = {"reasoning_tokens": reasoning}
            events += [{"type": "response.output_item.done", "item": item} for item in output]
            events.append({"type": "response.completed", "response": response | {"usage": usage}})
        for event in events:
            http.wfile.write(f"event: {event['type']}\ndata: {compact(event)}\n\n".encode())
