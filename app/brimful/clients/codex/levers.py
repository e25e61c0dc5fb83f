"""Codex's one lever: the limit at which it compacts."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit

from brimful import formats
from brimful.clients.codex import config, limit
from brimful.model.levers import Levers, Scope
from brimful.model.limit import LimitFacts
from brimful.model.saving import SettingEdit, Switch

_LIMITS = (100_000, 125_000, 150_000, 175_000, 200_000, 300_000, 400_000, 600_000)


class Toml:
    """For keys at the top of the file, outside any table."""

    EMPTY = ""

    def parse(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text)

    def put(self, text: str, keys: Sequence[str | int], value: Any) -> str:
        (key,), document = map(str, keys), tomlkit.parse(text)
        if key not in document:
            line = tomlkit.dumps({key: value})
            return (line.replace("\n", "\r\n") if "\r\n" in text else line) + text
        document[key] = value
        return tomlkit.dumps(document)

    def remove(self, text: str, keys: Sequence[str | int]) -> str:
        (key,), document = map(str, keys), tomlkit.parse(text)
        del document[key]
        return tomlkit.dumps(document)


class CodexLevers(Levers):
    def __init__(self) -> None:
        self.syntax = Toml()

    def files(self, root: Path, folder: str | None) -> list[Path]:
        own = [each / ".codex/config.toml" for each in config.project_folders(folder)]
        return [root / "config.toml", root / "models_cache.json", *own]

    def windows(
        self, root: Path, folder: str | None, facts: LimitFacts, hidden: bool
    ) -> dict[int, int]:
        if hidden:  # it may be the model's own window, which no setting can raise
            return {}
        setup = limit.setup(root)
        setup.read(folder)
        default = setup.beliefs(facts).default
        most = (default and default.figure.tokens) or 0
        return {tokens: tokens for tokens in (*_LIMITS, most) if 0 < tokens <= most}

    def set_window(self, scope: Scope, model: str, value: int, hidden: bool) -> Switch:
        """A project's own file is shared with others, so only the user's is ever written."""
        file = scope.root / "config.toml"
        layers = (config.layers(scope.root, folder) for folder in scope.folders)
        setters = {
            layer.place for own in layers if (layer := config.setting(own, limit.LIMIT_KEY)[1])
        }
        if (others := setters - {str(file)}) or scope.one_project:
            where = min(others, default="the project's .codex/config.toml")
            return Switch(f"Set {limit.LIMIT_KEY} to {value} in {where}.")
        return Switch(
            f"Codex compacts at {formats.tokens(value)}, with every model.",
            (SettingEdit(str(file), (limit.LIMIT_KEY,), value),),
            "It takes effect in new sessions.",
        )
