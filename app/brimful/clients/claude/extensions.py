"""The skills, agents, plugins and MCP servers that are configured on disk. Only names are kept."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Raw, Struct

from brimful.clients.claude.controls import settings_files, state_file
from brimful.clients.claude.tools import server_name
from brimful.clients.files import open_shared, read_json
from brimful.clients.folders import project_folder
from brimful.model.extension import Configured

_INSTALLED = "plugins/installed_plugins.json"
_SILENT_KEYS = {"hooks", "lspServers", "outputStyles", "monitors"}
_SILENT_FILES = ("hooks/hooks.json", ".lsp.json", "output-styles", "monitors", "bin")


class _Servers(Struct, rename="camel"):
    mcp_servers: dict[str, Raw] = {}


class _Project(_Servers, rename="camel"):
    disabled_mcp_servers: list[str] = []


class _State(_Servers, rename="camel"):
    projects: dict[str, _Project] = {}


class _Settings(Struct, rename="camel"):
    enabled_plugins: dict[str, object] = {}


class _Install(Struct, rename="camel"):
    install_path: str = ""


class _Installed(Struct):
    plugins: dict[str, list[_Install] | _Install] = {}


def _front_matter(path: Path) -> dict[str, str]:
    with suppress(OSError), open_shared(path) as stream:
        head = stream.read(8192).decode("utf-8-sig", "replace").partition("\n---")[0]
        return {k: v.strip("\"' \r") for k, v in re.findall(r"(?m)^([\w-]+):(.*)", head)}
    return {}


def _in_folder(folder: Path, prefix: str = "") -> Iterator[Configured]:
    with suppress(OSError, ValueError):
        for path in sorted(folder.glob("skills/*/SKILL.md")):
            matter = _front_matter(path)
            manual = matter.get("disable-model-invocation") == "true"
            alias = prefix + matter.get("name", "")
            yield Configured("skill", prefix + path.parent.name, str(path), alias, manual)
        for path in sorted(folder.glob("agents/*.md")):
            yield Configured(
                "agent", prefix + _front_matter(path).get("name", path.stem), str(path)
            )


def _servers(servers: _Servers | None, path: Path, prefix: str = "") -> Iterator[Configured]:
    for name in servers.mcp_servers if servers else ():
        yield Configured("mcp_server", server_name(prefix + name), str(path), prefix + name)


def _plugin_folders(root: Path) -> dict[str, Path]:
    """By each plugin's full name, which ends in its marketplace's."""
    installed = read_json(root / _INSTALLED, _Installed) or _Installed()
    return {
        key: folder
        for key, installs in installed.plugins.items()
        for install in (installs[-1:] if isinstance(installs, list) else [installs])
        if (folder := project_folder(install.install_path))
    }


def works_unasked(root: Path, plugin: str) -> bool:
    """Whether a plugin has parts, such as hooks, whose use no tool call shows."""
    for key, folder in _plugin_folders(root).items():
        if key.partition("@")[0] == plugin:
            manifest = read_json(folder / ".claude-plugin/plugin.json", dict[str, Raw]) or {}
            if manifest.keys() & _SILENT_KEYS or any((folder / f).exists() for f in _SILENT_FILES):
                return True
    return False


def disabled_servers(root: Path) -> dict[str, list[str]]:
    """Those that the user has turned off with /mcp, by folder."""
    state = read_json(state_file(root), _State) or _State()
    return {folder: project.disabled_mcp_servers for folder, project in state.projects.items()}


def places(root: Path, cwd: str | None) -> list[Path]:
    """What changes when an extension is added or removed, apart from the settings files."""
    found = [root / "skills", root / "agents", root / _INSTALLED, state_file(root)]
    if folder := project_folder(cwd):
        found += [folder / ".claude/skills", folder / ".claude/agents", folder / ".mcp.json"]
    return found


def _plugins(root: Path, cwd: str | None) -> Iterator[Configured]:
    enabled: dict[str, tuple[object, Path]] = {}
    for _, path in reversed(settings_files(root, cwd)):
        if settings := read_json(path, _Settings):
            enabled |= {name: (on, path) for name, on in settings.enabled_plugins.items()}
    folders = _plugin_folders(root)
    for key, (on, path) in enabled.items():
        if on:
            name = key.partition("@")[0]
            yield Configured("plugin", name, str(path))
            if folder := folders.get(key):
                yield from _in_folder(folder, f"{name}:")
                file = folder / ".mcp.json"
                yield from _servers(read_json(file, _Servers), file, f"plugin:{name}:")


def configured(root: Path | None, cwd: str | None) -> list[Configured]:
    found: list[Configured] = []
    if folder := project_folder(cwd):
        found += _in_folder(folder / ".claude")
        found += _servers(read_json(folder / ".mcp.json", _Servers), folder / ".mcp.json")
    if root:
        found += [*_in_folder(root), *_plugins(root, cwd)]
        if state := read_json(path := state_file(root), _State):
            found += [*_servers(state, path), *_servers(state.projects.get(cwd or ""), path)]
    return found


def plugin_of(name: str, plugins: Collection[str]) -> str | None:
    """The plugin that a skill, agent or server comes from. A server's must be among `plugins`."""
    if ":" in name:
        return name.partition(":")[0]
    if not name.startswith("plugin_"):
        return None
    fitting = (each for each in plugins if name.startswith(f"plugin_{each}_"))
    return max(fitting, key=len, default=None)
