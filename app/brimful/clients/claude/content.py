"""Splits a record into the parts that the model is sent."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from brimful.clients.claude import speech, tools
from brimful.clients.claude.records import SYNTHETIC, Block, Record, Usage, version
from brimful.clients.claude.wrapping import NOTICES, unwrapped
from brimful.clients.decoding import typed
from brimful.model.part import Call, Decision, Kind, Outcome, Part
from brimful.redact import shown


class _Identity(Struct, rename="camel"):
    model_id: str | None = None


class _Call(Struct, rename="camel"):
    model: str | None = None
    request_id: str | None = None
    usage: Usage | None = None


class AttachmentHead(Struct):
    """The fields of an attachment that the meter needs."""

    type: str | None = None
    mode: str | None = msgspec.field(default=None, name="commandMode")
    identity: _Identity | None = None
    sent: _Call | None = None
    came: _Call | None = None


_REFUSALS = ("The user doesn't want", "<tool_use_error>", "Permission ", "[Request interrupted")
# User rows that the client writes in the user's name.
INJECTED_STARTS = (
    "<local-command-", "<task-notification", "<system-reminder", "<ide_",
    "<bash-std", "<ci-monitor", "[Request interrupted", "Caveat: The messages below",
)  # fmt: skip
_NEVER_SENT = frozenset({
    "prompt_snapshot", "deferred_tools_record", "session_context", "command_permissions",
    "hook_system_message", "hook_non_blocking_error", "hook_cancelled", "model_call",
})  # fmt: skip
# From here on, an attachment without `rendered` text is not sent.
_RENDERS_SINCE = (2, 1, 328)


def compact_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _dicts(value: Any) -> list[dict[str, Any]]:
    return [each for each in _list(value) if isinstance(each, dict)]


def strings(value: Any) -> list[str]:
    """All the text in a JSON value, in order, without type tags."""
    found, stack = [], [value]
    while stack:
        value = stack.pop()
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, dict):
            stack += [each for key, each in reversed(value.items()) if key != "type"]
        elif isinstance(value, list):
            stack += reversed(value)
    return found


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "\n".join(strings(value))


def first_text(record: Record) -> str | None:
    """The text of a user row, or None where the row holds tool results."""
    content = record.message.content if record.message else None
    if not isinstance(content, list):
        return content or ""
    for block in content:
        if block.type == "tool_result":
            return None
    texts = [_text(typed(block.text)) for block in content if block.type == "text"]
    return next((t for t in texts if not t.startswith(INJECTED_STARTS)), texts[0] if texts else "")


def is_typed(record: Record, text: str) -> bool:
    """Whether the user, and not the client, wrote this text of a user row."""
    if record.is_meta or record.is_compact_summary:
        return False
    if text.startswith("<system-reminder>") and "</system-reminder>" in text:
        text = _words(text)  # some hosts put a reminder in front of what the user typed
        return bool(text) and not text.startswith(INJECTED_STARTS)
    return not text.startswith(INJECTED_STARTS)


def command_name(text: str) -> str | None:
    """The slash command that a prompt runs."""
    match = re.search(r"<command-name>/?([^<\s]{1,100})<", text[:400]) if text[:1] == "<" else None
    return match[1] if match else None


def _words(text: str) -> str:
    """A prompt as the user typed it. Commands for the client or the shell say nothing."""
    if "<system" in text:
        text = re.sub(r"(?s)<(system_instruction|system-reminder)>.*?(</\1>|$)", "", text)
    text = text.strip()
    if text.startswith("<command-"):
        name = re.search(r"<command-name>([^<]*)", text)
        arguments = re.search(r"(?s)<command-args>(.+)</command-args>", text)
        text = f"{name[1]} {arguments[1]}" if name and arguments else ""
    return "" if text.startswith(("<bash-", "/compact", "/model", *speech.RELAYED)) else text


def _prompt(text: str, name: str = "", sent: bool = True, typed_text: str = "") -> Part:
    """`typed_text` is the part of it that the user wrote."""
    part = Part(Kind.PROMPT, text, name, sent=sent, words=_words(typed_text))
    part.command, part.decision = command_name(text), speech.in_prompt(part.words)
    own = typed_text or text  # a prompt that was queued is sent inside a reminder
    part.readable = unwrapped(own) or (None if own == text else own)
    return part


def _finished_task(text: str) -> str | None:
    """The id of the background task, such as a subagent, whose end this text announces."""
    head = text[:400]
    if "<task-notification>" not in head:
        return None
    return head.partition("<task-id>")[2].partition("<")[0] or None


def _for_reading(part: Part) -> Part:
    part.readable, part.notice = unwrapped(part.text), part.text.startswith(NOTICES)
    return part


def _said(record: Record, text: str) -> Part:
    if record.type == "assistant":
        return Part(Kind.REPLY, text)
    if record.is_compact_summary:
        return Part(Kind.SUMMARY, text)
    if record.is_meta and text.startswith("Base directory for this skill:"):
        folder = text[:1000].partition("\n")[0].replace("\\", "/").rstrip("/ ")
        return Part(Kind.SKILL, text, folder.rpartition("/")[2], record.source_tool_use_id)
    if is_typed(record, text):
        return _prompt(text, typed_text=text if speech.is_users(typed(record.origin)) else "")
    return _for_reading(Part(Kind.INJECTED, text, finished=_finished_task(text)))


def _schema(tool: str, text: str, loads: bool = False) -> Part:
    action, server = tools.action_of(tool), tools.mcp_server(tool)
    return Part(Kind.TOOL_SCHEMA, text, tool, loads=loads, action=action, server=server)


def _image(source: Any, tool_use_id: str | None = None) -> Part:
    data = source.get("data") if isinstance(source, dict) else None
    return Part(Kind.IMAGE, tool_use_id=tool_use_id, image=data if isinstance(data, str) else "")


def _result(block: Block) -> Iterator[Part]:
    content, others = typed(block.content), []
    if isinstance(content, list):
        texts = []
        for inner in _dicts(content):
            if inner.get("type") in ("image", "document"):
                others.append(_image(inner.get("source"), block.tool_use_id))
            elif inner.get("type") == "tool_reference":
                name = _text(inner.get("tool_name"))
                others.append(_schema(name, name, loads=True))
            else:
                texts.append(_text(inner.get("text", inner)))
        content = texts
    text, error = _text(content), block.is_error is True
    yield Part(
        Kind.TOOL_RESULT,
        text,
        tool_use_id=block.tool_use_id,
        error=error,
        refused=error and text.startswith(_REFUSALS),
        spill=tools.spill_of(text),
        decision=speech.in_result(text, error),
        task_id=tools.created_task(text),
        readable=unwrapped(text),
    )
    yield from others


def blocks(record: Record) -> Sequence[Block]:
    content = record.message.content if record.message else None
    return content if isinstance(content, list) else ()


def calls(record: Record) -> list[Call]:
    found = []
    for block in blocks(record):
        if block.type and block.type.endswith("tool_use"):
            value = typed(block.input)
            arguments = value if isinstance(value, dict) else {}
            found.append(tools.read_call(block.id, block.name or "", arguments))
    return found


def outcomes(record: Record) -> list[Outcome]:
    found = []
    for block in blocks(record):
        start = bytes(memoryview(block.content)[:80])
        created = b"File created" in start
        decided = block.type == "text" or speech.may_decide(start)  # a note given with an approval
        found.append(Outcome(block.tool_use_id, bool(block.is_error), created, decided))
    return found


def _message(record: Record, known_calls: Sequence[Call]) -> Iterator[Part]:
    unsaid = iter(known_calls)
    for block in blocks(record):
        kind = block.type or ""
        if kind == "text":
            yield _said(record, _text(typed(block.text)))
        elif kind.endswith("tool_use"):
            call = next(unsaid)
            call.edits = tools.edits(call)
            yield Part(Kind.TOOL_CALL, _arguments(call.arguments), call.tool, call.id, call)
        elif kind.endswith("tool_result"):
            yield from _result(block)
        elif kind.endswith("thinking"):
            yield Part(Kind.THINKING, _text(typed(block.thinking)))
        elif kind in ("image", "document"):
            yield _image(typed(block.source))


def _arguments(arguments: dict[str, Any]) -> str:
    # Strings go unescaped, as the model wrote them, which also lets redaction see their lines.
    return "\n".join(
        f"{key}: {value if isinstance(value, str) else compact_json(value)}"
        for key, value in arguments.items()
    )


def _listing(kind: Kind, names: Any, lines: Any, removed: Any) -> list[Part]:
    pairs = zip(_list(names), _list(lines), strict=False)
    added = [Part(kind, _text(line), _text(name), listed=True) for name, line in pairs]
    gone = [Part(kind, "", _text(name), sent=False, removed=True) for name in _list(removed)]
    return added + gone


def _skill_listing(text: str) -> list[Part]:
    entries = ("\n" + text).split("\n- ")[1:]
    names = [entry.partition("\n")[0].partition(": ")[0] for entry in entries]
    return _listing(Kind.SKILL, names, entries, None)


def _attachment(record: Record) -> list[Part]:
    value = typed(record.attachment)
    if not isinstance(value, dict):
        return []
    get, kind = value.get, _text(value.get("type"))
    match kind:
        case "instructions":
            files = _dicts(get("files"))
            return [Part(Kind.MEMORY, _text(f.get("content")), _text(f.get("path"))) for f in files]
        case "nested_memory":
            inner = get("content")
            text = inner.get("content") if isinstance(inner, dict) else inner
            return [Part(Kind.MEMORY, _text(text), _text(get("path")))]
        case "skill_listing":
            return _skill_listing(_text(get("content")))
        case "invoked_skills":
            skills = _dicts(get("skills"))
            return [Part(Kind.SKILL, _text(s.get("content")), _text(s.get("name"))) for s in skills]
        case "agent_listing_delta":
            return _listing(Kind.AGENT, get("addedTypes"), get("addedLines"), get("removedTypes"))
        case "mcp_instructions_delta":
            found = _listing(
                Kind.MCP_INSTRUCTIONS, get("addedNames"), get("addedBlocks"), get("removedNames")
            )
            return [replace(part, server=tools.server_name(part.name)) for part in found]
        case "deferred_tools_delta":
            names = strings(get("addedNames"))
            servers = {name: tools.mcp_server(name) for name in names}
            gone = _listing(Kind.TOOL_SCHEMA, None, None, get("removedNames"))
            return [
                Part(Kind.INJECTED, "\n".join(names), "deferred tools", deferred=servers),
                *gone,
            ]
    if kind in _NEVER_SENT and not record.rendered:
        return []
    hook = kind.startswith("hook_")
    own = get("content") if hook else get("prompt") or value
    text = _text(typed(record.rendered) or own)
    if hook and not text:
        return []
    sent = bool(record.rendered) or version(record.version) < _RENDERS_SINCE
    name = _text(get("hookName") or get("filename") or kind)
    if kind == "queued_command" and get("commandMode") == "prompt":
        typed_text = (
            _text(get("prompt"))
            if isinstance(get("prompt"), str)
            else "\n".join(_text(block.get("text")) for block in _dicts(get("prompt")))
        )
        own = speech.is_users(get("origin")) and not get("isMeta")
        return [_prompt(text, name, sent, typed_text if own else "")]
    if kind == "goal_status" and get("met") is True:
        return [Part(Kind.INJECTED, text, name, sent=sent, decision=Decision(goal=""))]
    if kind == "compact_file_reference":  # the file's name, without its text
        return [Part(Kind.INJECTED, text, name, sent=sent, listed=True)]
    return [_for_reading(Part(Kind.HOOK if hook else Kind.INJECTED, text, name, sent=sent))]


def standing(record: Record) -> list[Part]:
    """The system prompt and tool schemas in a request shape or a prompt snapshot."""
    value = typed(record.shape or record.attachment)
    if not isinstance(value, dict):
        return []
    found = []
    if system := value.get("system") or value.get("systemPrompt"):
        found.append(Part(Kind.SYSTEM_PROMPT, _text(system), "System prompt"))
    for tool in _dicts(value.get("tools")):
        name = _text(tool.get("name"))
        if name != "DeferredToolPlaceholder":
            schema = compact_json(tool.get("input_schema") or tool.get("schema"))
            found.append(_schema(name, f"{_text(tool.get('description'))}\n{schema}"))
    return found


def parts(record: Record, known_calls: Sequence[Call] | None = None) -> list[Part]:
    """What a conversation row adds to the context. `toolUseResult` and blobs add nothing."""
    if record.message:
        content = record.message.content
        if record.message.model == SYNTHETIC or not content:
            return []
        if isinstance(content, str):
            return [_said(record, content)]
        return list(_message(record, calls(record) if known_calls is None else known_calls))
    if record.attachment:
        return _attachment(record)
    if record.subtype == "local_command":
        text = _text(typed(record.content))
        # What was drawn for the terminal is followed by a plain copy for the model.
        part = Part(Kind.INJECTED, text, "command output", sent="\x1b" not in text)
        return [replace(part, readable=unwrapped(text), notice=True)]
    return []


def cleared_results(record: Record) -> list[str]:
    """The tool results that a micro-compaction, in clients 2.1.12 to 2.1.22, emptied."""
    value = typed(record.microcompact_metadata)
    return strings(value.get("compactedToolIds")) if isinstance(value, dict) else []


def nested(record: Record) -> tuple[str, Record] | None:
    """A subagent's id and row, where an old client wrote the row into the parent's file."""
    if record.data:
        row = record.data.message
        if isinstance(row, Record):
            return shown(record.data.agent_id or record.parent_tool_use_id) or "subagent", row
    elif record.is_sidechain:
        return shown(record.agent_id) or "sidechain", record
    return None
