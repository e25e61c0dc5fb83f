"""Edits JSON as text, so that everything but the edited value stays as its owner wrote it."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]
_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int  # where its value starts
    end: int


def _skip(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at


def _members(text: str, opening: int) -> list[_Member]:
    """Of the object or array that opens there."""
    found: list[_Member] = []
    at = _skip(text, opening + 1)
    while text[at] not in "]}":
        key, start = len(found), at
        if text[opening] == "{":
            key, at = _decode(text, at)
            at = _skip(text, _skip(text, at) + 1)
        end = _decode(text, at)[1]
        found.append(_Member(key, start, at, end))
        at = _skip(text, end)
        if text[at] == ",":
            at = _skip(text, at + 1)
    return found


def _named(members: list[_Member], key: str | int) -> _Member | None:
    return next((each for each in reversed(members) if each.key == key), None)  # the last one holds


def _opening(text: str, keys: Keys) -> int:
    at = _skip(text, 0)
    for key in keys:
        member = _named(_members(text, at), key)
        assert member
        at = member.value
    return at


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str | None:
    """The text's indentation, or None where it is all on one line."""
    top = _members(text, _skip(text, 0))
    if not top:
        return "  "
    return _margin(text, top[0].start) if "\n" in text.strip() else None


def _line_break(text: str, margin: str) -> str:
    return "" if _step(text) is None else ("\r\n" if "\r\n" in text else "\n") + margin


def _written(text: str, value: Any, margin: str) -> str:
    lines = json.dumps(value, indent=_step(text), ensure_ascii=False)
    return lines.replace("\n", _line_break(text, margin))


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value in a container that exists. An index past the end of an array appends."""
    *parents, key = keys
    opening = _opening(text, parents)
    members = _members(text, opening)
    if old := _named(members, key):
        new = _written(text, value, _margin(text, old.start))
        return text[: old.value] + new + text[old.end :]
    outer = _margin(text, opening)
    margin = _margin(text, members[-1].start) if members else outer + (_step(text) or "")
    name = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    new = _line_break(text, margin) + name + _written(text, value, margin)
    if members:
        return f"{text[: members[-1].end]},{new}{text[members[-1].end :]}"
    return text[: opening + 1] + new + _line_break(text, outer) + text[_skip(text, opening + 1) :]


def remove(text: str, keys: Keys) -> str:
    """Take out a value that exists, with its comma. It undoes `put` to the character."""
    opening = _opening(text, keys[:-1])
    members = _members(text, opening)
    member = _named(members, keys[-1])
    assert member
    if place := members.index(member):
        return text[: members[place - 1].end] + text[member.end :]
    if len(members) > 1:
        return text[: member.start] + text[members[1].start :]
    return text[: opening + 1] + text[_skip(text, member.end) :]
