"""Traces unused items to their source, and picks the switch that really turns each one off."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from brimful import formats
from brimful.clients.claude import extensions
from brimful.clients.claude.switches import Files, switch
from brimful.clients.claude.tools import mcp_server, server_name
from brimful.clients.folders import project_folder
from brimful.model.extension import Configured
from brimful.model.levers import Removal, Scope, Uses
from brimful.model.loadout import Key
from brimful.model.saving import SettingEdit

# Denying any other built-in tool saves only its name, stops the client working, or backfires.
_OPTIONAL_TOOLS = ("Workflow", "ScheduleWakeup", "ReportFindings", "ListAgents")
_BUILT_IN_AGENTS = (
    "general-purpose", "Explore", "Plan", "claude", "statusline-setup", "claude-code-guide", "Bash",
)  # fmt: skip
_BACKFIRES = ("workflow-authoring",)  # its whole text would move into a tool's description
_PLAIN_NAME = r"[\w:.@-]+(?: [\w:.@-]+)*"  # any other could make a rule that voids its file
_DENY = ("permissions", "deny")
_BUNDLED = "Claude Code itself, or a file that is not on this disk"


class Tracer:
    def __init__(self, files: Files, scope: Scope, usage: Uses) -> None:
        self._files, self._scope, self._root, self._usage = files, scope, scope.root, usage
        self._loaded, self._used = usage.loaded, set(usage.used)
        # A server's prompts are typed as commands.
        self._used |= {("mcp_server", mcp_server(n) or "") for _, n in usage.used if "__" in n}
        names = (name for _, name in (*usage.loaded, *usage.used))
        self._plugins = {name.partition(":")[0] for name in names if ":" in name}
        self._configured: dict[Key, dict[str, Configured]] = defaultdict(dict)  # by folder
        self._disabled = extensions.disabled_servers(self._root)

    def _look_in(self, folder: str) -> None:
        for each in extensions.configured(self._root, folder):
            for name in filter(None, (each.name, each.alias)):
                self._configured[each.kind, name].setdefault(folder, each)
            if each.kind == "plugin":
                self._plugins.add(each.name)
        for found in self._files.every(self._root, folder, "agent"):  # it runs the main thread
            self._used.add(("agent", str(found.value)))

    def _drop_gone(self) -> None:
        """What an older session loaded in a project that is here, and no file defines, has gone."""
        folders = self._scope.folders
        absent = {f for f in folders if not ((place := project_folder(f)) and place.is_dir())}
        still = {
            key: own if key in self._usage.newest or self._is_defined(key) else own & absent
            for key, own in self._loaded.items()
        }
        self._loaded = {key: own for key, own in still.items() if own}

    def _is_defined(self, key: Key) -> bool:
        server = ("mcp_server", mcp_server(key[1]) or "")
        owners = key, server, ("plugin", self._plugin_of(key) or "")
        return key[0] == "tool" or any(self._configured[owner] for owner in owners)

    def _is_used(self, key: Key) -> bool:
        kind, name = key
        if kind == "mcp_tool":
            return ("mcp_server", mcp_server(name) or "") in self._used
        # A plugin's skill can be typed without its prefix, and is loaded under its folder's name.
        names = {name, name.rpartition(":")[2]}
        names |= {n for each in self._configured[key].values() for n in (each.name, each.alias)}
        return any((kind, each) in self._used for each in names)

    def _plugin_of(self, key: Key) -> str | None:
        name = (mcp_server(key[1]) or "") if key[0] == "mcp_tool" else key[1]
        return None if key[0] in ("tool", "memory") else extensions.plugin_of(name, self._plugins)

    def _folders(self, keys: Iterable[Key]) -> set[str]:
        return {folder for key in keys for folder in self._loaded[key]}

    def _source(self, key: Key) -> Configured | None:
        return next(iter(self._configured[key].values()), None)

    def _is_projects(self, source: Configured | None) -> bool:
        return source is not None and not Path(source.place).is_relative_to(self._root)

    def _denials(self, key: Key, rule: str) -> list[SettingEdit] | None:
        """None where the rule is in force already."""
        files, root = self._files, self._root
        folders = [f for f in self._loaded[key] if rule not in files.entries(root, f, *_DENY)]
        if not (folders and re.fullmatch(_PLAIN_NAME, key[1])):
            return None
        local = self._is_projects(self._source(key)) and not self._plugin_of(key)
        return files.edits(self._scope, folders, _DENY, rule, adds=True, local=local)

    def removals(self) -> Iterator[Removal | None]:
        for folder in self._scope.folders:
            self._look_in(folder)
            yield None
        self._drop_gone()
        of_plugin: dict[str | None, list[Key]] = defaultdict(list)
        for key in sorted(self._loaded):
            of_plugin[self._plugin_of(key)].append(key)
        in_use = {self._plugin_of(key) for key in self._used}
        for plugin, keys in of_plugin.items():
            unused = [key for key in keys if not self._is_used(key)]
            if plugin and self._is_off(plugin, keys):
                continue
            whole = plugin and unused == keys and plugin not in in_use
            if plugin and whole and not extensions.works_unasked(self._root, plugin):
                yield self._plugin(plugin, keys)
                continue
            yield from self._servers(unused)
            agents = [key for key in unused if key[0] == "agent"]
            if plugin:  # one of a plugin's skills cannot be turned off alone
                yield from self._agents(agents, plugin)
            else:
                for key in agents:
                    yield from self._agents([] if key[1] in _BUILT_IN_AGENTS else [key], None)
                yield from self._skills([key for key in unused if key[0] == "skill"])
                yield from self._tools([key for key in unused if key[0] == "tool"])

    def _switches(self, plugin: str, folder: str) -> dict[str, object]:
        """Whether the plugin is on, under its full name in each marketplace that has it."""
        found: dict[str, object] = {}
        for each in reversed(self._files.every(self._root, folder, "enabledPlugins")):
            if isinstance(each.value, dict):
                found |= {k: on for k, on in each.value.items() if k.startswith(plugin + "@")}
        return found

    def _is_off(self, plugin: str, keys: list[Key]) -> bool:
        switches = [self._switches(plugin, folder) for folder in self._folders(keys)]
        return all(each and not any(each.values()) for each in switches)

    def _plugin(self, plugin: str, keys: list[Key]) -> Removal:
        edits = {
            (edit.path, edit.keys): edit
            for folder in sorted(self._folders(keys))
            for name, on in self._switches(plugin, folder).items()
            if on
            for edit in self._files.edits(self._scope, [folder], ("enabledPlugins", name), False)
        }
        kinds = {"skill": "skill", "agent": "agent", "mcp_server": "server"}
        counts = {noun: sum(key[0] == kind for key in keys) for kind, noun in kinds.items()}
        holds = ", ".join(formats.count(n, noun) for noun, n in counts.items() if n)
        source = self._source(("plugin", plugin))
        return Removal(
            kind="plugin",
            name=plugin,
            label=f"plugin {plugin}" + (f" ({holds})" if holds else ""),
            items=tuple(keys),
            source=source.place if source else "",
            switch=switch(
                list(edits.values()),
                f"Plugin {plugin} is switched off. It stays installed.",
                "No settings file on this disk switches it on. Turn it off with /plugin.",
            ),
        )

    def _server_edits(self, name: str, folder: str) -> list[SettingEdit] | None:
        """None where the server is off already."""
        files, root = self._files, self._root
        source = self._configured["mcp_server", name].get(folder)
        denied = [e for e in files.entries(root, folder, "deniedMcpServers") if isinstance(e, dict)]
        off = [entry.get("serverName") for entry in denied]
        off += files.entries(root, folder, "disabledMcpjsonServers")
        off += self._disabled.get(folder, ())
        if any(server_name(str(each)) == name for each in off):
            return None
        if not (source and re.fullmatch(r"[\w:-]+", source.alias)):
            return []
        if Path(source.place) == Path(folder, ".mcp.json"):
            keys = ("disabledMcpjsonServers",)
            return files.edits(self._scope, [folder], keys, source.alias, adds=True, local=True)
        entry = {"serverName": source.alias}
        return files.edits(self._scope, [folder], ("deniedMcpServers",), entry, adds=True)

    def _servers(self, unused: list[Key]) -> Iterator[Removal]:
        servers: dict[str, list[Key]] = defaultdict(list)
        for kind, name in unused:
            if kind in ("mcp_server", "mcp_tool"):
                servers[mcp_server(name) or name].append((kind, name))
        for name, keys in servers.items():
            found = [self._server_edits(name, folder) for folder in sorted(self._folders(keys))]
            if any(each is not None for each in found):
                edits = {(e.path, e.keys): e for each in found for e in each or ()}
                source = self._source(("mcp_server", name))
                yield Removal(
                    kind="mcp_server",
                    name=name,
                    label=f"MCP server {name}",
                    items=tuple(keys),
                    source=source.place if source else "",
                    switch=switch(
                        list(edits.values()),
                        f"MCP server {name} is no longer started. Its definition stays.",
                        "No file on this disk defines it. Turn it off with /mcp.",
                    ),
                )

    def _agents(self, keys: list[Key], plugin: str | None) -> Iterator[Removal]:
        found = {key: self._denials(key, f"Agent({key[1]})") for key in keys}
        if keys := [key for key in keys if found[key] is not None]:
            many = f"{formats.count(len(keys), 'agent')} of plugin {plugin}"
            label, source = many if plugin else f"agent {keys[0][1]}", self._source(keys[0])
            yield Removal(
                kind="agent",
                name=f"{plugin}:*" if plugin else keys[0][1],
                label=label,
                items=tuple(keys),
                source=source.place if source else "",
                switch=switch(
                    [edit for key in keys for edit in found[key] or ()],
                    f"Claude is no longer offered {label}. No agent's file is changed.",
                    "Add Agent(NAME) to permissions.deny in the project's settings.",
                ),
            )

    def _skills(self, keys: list[Key]) -> Iterator[Removal]:
        """Each of the user's own skills is a saving, and the bundled ones together are one."""
        groups: dict[str, list[Key]] = defaultdict(list)
        edits: dict[str, list[SettingEdit]] = defaultdict(list)
        for key in keys:
            setting, source = ("skillOverrides", key[1]), self._source(key)
            folders = [
                folder
                for folder in self._loaded[key]
                if not (now := self._files.strongest(self._root, folder, *setting))
                or now.value == "on"
            ]
            if folders and key[1] not in _BACKFIRES and re.fullmatch(_PLAIN_NAME, key[1]):
                group = key[1] if source else ""
                groups[group].append(key)
                edits[group] += self._files.edits(
                    self._scope,
                    folders,
                    setting,
                    "user-invocable-only",
                    local=self._is_projects(source),
                )
        for group, members in groups.items():
            source = self._source(members[0])
            label = f"skill {group}" if group else formats.count(len(members), "unused skill")
            yield Removal(
                kind="skill",
                name=group or "bundled",
                label=label,
                items=tuple(members),
                source=source.place if source else _BUNDLED,
                switch=switch(
                    edits[group],
                    f"Claude is no longer told of {label}. Typing /NAME still runs a skill.",
                    'Set each to "user-invocable-only" under skillOverrides in the settings.',
                ),
            )

    def _tools(self, keys: list[Key]) -> Iterator[Removal]:
        for key in keys:
            name = key[1]
            if name in _OPTIONAL_TOOLS and (edits := self._denials(key, name)) is not None:
                yield Removal(
                    kind="tool",
                    name=name,
                    label=f"the built-in tool {name}",
                    items=(key,),
                    source="Claude Code itself",
                    switch=switch(
                        edits,
                        f"Claude can no longer use {name}.",
                        f"Add {name} to permissions.deny in the project's settings.",
                    ),
                )
