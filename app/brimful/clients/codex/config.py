"""Codex's configuration, layer by layer, and its catalog of models."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec import Struct

from brimful.clients.files import open_shared, read_json
from brimful.clients.folders import project_folder
from brimful.model.limit import Origin

_SYSTEM = Path("/etc/codex")
_LARGEST = 10_000_000  # bytes


class Layer(Struct, frozen=True):
    """The values of one file or flag."""

    values: dict[str, Any]
    place: str
    origin: Origin = Origin.SETTINGS
    changed: float = 0
    broken: bool = False


class CatalogModel(Struct, frozen=True):
    slug: str = ""
    context_window: int | None = None
    max_context_window: int | None = None
    auto_compact_token_limit: int | None = None
    effective_context_window_percent: int | None = None


class _Catalog(Struct):
    models: list[CatalogModel] = []


def _parse(text: str) -> dict[str, Any] | None:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return None


def _file(path: Path) -> Iterator[Layer]:
    with suppress(OSError, ValueError), open_shared(path) as stream:
        values = _parse(stream.read(_LARGEST).decode("utf-8-sig", "replace"))
        changed = os.fstat(stream.fileno()).st_mtime
        yield Layer(values or {}, str(path), changed=changed, broken=values is None)


def _option(arguments: Sequence[str], short: str, long: str) -> list[str]:
    """The values of a command-line option, the last first."""
    found = []
    for word, following in pairwise([*arguments, ""]):
        if word in (short, long):
            found.append(following)
        elif word.startswith((f"{long}=", short)):
            found.append(word.removeprefix(long).removeprefix(short).removeprefix("="))
    return found[::-1]


def _flags(arguments: Sequence[str]) -> Iterator[Layer]:
    for setting in _option(arguments, "-c", "--config"):
        key, _, value = setting.partition("=")
        yield Layer(_parse(setting) or {key.strip(): value.strip()}, "the -c flag", Origin.FLAG)


def project_folders(cwd: str | None, running: bool = False) -> list[Path]:
    """From a session's folder up to the top of its repository."""
    if not (start := project_folder(cwd, running)):
        return []
    folders = [start, *start.parents]
    tops = (n for n, folder in enumerate(folders) if os.path.lexists(folder / ".git"))
    return folders[: next(tops, 0) + 1]


def _is_trusted(folders: list[Path], user: list[Layer]) -> bool:
    tables = (layer.values.get("projects") for layer in user)
    entries = (t.get(str(folder)) for t in tables if isinstance(t, dict) for folder in folders)
    levels = (entry.get("trust_level") for entry in entries if isinstance(entry, dict))
    return next(levels, None) == "trusted"


def layers(root: Path | None, cwd: str | None, arguments: Sequence[str] = ()) -> list[Layer]:
    """All that applies to a client with these command-line arguments, the strongest first."""
    if root is None:
        return []
    names = [f"{name}.config.toml" for name in _option(arguments, "-p", "--profile")[:1]]
    user = [layer for name in (*names, "config.toml") for layer in _file(root / name)]
    folders = project_folders(cwd, running=bool(arguments))
    trusted = folders if _is_trusted(folders, user) else []
    project = [layer for folder in trusted for layer in _file(folder / ".codex/config.toml")]
    system = root if sys.platform == "win32" else _SYSTEM
    managed = _file(system / "managed_config.toml")
    return [*managed, *_flags(arguments), *project, *user, *_file(_SYSTEM / "config.toml")]


def setting(found: Sequence[Layer], key: str) -> tuple[Any, Layer | None]:
    return next(((each.values[key], each) for each in found if key in each.values), (None, None))


def catalog(root: Path | None, found: Sequence[Layer]) -> dict[str, CatalogModel]:
    """The user's own catalog, or else the server's. The one in the client cannot be read."""
    own, _ = setting(found, "model_catalog_json")
    name = own if isinstance(own, str) else "models_cache.json"
    listed = read_json(root / os.path.expanduser(name), _Catalog) if root else None  # noqa: PTH111
    return {model.slug: model for model in listed.models} if listed else {}
