"""The parts of each item that the model is sent."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from brimful.clients.codex import tools
from brimful.clients.codex.records import Payload
from brimful.clients.decoding import typed
from brimful.model.part import Action, Decision, Kind, Part

CALLS = frozenset(
    "function_call custom_tool_call local_shell_call web_search_call tool_search_call".split()
)
RESULTS = frozenset({"function_call_output", "custom_tool_call_output", "tool_search_output"})
_SUMMARIES = ("compaction", "compaction_summary", "context_compaction")
SYSTEM_PROMPT = "System prompt"
ENCRYPTED_SUMMARY = "Codex's summary is encrypted, so what it holds cannot be known."
MEMORY_START = "# AGENTS.md instructions"
# The client sends these as messages of the user's.
_INJECTED_TAGS = """environment_context user_instructions turn_aborted subagent_notification skill
    user_shell_command user_action hook_prompt recommended_plugins goal_context
    codex_internal_context""".split()
INJECTED_STARTS = (MEMORY_START, *(f"<{tag}{end}" for tag in _INJECTED_TAGS for end in "> "))
_SEEN_BY_USER = ("turn_aborted", "user_shell_command")
_REQUEST_HEADING = "## My request for Codex:"  # follows what an editor adds to a prompt
_FAILURE = (
    r"""(?m)^(?:Process exited with code|Exit code:) -?[1-9]|\AScript failed|\Acollab \w+ failed"""
    r"""|\Aapply_patch verification failed|\A(?:exec_command|write_stdin) failed"""
)
_REFUSAL = r"\A(?:exec command |patch )?(?:rejected|aborted) by user"
_HEAD = 2000  # characters of a result in which the client says how the call ended


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    image_url: str | None = None


class _Labels(Struct, gc=False):
    content_item_kinds: list[str] = []


class _Search(Struct, gc=False):
    type: str = ""


class _Answer(Struct):
    answers: list[str] = []


class _Answers(Struct):
    answers: dict[str, _Answer] = {}  # by the id of each question


def blocks(raw: Raw) -> list[Block]:
    found: str | list[Block] | None = typed(raw, str | list[Block])
    return [Block(text=found)] if isinstance(found, str) else found or []


def _labels(item: Payload) -> list[str]:
    """What each block of a message is. Only current clients say."""
    labels = typed(item.internal_chat_message_metadata_passthrough, _Labels)
    return labels.content_item_kinds if labels else []


def is_standing(item: Payload) -> bool:
    """Whether an item is the base instructions or the tools, which every request holds."""
    if item.role != "developer":
        return False
    return item.type == "additional_tools" or _labels(item) == ["model.base_instructions"]


def is_typed(item: Payload) -> bool:
    """Whether a message in the user's name is the user's own."""
    if (labels := _labels(item)) and not any(label.startswith("user.") for label in labels):
        return False
    return not any(block.text.startswith(INJECTED_STARTS) for block in blocks(item.content)[:1])


def is_search(item: Payload) -> bool:
    """Whether a web call is a search, which is billed. Opening a page is not."""
    action = typed(item.action, _Search)
    return bool(action and action.type == "search")


def encrypted_tokens(item: Payload) -> int:
    """The client's estimate of an encrypted item. 0 where the text was removed."""
    return max(0, (len(item.encrypted_content) - 2) * 3 // 4 - 650) // 4


def _image(block: Block, call_id: str | None = None) -> Part:
    data = (block.image_url or "").partition("base64,")[2]
    return Part(Kind.IMAGE, tool_use_id=call_id, image=data)


def typed_text(item: Payload) -> str:
    texts = (block.text for block in blocks(item.content))
    return "\n".join(text for text in texts if text and not text.startswith(("<image", "</image")))


def words(text: str) -> str:
    return text.rpartition(_REQUEST_HEADING)[2].strip()


def _prompt(item: Payload) -> list[Part]:
    text = typed_text(item)
    own = words(text)
    skill = re.match(r"\$([a-z][\w:-]*)", own)
    prompt = Part(Kind.PROMPT, text, words=own, command=skill[1] if skill else None)
    return [prompt, *(_image(block) for block in blocks(item.content) if block.image_url)]


def _skill_listing(text: str) -> list[Part]:
    guide, heading, rest = text.partition("### Available skills\n")
    listing, mark, more = rest.partition("\n###")
    entries = re.finditer(r"(?m)^- ([\w.:-]+): .*", listing)
    skills = [Part(Kind.SKILL, entry[0], entry[1], listed=True) for entry in entries]
    return [Part(Kind.INJECTED, guide + heading + mark + more, "how to use skills"), *skills]


def _inner(text: str, pattern: str) -> str:
    found = re.search(pattern, text[:_HEAD])
    return found[1] if found else ""


def _injected(text: str, label: str) -> list[Part]:
    tag = _inner(text, r"\A<([a-z_ -]{1,40})[ >]")
    if text.startswith(MEMORY_START) or tag == "user_instructions":
        folder = _inner(text, rf"\A{MEMORY_START} for (.+)").strip()
        separator = "\\" if "\\" in folder else "/"
        return [Part(Kind.MEMORY, text, f"{folder}{separator}AGENTS.md" if folder else "AGENTS.md")]
    if tag == "skills_instructions":
        return _skill_listing(text)
    if tag == "skill":
        return [Part(Kind.SKILL, text, _inner(text, "<name>(.*?)</name>"))]
    if tag == "subagent_notification":
        agent = _inner(text, r'"agent_(?:path|id)": ?"(.*?)"')
        return [Part(Kind.INJECTED, text, "subagent's message", finished=agent or None)]
    if tag == "hook_prompt" or label.startswith("hook"):
        return [Part(Kind.HOOK, text, "hook")]
    part = Part(Kind.INJECTED, text, (tag or label.partition(".")[0]).replace("_", " "))
    if tag in _SEEN_BY_USER:
        part.notice, part.readable = True, re.sub(r"(?m)^</?\w+>\n?", "", text).strip()
    return [part]


def _message(item: Payload) -> list[Part]:
    if item.role == "assistant":
        return [Part(Kind.REPLY, block.text) for block in blocks(item.content)]
    if item.role == "user" and is_typed(item):
        return _prompt(item)
    labels, parts = iter(_labels(item)), []
    for block in blocks(item.content):
        label = next(labels, "")
        parts += [_image(block)] if block.image_url else _injected(block.text, label)
    return parts


def calls(item: Payload) -> list[tools.Called]:
    raw = item.arguments or item.input or item.action
    text = typed(raw, str) or bytes(raw).decode(errors="replace")
    tool = item.name or (item.type or "").removesuffix("_call")
    return tools.read_calls(item.call_id, tools.full_name(item.namespace, tool), text)


def _has_failed(text: str) -> bool:
    if text.startswith('{"output":'):  # the result of a patch, or of an old client's command
        return bool(re.search(r'"exit_code": ?-?[1-9]', text[-200:]))
    return bool(re.search(_FAILURE, text[:_HEAD].partition("\nOutput:")[0]))


def _answers(text: str) -> Decision | None:
    """What the user answered to `request_user_input`."""
    found = typed(text.encode(), _Answers) if text.startswith('{"answers":') else None
    answers = [("", "; ".join(each.answers)) for each in found.answers.values()] if found else []
    return Decision(answers=answers) if answers else None


def _cut(text: str, most: int | None) -> str:
    """The rollout can hold more of a result than was sent. The client cuts out the middle."""
    if not most or len(text) <= most:
        return text
    return f"{text[: most // 2]}\n…\n{text[len(text) - most // 2 :]}"


def result(item: Payload, most: int | None, failed: bool = False) -> list[Part]:
    """`most` is how many bytes of it the client sends."""
    if item.tools:
        return schemas(item)
    found = blocks(item.output)
    text = _cut("".join(block.text for block in found), most)
    refused = bool(re.match(_REFUSAL, text))
    error = failed or refused or _has_failed(text)
    part = Part(Kind.TOOL_RESULT, text, tool_use_id=item.call_id, error=error, refused=refused)
    part.decision = _answers(text)
    return [part, *(_image(block, item.call_id) for block in found if block.image_url)]


def _schemas(listed: Any, namespace: str | None) -> Iterator[Part]:
    for tool in listed if isinstance(listed, list) else ():
        if not isinstance(tool, dict):
            continue
        name = str(tool.get("name") or tool.get("type"))
        if tool.get("type") == "namespace" and not namespace:
            yield from _schemas(tool.get("tools"), name)
            continue
        name, text = tools.full_name(namespace, name), msgspec.json.encode(tool).decode()
        # Every other tool is called through `exec`, so it is never unused.
        action = Action.SHELL if name == "exec" else tools.ACTIONS.get(name, Action.OTHER)
        yield Part(Kind.TOOL_SCHEMA, text, name, action=action, server=tools.mcp_server(name))


def schemas(item: Payload) -> list[Part]:
    return list(_schemas(typed(item.tools), None))


def standing(item: Payload) -> list[Part]:
    if item.tools:
        return schemas(item)
    return [Part(Kind.SYSTEM_PROMPT, typed_text(item), SYSTEM_PROMPT)]


def parts(item: Payload) -> list[Part]:
    """Of any item but a result or a standing one."""
    if item.type == "message":
        return _message(item)
    if item.type in CALLS:
        return [Part(Kind.TOOL_CALL, text, call.tool, call.id, call) for call, text in calls(item)]
    if item.type == "reasoning":
        return [Part(Kind.THINKING, "\n\n".join(block.text for block in blocks(item.summary)))]
    if item.type == "agent_message":
        return [Part(Kind.INJECTED, typed_text(item), "another agent's message")]
    return []


def replacement(compacted: Payload) -> list[Payload]:
    """The items that a compaction puts in place of the conversation."""
    items = (typed(raw, Payload) for raw in typed(compacted.replacement_history, list[Raw]) or ())
    return list(filter(None, items))


def after_compaction(compacted: Payload) -> list[Part]:
    """Codex keeps the user's messages word for word, and adds a summary of the rest."""
    summary, found = typed(compacted.message, str), []
    for item in replacement(compacted):
        if item.type in _SUMMARIES:
            hidden = Part(Kind.SUMMARY, name="(encrypted)", readable=ENCRYPTED_SUMMARY)
            hidden.hidden_tokens = encrypted_tokens(item)
            found.append(hidden)
        elif not is_standing(item):
            for part in parts(item):
                if part.kind is Kind.PROMPT and part.text == summary:
                    part = Part(Kind.SUMMARY, part.text)
                elif part.kind is Kind.PROMPT:
                    part = Part(Kind.INJECTED, part.text, "your message, kept whole")
                found.append(part)
    return found or [Part(Kind.SUMMARY, summary or "")]
