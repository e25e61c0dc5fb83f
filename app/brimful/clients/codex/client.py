"""Codex's entry in the table of clients."""

from typing import TYPE_CHECKING

from brimful import deferred
from brimful.clients.codex import homes, limit, reader, roots
from brimful.model.client import Client
from brimful.model.wiring import Installer
from brimful.model.words import Words

if TYPE_CHECKING:
    from brimful.clients.codex import extensions, locks, overrides, resuming
    from brimful.model.levers import Levers
else:
    extensions, locks, overrides, resuming = deferred.modules(
        __package__, "extensions", "locks", "overrides", "resuming"
    )


def _installer() -> Installer:
    from brimful.clients.codex import wiring

    return wiring


def _levers() -> "Levers":
    from brimful.clients.codex.levers import CodexLevers

    return CodexLevers()


CLIENT = Client(
    name=roots.NAME,
    words=Words(
        product="Codex",
        assistant="Codex",
        root_variable="CODEX_HOME",
        compact="/compact",
        compact_takes_text=False,
        context="/status",
        memory="AGENTS.md",
        plugins="/skills",
        servers="/mcp",
        less_effort="/model",
        resume="codex resume",
        without_tools="",
        compact_window=f"{limit.LIMIT_KEY} in config.toml",
    ),
    homes=homes,
    files=roots,
    transcripts=reader,
    extensions=extensions,
    processes=locks,
    limits=limit,
    resuming=resuming,
    installer=_installer,
    levers=_levers,
    overrides=lambda root, folder: overrides.in_folder(root, folder),
)
