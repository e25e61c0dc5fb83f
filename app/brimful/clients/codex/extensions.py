"""The skills, plugins and MCP servers that are configured for Codex. Only names are kept."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from brimful import paths
from brimful.clients.codex import config
from brimful.model.extension import Configured


def _enabled(layers: list[config.Layer], table: str) -> Iterator[tuple[str, str]]:
    """The name and the place of each entry of a table that is not turned off."""
    found: dict[str, tuple[object, str]] = {}
    for layer in reversed(layers):
        if isinstance(entries := layer.values.get(table), dict):
            found |= {name: (entry, layer.place) for name, entry in entries.items()}
    for name, (entry, place) in found.items():
        if isinstance(entry, dict) and entry.get("enabled", True):
            yield name, place


def _skills(folder: Path) -> Iterator[Configured]:
    with suppress(OSError, ValueError):
        for path in sorted(folder.glob("skills/*/SKILL.md")):
            yield Configured("skill", path.parent.name, str(path))


def configured(root: Path | None, cwd: str | None) -> list[Configured]:
    layers = config.layers(root, cwd)
    folders = [
        each / name for each in config.project_folders(cwd) for name in (".agents", ".codex")
    ]
    folders += [root, paths.expand("~/.agents")] if root else []
    found = [skill for folder in dict.fromkeys(folders) for skill in _skills(folder)]
    for name, place in _enabled(layers, "mcp_servers"):
        found.append(Configured("mcp_server", re.sub(r"\W", "_", name), place, alias=name))
    for name, place in _enabled(layers, "plugins"):
        found.append(Configured("plugin", name.partition("@")[0], place))
    return found


def plugin_of(name: str, plugins: Collection[str]) -> str | None:
    return name.partition(":")[0] if ":" in name else None
