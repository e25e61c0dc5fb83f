"""A transcript file, and how far it has been read."""

from msgspec import Struct

COMPACTION_CALLS = "model-calls"


class Source(Struct, frozen=True, gc=False):
    """One transcript file."""

    path: str
    session_id: str  # empty for the subagent files of 2.0, which name it only inside
    agent: str  # empty for the main thread
    stamp: str
    size: int
    modified: float
    client: str = "claude"  # a name in the table of clients


class AgentMeta(Struct, rename="camel"):
    agent_type: str | None = None
    description: str | None = None
    tool_use_id: str | None = None
    parent_agent_id: str | None = None
    finished: bool | None = None


class Cursor(Struct, array_like=True):
    """How far a file has been read, and how to tell that it is still that file."""

    offset: int = 0
    seal: int = 0
    inode: int = 0
    stamp: str = ""  # empty until the end of the file is reached
    skipped: int = 0
