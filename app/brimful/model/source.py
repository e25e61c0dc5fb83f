"""A transcript file, and how far it has been read."""

from msgspec import Struct

COMPACTION_CALLS = "model-calls"
# Starts the `agent` of a sync tool's conflict copy. Like a subagent's file, such a copy adds the
# requests that only it holds to its session, and nothing to the context.
SYNC_COPY = "sync-copy:"


def is_thread(agent: str) -> bool:
    """False for the files that only add to a session's cost."""
    return agent != COMPACTION_CALLS and not agent.startswith(SYNC_COPY)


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
    skipped: int = 0  # damaged lines
    seen: str = ""  # the file's stamp at the last read, wherever that ended


class Replaced(Exception):
    """The file is no longer the one that a cursor was reading."""
