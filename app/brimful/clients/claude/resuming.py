"""Where, and with which variables, Claude Code must be started to find a session again."""

from pathlib import Path

from brimful import paths
from brimful.clients.claude import tail
from brimful.model.source import Source


def folder(main: Source) -> str | None:
    return tail.launch_folder(main.path)


def variables(root: Path) -> dict[str, str]:
    # Brimful's own CLAUDE_CONFIG_DIR does not count: the user's next shell may not have it.
    return {} if paths.real(root) == paths.real("~/.claude") else {"CLAUDE_CONFIG_DIR": str(root)}
