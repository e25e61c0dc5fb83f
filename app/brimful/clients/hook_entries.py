"""Brimful's hooks in the text of a JSON file: finding, adding and removing them.

Claude Code and Codex both keep hooks as `hooks.<event>[group].hooks[place]`.

An entry is Brimful's own only if it is, to the letter, what `add` writes for some installation.
Any other is the user's and is never changed, even if it runs Brimful.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from brimful import launch
from brimful.clients import json_text, shells

Json = dict[str, Any]
_TIMEOUT = 20  # seconds, which is generous because a handoff reads the whole transcript


class Hook(NamedTuple):
    event: str
    group: int
    place: int
    command: str


def parse(text: str, events: Iterable[str]) -> Json:
    """Raises ValueError, with the cause, where hooks for these events could not be added."""

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    settings = json.loads(text, parse_constant=refuse)
    if not isinstance(settings, dict):
        raise ValueError("it does not hold a JSON object")
    if not isinstance(settings.get("hooks"), dict | None):
        raise ValueError("`hooks` is not an object")
    for event in events:
        if not isinstance((settings.get("hooks") or {}).get(event, []), list):
            raise ValueError(f"`hooks.{event}` is not a list")
    return settings


def entry(command: str) -> Json:
    return {"type": "command", "command": command}


def command_of(entry: Any) -> str:
    command = entry.get("command") if isinstance(entry, dict) else None
    return command if isinstance(command, str) else ""


def runs(command: str, name: str) -> bool:
    """Whether a command, whoever wrote it, seems to run `brimful NAME`."""
    call = rf"""(?i)(?<![\w-])brimful(?:\.exe)?['"]? +{name}\b"""
    return bool(re.search(call, shells.without_remarks(command)))


def is_ours(words: list[str] | None, name: str) -> bool:
    """Whether the words are an installation's command line, by its full path, and then `name`."""
    if not words or not re.match(r"(?:[A-Za-z]:)?/", words[0]):
        return False
    program, *arguments = words
    bundled = program.lower().endswith(("/brimful", "/brimful.exe"))
    return arguments == ([name] if bundled else [*launch.MODULE, name])


def _hooks(text: str) -> Iterator[Hook]:
    for event, groups in (json.loads(text).get("hooks") or {}).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                for place, each in enumerate(group["hooks"]):
                    yield Hook(event, number, place, command_of(each))


def ours(text: str) -> list[Hook]:
    return [hook for hook in _hooks(text) if is_ours(shells.words_of(hook.command), "hook")]


def callers(text: str) -> list[str]:
    """The keys under which a hook runs Brimful."""
    keys = (f"hooks.{hook.event}" for hook in _hooks(text) if runs(hook.command, "hook"))
    return list(dict.fromkeys(keys))


def add(text: str, program: Sequence[str], events: Mapping[str, str | None]) -> str:
    """`events` gives each event's matcher, if it has one."""
    command = shells.command([*program, "hook"])
    if json.loads(text).get("hooks") is None:
        text = json_text.put(text, ("hooks",), {})
    hooks, present = json.loads(text)["hooks"], ours(text)
    for hook in present:
        if hook.command != command:
            keys = ("hooks", hook.event, hook.group, "hooks", hook.place, "command")
            text = json_text.put(text, keys, command)
    for event, matcher in events.items():
        if not any(hook.event == event for hook in present):
            group: Json = {"matcher": matcher} if matcher else {}
            group["hooks"] = [entry(command) | {"timeout": _TIMEOUT}]
            if event in hooks:
                text = json_text.put(text, ("hooks", event, len(hooks[event])), group)
            else:
                text = json_text.put(text, ("hooks", event), [group])
    return text


def remove(text: str) -> str:
    while present := ours(text):
        event, group, place, _ = present[-1]
        hooks = json.loads(text)["hooks"]
        # Whatever held nothing else goes with it.
        if len(hooks[event][group]["hooks"]) > 1:
            text = json_text.remove(text, ("hooks", event, group, "hooks", place))
        elif len(hooks[event]) > 1:
            text = json_text.remove(text, ("hooks", event, group))
        else:
            text = json_text.remove(text, ("hooks", event) if len(hooks) > 1 else ("hooks",))
    return text
