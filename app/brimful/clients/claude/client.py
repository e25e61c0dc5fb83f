"""Claude Code's entry in the table of clients."""

from typing import TYPE_CHECKING

from brimful import deferred
from brimful.clients.claude import homes, reader, roots
from brimful.model.client import Client
from brimful.model.hook import Hooks
from brimful.model.wiring import Installer
from brimful.model.words import Words

if TYPE_CHECKING:
    from brimful.clients.claude import extensions, limit, overrides, registry, resuming
    from brimful.model.levers import Levers
else:
    extensions, limit, overrides, registry, resuming = deferred.modules(
        __package__, "extensions", "limit", "overrides", "registry", "resuming"
    )


def _installer() -> Installer:
    from brimful.clients.claude import wiring

    return wiring


def _levers() -> "Levers":
    from brimful.clients.claude.levers import ClaudeLevers

    return ClaudeLevers()


CLIENT = Client(
    name="claude",
    words=Words(
        product="Claude Code",
        assistant="Claude",
        root_variable="CLAUDE_CONFIG_DIR",
        compact="/compact",
        longest_command=800,
        context="/context",
        memory="/memory",
        plugins="/plugin",
        servers="/mcp",
        less_effort="/effort medium",
        resume="claude --resume",
        without_tools="claude --disallowedTools",
        compact_window="/autocompact",
        hour_cache='"promptCacheTtl": "1h"',
        without_agent='"Agent(NAME)" under permissions.deny',
    ),
    homes=homes,
    files=roots,
    transcripts=reader,
    extensions=extensions,
    processes=registry,
    limits=limit,
    resuming=resuming,
    installer=_installer,
    overrides=lambda root, folder: overrides.in_folder(root, folder),
    hooks=Hooks(steers_summary=True, project_variable="CLAUDE_PROJECT_DIR"),
    levers=_levers,
)
