"""Brimful's status line and hooks in the text of a settings file: finding, adding, removing."""

import json
import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from brimful.clients.claude import json_text, shells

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
    return bool(re.search(rf"""(?i)(?<![\w-])brimful(?:\.exe)?['"]? +{name}\b""", command))


def _our_hooks(settings: Json) -> list[tuple[str, int, int]]:
    """The event, group and place of each. A longer script that calls Brimful is the user's own."""
    return [
        (event, number, place)
        for event, groups in (settings.get("hooks") or {}).items()
        for number, group in enumerate(groups if isinstance(groups, list) else ())
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, command in enumerate(map(command_of, group["hooks"]))
        if runs(command, "hook") and shells.is_single(command)
    ]


def _add_status_line(text: str, program: Sequence[str]) -> str:
    entry, words = parse(text).get("statusLine"), [*program, "statusline"]
    earlier: str | None = command_of(entry)
    if earlier and runs(earlier, "statusline"):
        if not shells.is_generated(earlier):
            return text  # the user's own arrangement
        earlier = shells.earlier_of(earlier)
    command = shells.command(words)
    if earlier and earlier.strip():
        command = shells.beside(earlier, words, shells.uses_powershell())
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
    if runs(command, "statusline"):
        if (earlier := shells.earlier_of(command)) is not None:
            return json_text.put(text, ("statusLine", "command"), earlier)
        if shells.is_single(command):
            return json_text.remove(text, ("statusLine",))
    return text


def state(text: str, program: Sequence[str]) -> Wiring:
    settings = parse(text)
    line = command_of(settings.get("statusLine"))
    if runs(line, "statusline"):
        return Wiring.INSTALLED if add(text, program) == text else Wiring.OUTDATED
    if not _our_hooks(settings):
        return Wiring.ABSENT
    return Wiring.DISPLACED if line else Wiring.OUTDATED
