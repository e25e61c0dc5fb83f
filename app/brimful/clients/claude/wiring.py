"""Brimful's status line and hooks in the text of Claude Code's settings file."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from brimful.clients import hook_entries, json_text, shells
from brimful.clients.claude.controls import settings_files
from brimful.clients.files import read_json
from brimful.clients.hook_entries import Json, command_of, runs
from brimful.model.wiring import Feature, Obstacle, Wiring

FILE = "settings.json"
FEATURES = {Feature.STATUS_LINE: "statusLine", Feature.HOOKS: "hooks"}
MCP_ADD = "claude mcp add --scope user brimful --"
MCP_REMOVE = "claude mcp remove brimful"
# Each event with its matcher.
EVENTS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PostToolUse": None,
    "Stop": None,
    "PreCompact": None,
    "SessionEnd": "clear",
}
_REFRESH = 30  # seconds; without it the cache's countdown stands still while the session is idle


class _Switches(Struct, rename="camel"):
    status_line: object = None
    disable_all_hooks: object = None
    allow_managed_hooks_only: object = None


def parse(text: str) -> Json:
    settings = hook_entries.parse(text, EVENTS)
    if not isinstance(settings.get("statusLine"), dict | None):
        raise ValueError("`statusLine` is not an object")
    return settings


def _status_line(text: str) -> str:
    return command_of(parse(text).get("statusLine"))


def _users_part(status_line: str) -> str:
    """The user's own status line, taken out of ours if it is in there. Empty if they have none."""
    earlier, words = shells.parts_of(status_line) or ("", shells.words_of(status_line))
    return earlier if hook_entries.is_ours(words, "statusline") else status_line


def callers(text: str) -> list[str]:
    keys = hook_entries.callers(text)
    return [*keys, "statusLine"] if runs(_status_line(text), "statusline") else keys


def _add_status_line(text: str, program: Sequence[str]) -> str:
    entry, words = parse(text).get("statusLine"), [*program, "statusline"]
    theirs = _users_part(command_of(entry))
    if theirs == command_of(entry) and runs(theirs, "statusline"):
        return text  # it shows Brimful's line already, in the user's own way
    command = shells.command(words)
    if theirs.strip():
        command = shells.beside(theirs, words, shells.uses_powershell())
    if command == command_of(entry):
        return text
    if command_of(entry):
        return json_text.put(text, ("statusLine", "command"), command)
    ours = hook_entries.entry(command)
    entry = {**ours, "refreshInterval": _REFRESH, **(entry or {}), **ours}
    return json_text.put(text, ("statusLine",), entry)


def add(text: str, program: Sequence[str]) -> str:
    return hook_entries.add(_add_status_line(text, program), program, EVENTS)


def remove(text: str) -> str:
    text = hook_entries.remove(text)
    command = _status_line(text)
    if (theirs := _users_part(command)) == command:
        return text
    if theirs:
        return json_text.put(text, ("statusLine", "command"), theirs)
    return json_text.remove(text, ("statusLine",))


def state(text: str, program: Sequence[str]) -> Wiring:
    line = _status_line(text)
    if runs(line, "statusline"):
        return Wiring.INSTALLED if add(text, program) == text else Wiring.OUTDATED
    if not hook_entries.ours(text):
        return Wiring.ABSENT
    return Wiring.DISPLACED if line else Wiring.OUTDATED


def notes_on_adding(root: Path, text: str, program: Sequence[str]) -> list[str]:
    notes = []
    if state(text, program) is Wiring.DISPLACED:
        notes.append("Another status line has taken the place of Brimful's.")
    if (line := _status_line(text)) and not runs(line, "statusline"):
        notes.append("The status line that is there keeps working, above Brimful's.")
    return notes + [each.text for each in obstacles(root, text, None)]


def obstacles(root: Path, text: str, cwd: str | None) -> list[Obstacle]:
    found = []
    for name, path in settings_files(root, cwd):
        file = read_json(path, _Switches) or _Switches()
        line = command_of(file.status_line)
        stronger = path.resolve() != (root / FILE).resolve()
        if line and stronger and not runs(line, "statusline"):
            found.append(f"The status line in {path} takes the place of Brimful's.")
        if file.disable_all_hooks is True:
            found.append(f"disableAllHooks in {path} switches off the status line and hooks.")
        if file.allow_managed_hooks_only is True and name.startswith("managed"):
            found.append(f"allowManagedHooksOnly in {path} switches off the status line and hooks.")
    return [Obstacle(each, "Take that key out, if it is yours to.") for each in found]
