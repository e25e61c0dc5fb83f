"""Makes and takes back one edit in the text of a settings file. A ValueError names the cause."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET

from brimful.model.levers import Syntax
from brimful.model.saving import SettingEdit
from brimful.store.applied import Made


def _walk(value: Any, keys: Sequence[str]) -> tuple[int, Any]:
    """How many of the keys exist, and the value under the last of those."""
    for depth, key in enumerate(keys):
        if not (isinstance(value, dict) and key in value):
            return depth, value
        value = value[key]
    return len(keys), value


def holds(syntax: Syntax, text: str, edit: SettingEdit) -> bool:
    depth, value = _walk(syntax.parse(text), edit.keys)
    if depth < len(edit.keys):
        return False
    return isinstance(value, list) and edit.value in value if edit.adds else value == edit.value


def make(syntax: Syntax, text: str, edit: SettingEdit) -> tuple[str, Made]:
    keys, (depth, found) = edit.keys, _walk(syntax.parse(text), edit.keys)
    if depth < len(keys):
        if not isinstance(found, dict):
            raise ValueError(f"`{'.'.join(keys[:depth])}` does not hold keys and values")
        value = [edit.value] if edit.adds else edit.value
        for key in reversed(keys[depth + 1 :]):
            value = {key: value}
        return syntax.put(text, keys[: depth + 1], value), Made(edit, UNSET, depth)
    if not edit.adds:
        return syntax.put(text, keys, edit.value), Made(edit, found, depth)
    if not isinstance(found, list):
        raise ValueError(f"`{'.'.join(keys)}` is not a list")
    return syntax.put(text, (*keys, len(found)), edit.value), Made(edit, UNSET, depth)


def shared_keys(a: SettingEdit, b: SettingEdit) -> int:
    """How many keys two edits begin with alike."""
    pairs = zip(a.keys, b.keys, strict=False)
    return next((n for n, (x, y) in enumerate(pairs) if x != y), min(len(a.keys), len(b.keys)))


def take_back(syntax: Syntax, text: str, made: Made) -> str:
    """For an edit that still `holds`. What was made only to hold it goes too, once it is empty."""
    edit, keys = made.edit, made.edit.keys
    if made.previous is not UNSET:
        return syntax.put(text, keys, made.previous)
    if edit.adds:
        entries = _walk(syntax.parse(text), keys)[1]
        text = syntax.remove(text, (*keys, len(entries) - 1 - entries[::-1].index(edit.value)))
    else:
        text, keys = syntax.remove(text, keys), keys[:-1]
    while len(keys) > max(0, made.existing) and not _walk(syntax.parse(text), keys)[1]:
        text, keys = syntax.remove(text, keys), keys[:-1]
    return text
