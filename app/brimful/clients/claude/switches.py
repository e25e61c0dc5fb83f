"""Chooses the settings file for a change, and reads what the files say today."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from brimful.clients import json_text
from brimful.clients.claude.controls import settings_files
from brimful.clients.files import read_json
from brimful.clients.folders import project_folder
from brimful.model.levers import Scope
from brimful.model.saving import SettingEdit, Switch

NEW_SESSIONS = "It takes effect in new sessions. A running one keeps what it has."
_USER, _LOCAL, _MANAGED = "user settings", "local settings", "managed settings"


class Json:
    EMPTY = "{}\n"
    put, remove = staticmethod(json_text.put), staticmethod(json_text.remove)

    def parse(self, text: str) -> dict[str, Any]:
        return msgspec.json.decode(text, type=dict[str, Any])


class Found(NamedTuple):
    value: Any
    layer: str  # such as "user settings"
    path: Path


class Files:
    """The settings files, each read once."""

    def __init__(self) -> None:
        self._layers: dict[tuple[Path, str | None], list[tuple[str, Path]]] = {}
        self._read = cache(lambda path: read_json(path, dict[str, Any]))
        self._contents: dict[tuple[Path, str | None], list[Found]] = {}

    def layers(self, root: Path, folder: str | None) -> list[tuple[str, Path]]:
        if (root, folder) not in self._layers:
            self._layers[root, folder] = settings_files(root, folder)
        return self._layers[root, folder]

    def every(self, root: Path, folder: str | None, *keys: str) -> list[Found]:
        """What each file has under the keys, strongest first."""
        if (contents := self._contents.get((root, folder))) is None:
            contents = self._contents[root, folder] = [
                Found(content, layer, path)
                for layer, path in self.layers(root, folder)
                if (content := self._read(path))
            ]
        found = []
        for value, layer, path in contents:
            for key in keys:
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                found.append(Found(value, layer, path))
        return found

    def strongest(self, root: Path, folder: str | None, *keys: str) -> Found | None:
        return next(iter(self.every(root, folder, *keys)), None)

    def entries(self, root: Path, folder: str | None, *keys: str) -> list[Any]:
        """A list's entries from all the files, which the client joins."""
        lists = (found.value for found in self.every(root, folder, *keys))
        return [entry for each in lists if isinstance(each, list) for entry in each]

    def target(self, scope: Scope, folder: str, layer: str | None, local: bool) -> Path | None:
        """The file that overrides what `layer` says. A project's shared file is never chosen.

        None where no file of the user's can, or the project is not on this disk.
        """
        if layer == _MANAGED:
            return None
        if layer in (None, _USER) and not (local or scope.one_project):
            return self.layers(scope.root, folder)[-1][1]  # the weakest is the user's own
        if not ((place := project_folder(folder)) and place.is_dir()):
            return None
        return next(path for name, path in self.layers(scope.root, folder) if name == _LOCAL)

    def edits(
        self,
        scope: Scope,
        folders: Iterable[str],
        keys: tuple[str, ...],
        value: Any,
        *,
        adds: bool = False,
        local: bool = False,
    ) -> list[SettingEdit]:
        """Edits that give the keys a value in each of the folders. `local` keeps it to those."""
        found = []
        for folder in sorted(folders):
            now = None if adds else self.strongest(scope.root, folder, *keys)
            if path := self.target(scope, folder, now.layer if now else None, local):
                found.append(str(path))
        return [SettingEdit(path, keys, value, adds) for path in dict.fromkeys(found)]


def switch(
    edits: Sequence[SettingEdit], how: str, by_hand: str, when: str = NEW_SESSIONS
) -> Switch:
    return Switch(how, tuple(edits), when) if edits else Switch(by_hand)
