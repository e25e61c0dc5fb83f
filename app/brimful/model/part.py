"""One piece of what the model is sent, such as a prompt, a tool call or an image."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from msgspec import Struct

from brimful.model.attention import Wait


class Kind(StrEnum):
    SYSTEM_PROMPT = "system_prompt"
    TOOL_SCHEMA = "tool_schema"
    MEMORY = "memory"
    SKILL = "skill"
    AGENT = "agent"
    MCP_INSTRUCTIONS = "mcp_instructions"
    PROMPT = "prompt"
    REPLY = "reply"
    THINKING = "thinking"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"
    IMAGE = "image"
    HOOK = "hook"
    INJECTED = "injected"
    SUMMARY = "summary"


class Action(StrEnum):
    """What a tool does, whatever its client calls it."""

    READ = "read"
    SEARCH = "search"
    EDIT = "edit"
    WRITE = "write"  # a whole file
    SHELL = "shell"
    DELEGATE = "delegate"  # to a subagent
    SKILL = "skill"
    LOAD = "load"  # other tools' schemas
    TASK = "task"  # keeps the task list
    OTHER = "other"


CHANGES = (Action.EDIT, Action.WRITE)


class Task(Struct, frozen=True):
    """An entry of the model's task list. In an update, None leaves a field as it was."""

    id: str
    text: str | None
    status: str | None  # "pending", "in_progress", or anything else once it is over

    @property
    def is_over(self) -> bool:
        return self.status not in (None, "pending", "in_progress")


class Edit(Struct, frozen=True, gc=False):
    """A change to a file: the text before and after, or else a diff that the client made."""

    file: str
    old: str = ""
    new: str = ""
    diff: str = ""  # lines that start with "+", "-", " " or "@@"


class Call(Struct, gc=False):
    """A tool call."""

    id: str | None = None
    tool: str = ""
    action: Action = Action.OTHER
    arguments: dict[str, Any] = {}  # in the client's own terms: count or show them, nothing more
    subject: str = ""  # its file, command, pattern or address
    file: str = ""
    ranged: bool = False  # it asks for only part of that file
    spill: str | None = None  # names that file, if it is one to which the client sent a long output
    server: str | None = None  # of an MCP tool
    starts: str = ""  # the skill or the type of subagent
    reads: Sequence[str] = ()  # the words that a shell command gives to programs that read files
    only_looks: bool = False  # it ends in a search, which fails merely by finding nothing
    tasks: Sequence[Task] = ()
    replaces_tasks: bool = False  # `tasks` is the whole list
    edits: Sequence[Edit] = ()
    asks: Wait | None = None  # the call itself puts a question or a plan to the user
    questions: Sequence[str] = ()  # that it puts to the user
    plan: str | None = None  # that it asks the user to approve. Empty if only the result has it.


class Decision(Struct, frozen=True, gc=False):
    """What the user decided, where a result or a prompt has it in the client's wording."""

    answers: Sequence[tuple[str, str]] = ()  # in the call's order, each after its question if known
    refusal: str = ""  # the reason that they gave for refusing the call
    plan: str | None = None  # that they approved. Empty if only the call has it.
    goal: str | None = None  # that they set with a command. Empty once it is over.


class Outcome(Struct, gc=False):
    """How a tool call ended."""

    call_id: str | None
    error: bool
    created: bool  # it wrote a file that did not exist
    decided: bool = False  # its row may have a `decision`, or a prompt's words


class Part(Struct, gc=False):
    kind: Kind
    text: str = ""
    name: str = ""  # of a tool, file, skill, agent or attachment
    tool_use_id: str | None = None
    call: Call | None = None
    image: str | None = None  # base64; a PDF too
    error: bool = False
    refused: bool = False  # the error is the user's or the client's refusal to run the tool
    sent: bool = True
    hidden_tokens: int | None = None  # the size of encrypted content, which has no `text`
    listed: bool = False  # a name or a line in a listing, not the thing itself
    removed: bool = False  # taken off a listing
    loads: bool = False  # stands for a tool schema that is not in the transcript
    action: Action | None = None  # of a tool schema
    server: str | None = None  # of an MCP tool's schema, or of a server's instructions
    words: str = ""  # a prompt as the user typed it, without the client's wrapping
    decision: Decision | None = None
    command: str | None = None  # the command or skill that a prompt runs
    deferred: dict[str, str | None] | None = None  # tools offered by name alone, and their servers
    spill: str | None = None  # names the file that has the rest of a result
    task_id: str | None = None  # of the task that a result says was created
    finished: str | None = None  # the id of the background task whose end it announces
    readable: str | None = None  # the text without the client's tags, where it has any
    notice: bool = False  # injected text that the user saw too, such as a command's output
