"""Brimful's status line and hooks in the text of a settings file: finding, adding, removing.

An entry is Brimful's own only if it is, to the letter, what `add` writes for some installation.
Any other is the user's and is never changed, even if it runs Brimful.
"""

import json
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any

from brimful import launch
from brimful.clients import json_text
from brimful.clients.claude import shells

# Each event with its matcher. A handoff reads the whole transcript, hence the generous timeout.
EVENTS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PostToolUse": None,
    "Stop": None,
    "PreCompact": None,
    "SessionEnd": "clear",
}
_TIMEOUT = 20
_REFRESH = 30  # seconds; without it the cache's countdown stands still while the session is idle
Json = dict[str, Any]


class Wiring(StrEnum):
    ABSENT = "absent"
    INSTALLED = "installed"
    DISPLACED = "displaced"  # the hooks are there, but another status line has taken the slot
    OUTDATED = "outdated"  # a part is missing, or runs another installation


def parse(text: str) -> Json:
    """Raises ValueError, with the cause, where the text is no settings file."""

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    settings = json.loads(text, parse_constant=refuse)
    if not isinstance(settings, dict):
        raise ValueError("it does not hold a JSON object")
    for key in "hooks", "statusLine":
        if not isinstance(settings.get(key), dict | None):
            raise ValueError(f"`{key}` is not an object")
    for event in EVENTS:
        if not isinstance((settings.get("hooks") or {}).get(event, []), list):
            raise ValueError(f"`hooks.{event}` is not a list")
    return settings


def command_of(entry: Any) -> str:
    command = entry.get("command") if isinstance(entry, dict) else None
    return command if isinstance(command, str) else ""


def runs(command: str, name: str) -> bool:
    """Whether a command, whoever wrote it, seems to run `brimful NAME`."""
    call = rf"""(?i)(?<![\w-])brimful(?:\.exe)?['"]? +{name}\b"""
    return bool(re.search(call, shells.without_remarks(command)))


def _is_ours(words: list[str] | None, name: str) -> bool:
    """Whether the words are an installation's command line, by its full path, and then `name`."""
    if not words or not re.match(r"(?:[A-Za-z]:)?/", words[0]):
        return False
    program, *arguments = words
    bundled = program.lower().endswith(("/brimful", "/brimful.exe"))
    return arguments == ([name] if bundled else [*launch.MODULE, name])


def _hooks(settings: Json) -> Iterator[tuple[str, int, int, str]]:
    """The event, group, place in the group and command of every hook."""
    for event, groups in (settings.get("hooks") or {}).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                for place, entry in enumerate(group["hooks"]):
                    yield event, number, place, command_of(entry)


def _our_hooks(settings: Json) -> list[tuple[str, int, int]]:
    return [
        (event, number, place)
        for event, number, place, command in _hooks(settings)
        if _is_ours(shells.words_of(command), "hook")
    ]


def _users_part(status_line: str) -> str:
    """The user's own status line, taken out of ours if it is in there. Empty if they have none."""
    earlier, words = shells.parts_of(status_line) or ("", shells.words_of(status_line))
    return earlier if _is_ours(words, "statusline") else status_line


def callers(text: str) -> list[str]:
    """The keys under which a command runs Brimful."""
    settings = parse(text)
    keys = [f"hooks.{event}" for event, _, _, command in _hooks(settings) if runs(command, "hook")]
    if runs(command_of(settings.get("statusLine")), "statusline"):
        keys.append("statusLine")
    return list(dict.fromkeys(keys))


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
    entry = {**_entry(command), "refreshInterval": _REFRESH, **(entry or {}), **_entry(command)}
    return json_text.put(text, ("statusLine",), entry)


def _entry(command: str) -> Json:
    return {"type": "command", "command": command}


def add(text: str, program: Sequence[str]) -> str:
    """`program` is the command that starts Brimful."""
    text, command = _add_status_line(text, program), shells.command([*program, "hook"])
    if parse(text).get("hooks") is None:
        text = json_text.put(text, ("hooks",), {})
    settings = parse(text)
    hooks, ours = settings["hooks"], _our_hooks(settings)
    for event, number, place in ours:
        if command_of(hooks[event][number]["hooks"][place]) != command:
            keys = ("hooks", event, number, "hooks", place, "command")
            text = json_text.put(text, keys, command)
    for event, matcher in EVENTS.items():
        if not any(event == found for found, _, _ in ours):
            group: Json = {"matcher": matcher} if matcher else {}
            group["hooks"] = [_entry(command) | {"timeout": _TIMEOUT}]
            if event in hooks:
                text = json_text.put(text, ("hooks", event, len(hooks[event])), group)
            else:
                text = json_text.put(text, ("hooks", event), [group])
    return text


def remove(text: str) -> str:
    while ours := _our_hooks(settings := parse(text)):
        event, number, place = ours[-1]
        hooks = settings["hooks"]
        # Whatever held nothing else goes with it.
        if len(hooks[event][number]["hooks"]) > 1:
            text = json_text.remove(text, ("hooks", event, number, "hooks", place))
        elif len(hooks[event]) > 1:
            text = json_text.remove(text, ("hooks", event, number))
        else:
            text = json_text.remove(text, ("hooks", event) if len(hooks) > 1 else ("hooks",))
    command = command_of(settings.get("statusLine"))
    if (theirs := _users_part(command)) == command:
        return text
    if theirs:
        return json_text.put(text, ("statusLine", "command"), theirs)
    return json_text.remove(text, ("statusLine",))


def state(text: str, program: Sequence[str]) -> Wiring:
    settings = parse(text)
    line = command_of(settings.get("statusLine"))
    if runs(line, "statusline"):
        return Wiring.INSTALLED if add(text, program) == text else Wiring.OUTDATED
    if not _our_hooks(settings):
        return Wiring.ABSENT
    return Wiring.DISPLACED if line else Wiring.OUTDATED
