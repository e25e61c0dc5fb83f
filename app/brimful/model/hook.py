"""What a client tells a status line or a hook that it starts."""

from enum import Enum, auto

from msgspec import Struct


class Caller(Struct, frozen=True, kw_only=True):
    """The session that started this process."""

    session_id: str | None
    transcript_path: str | None
    cwd: str | None


class Moment(Enum):
    """When a hook is called."""

    START = auto()
    RESUME = auto()  # a session starts with a transcript: it was resumed or forked
    PROMPT = auto()
    ASKING = auto()  # for permission to make a call
    AFTER_CALL = auto()
    TURN_END = auto()
    BEFORE_COMPACTION = auto()
    AFTER_COMPACTION = auto()
    BEFORE_CLEAR = auto()
    AFTER_CLEAR = auto()
    OTHER = auto()


class HookCall(Caller, frozen=True, kw_only=True):
    moment: Moment
    in_subagent: bool
    call: int | None  # a checksum that is the same at ASKING and at that call's AFTER_CALL


class Hooks(Struct, frozen=True, kw_only=True):
    """Where one client's hooks differ from another's."""

    steers_summary: bool = False  # what a hook prints before a compaction reaches the summarizer
    project_variable: str = ""  # holds the folder that the client was started in
