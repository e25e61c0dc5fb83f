"""Which of Claude Code's settings make a session cheaper. Each was tried on client 2.1.358."""

from collections.abc import Iterator
from pathlib import Path

from brimful import formats
from brimful.clients.claude import extensions
from brimful.clients.claude.controls import WINDOW, Controls, read_controls
from brimful.clients.claude.records import version as parse_version
from brimful.clients.claude.removals import Tracer
from brimful.clients.claude.rule import LONG, REACTIVE_SINCE, Rule
from brimful.clients.claude.switches import Files, Json, switch
from brimful.model.catalog import base_model, find_model, names_model
from brimful.model.levers import Cap, Levers, Removal, Scope, Uses
from brimful.model.limit import LimitFacts, Origin
from brimful.model.loadout import Key, Stretch
from brimful.model.part import Action
from brimful.model.saving import SettingEdit, Switch

_WINDOWS = (100_000, 150_000, 200_000, 250_000, 300_000, 400_000, 600_000, LONG)
_SMALL_LISTING, _LARGE_LISTING = 8_000, 30_000  # the skills' characters, by the model's window
_SEARCH = ("env", "ENABLE_TOOL_SEARCH")
_ALWAYS_LOADED = (
    "Agent", "Task", "Bash", "PowerShell", "Edit", "Read", "Write", "Glob", "Grep", "Skill",
    "AskUserQuestion", "ListAgents", "ReportFindings", "ScheduleWakeup", "Workflow",
)  # fmt: skip
_TTL, _TTL_VARIABLE = ("promptCacheTtl",), ("env", "CLAUDE_CODE_PROMPT_CACHE_TTL")
_FORCED_5M, _ENABLED_1H = ("env", "FORCE_PROMPT_CACHING_5M"), ("env", "ENABLE_PROMPT_CACHING_1H")
_SHELL_CAP, _SHELL_PREVIEW = 10_000, 2_200
_LARGE_RESULT = 30_000  # characters, or about 10,000 tokens
_AT_ONCE = "It takes effect at once, also in running sessions."


