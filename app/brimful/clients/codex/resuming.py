"""Where, and with which variables, Codex must be started to find a session again."""

from pathlib import Path

from brimful import paths
from brimful.clients.codex import homes, limit
from brimful.model.source import Source


def folder(main: Source) -> str | None:
    return limit.folder_of(main.path)


def variables(root: Path) -> dict[str, str]:
    # Brimful's own CODEX_HOME does not count: the user's next shell may not have it.
    return {} if paths.real(root) == paths.real(f"~/{homes.USUAL}") else {"CODEX_HOME": str(root)}