def _is_on(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")


class ClaudeLevers(Levers):
    def __init__(self) -> None:
        self.search_tokens = 600
        self.syntax = Json()
        self._files = Files()
        self._controls: dict[tuple[Path, str | None], Controls] = {}

    def _controls_of(self, root: Path, folder: str | None) -> Controls:
        if (root, folder) not in self._controls:
            self._controls[root, folder] = read_controls(root, folder)
        return self._controls[root, folder]

    def files(self, root: Path, folder: str | None) -> list[Path]:
        return [
            *(path for _, path in self._files.layers(root, folder)),
            *extensions.places(root, folder),
        ]

    def windows(
        self, root: Path, folder: str | None, facts: LimitFacts, hidden: bool
    ) -> dict[int, int]:
        controls, known = self._controls_of(root, folder), find_model(facts.model)
        if controls.off_by or controls.no_1m or not known:
            return {}
        largest = LONG if facts.long else known.window
        rule = Rule(REACTIVE_SINCE, largest, known=True, reactive=False, controls=controls)
        return {rule.trigger(window): window for window in _WINDOWS if window <= largest}

    def _window_edit(
        self, scope: Scope, folder: str, model: str, value: int, hidden: bool
    ) -> list[SettingEdit]:
        rules = self._controls_of(scope.root, folder).windows
        now = next((r for r in rules if r.model is None or names_model(r.model, model)), None)
        if hidden or (now and not now.read_once):  # only the variable overrides a variable or flag
            keys = ("env", WINDOW)
            return self._files.edits(scope, [folder], keys, str(value), local=hidden)
        name = (now and now.model) or f"claude-{base_model(model)}"
        layer = now.source.partition(" in ")[2] if now and now.origin is Origin.SETTINGS else None
        path = self._files.target(scope, folder, layer, local=False)
        return (
            [SettingEdit(str(path), ("modelSettings", name, "autoCompactWindow"), value)]
            if path
            else []
        )

    def set_window(self, scope: Scope, model: str, value: int, hidden: bool) -> Switch:
        found = (self._window_edit(scope, folder, model, value, hidden) for folder in scope.folders)
        edits = list({(edit.path, edit.keys): edit for each in found for edit in each}.values())
        whose = "every model's" if any(e.keys[0] == "env" for e in edits) else "this model's"
        by_hand = f"Set autoCompactWindow to {value} in the project's settings."
        if hidden:
            by_hand = f"Find what sets {WINDOW} or --autocompact, and make it {value}."
        how = (
            f"Claude Code gets {formats.tokens(value)} as {whose} compact window. "
            "It compacts a little below its window, to leave room for the summary."
        )
        return switch(edits, how, by_hand, "It takes effect when Claude Code is next started.")

    def removals(self, scope: Scope, usage: Uses) -> Iterator[Removal | None]:
        return Tracer(self._files, scope, usage).removals()

    def refills(self, stretch: Stretch, model: str) -> bool:
        length, known = stretch.skill_characters, find_model(model)
        if stretch.bare_skills and length >= 0.95 * _SMALL_LISTING:
            return True
        budgets = [_LARGE_LISTING, *([] if known and known.window == LONG else [_SMALL_LISTING])]
        return any(0.98 * budget <= length <= 1.01 * budget for budget in budgets)

    def deferrable(self, key: Key) -> bool:
        return key[0] == "mcp_tool" or (key[0] == "tool" and key[1] not in _ALWAYS_LOADED)

    def search_tools(self, scope: Scope, model: str, version: str | None) -> Switch | None:
        if parse_version(version) < REACTIVE_SINCE or base_model(model).startswith("haiku"):
            return None
        files, root = self._files, scope.root
        if any(
            "ToolSearch" in files.entries(root, f, "permissions", "deny") for f in scope.folders
        ):
            return Switch("Take ToolSearch out of permissions.deny in the settings.")
        folders = [
            folder
            for folder in scope.folders
            if not ((now := files.strongest(root, folder, *_SEARCH)) and _is_on(now.value))
        ]
        if not folders:
            return None
        return switch(
            files.edits(scope, folders, _SEARCH, "true"),
            "Claude is told only the names of most tools, and loads each when it needs it.",
            f"Stop setting {_SEARCH[1]}.",
            "It takes effect at once. A running session writes its cache again.",
        )

    def cache_hour(self, root: Path, folder: str | None) -> bool | None:
        files = self._files
        if (forced := files.strongest(root, folder, *_FORCED_5M)) and _is_on(forced.value):
            return False
        if ttl := files.strongest(root, folder, *_TTL_VARIABLE) or files.strongest(
            root, folder, *_TTL
        ):
            return bool(ttl.value == "1h")
        enabled = files.strongest(root, folder, *_ENABLED_1H)
        return True if enabled and _is_on(enabled.value) else None

    def set_cache_hour(self, scope: Scope, hour: bool) -> Switch | None:
        files, root, value = self._files, scope.root, "1h" if hour else "5m"
        edits: dict[object, SettingEdit] = {}
        for folder in scope.folders:
            if (forced := files.strongest(root, folder, *_FORCED_5M)) and _is_on(forced.value):
                return Switch(f"Take {_FORCED_5M[1]} out of {forced.path}.")
            keys = _TTL_VARIABLE if files.strongest(root, folder, *_TTL_VARIABLE) else _TTL
            edits |= {(e.path, e.keys): e for e in files.edits(scope, [folder], keys, value)}
        return switch(
            list(edits.values()),
            f"The main conversation stays cached for {'an hour' if hour else 'five minutes'}.",
            f'Set promptCacheTtl to "{value}" in the project\'s settings.',
            _AT_ONCE,
        )

    def _lacking(self, scope: Scope, keys: tuple[str, ...], cap: int) -> list[str]:
        """The folders in which no cap is set that is as tight as this one."""
        found = {f: self._files.strongest(scope.root, f, *keys) for f in scope.folders}
        caps = {f: now and formats.parse_tokens(str(now.value)) for f, now in found.items()}
        return [folder for folder, now in caps.items() if not now or now > cap]

    def caps(self, scope: Scope) -> list[Cap]:
        found = []
        if folders := self._lacking(scope, keys := ("bashOutputMaxChars",), _SHELL_CAP):
            how = "Of a longer output, Claude gets a preview and the path of a file with the rest."
            by_hand = f"Set {keys[0]} to {_SHELL_CAP} in the project's settings."
            edits = self._files.edits(scope, folders, keys, _SHELL_CAP)
            found.append(
                Cap(
                    action=Action.SHELL,
                    name="command output",
                    characters=_SHELL_CAP,
                    left=_SHELL_PREVIEW,
                    switch=switch(edits, how, by_hand, _AT_ONCE),
                )
            )
        # Over these two caps the client tells the model to fetch the rest, so they are only advice.
        for action, name, variable in (
            (Action.READ, "file reads", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"),
            (Action.OTHER, "MCP results", "MAX_MCP_OUTPUT_TOKENS"),
        ):
            if self._lacking(scope, ("env", variable), 10_000):
                advice = Switch(f"Set {variable} to 10000 under env in the settings.")
                size = _LARGE_RESULT
                found.append(
                    Cap(action=action, name=name, characters=size, left=size, switch=advice)
                )
        return found
