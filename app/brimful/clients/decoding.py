"""Decodes JSON that another program wrote, which may be damaged or of an unexpected type."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec import Raw

DECODE_ERRORS = (ValueError, RecursionError)
_MOST_TORN = 64  # unclosed objects in one line; each costs a scan of it
_LARGEST = 10**11  # above any count of tokens, and any time in seconds
_SURROGATE = rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."
_decoder = cache(msgspec.json.Decoder)


def repair(data: bytes) -> bytes:
    """Replace lone surrogates and invalid UTF-8, which msgspec rejects; drop a byte-order mark."""
    data = re.sub(_SURROGATE, lambda match: match[1] or rb"\ufffd", data)
    return data.decode("utf-8-sig", "replace").encode()


def typed(data: Raw | bytes, kind: Any = Any) -> Any:
    """Decode a raw value, or give None where it is absent or of another type."""
    if not data:
        return None
    try:
        return _decoder(kind).decode(data)
    except msgspec.ValidationError:
        return None
    except DECODE_ERRORS:
        repaired = repair(bytes(data))
        return None if repaired == bytes(data) else typed(repaired, kind)


class Fields:
    """The values in a JSON object, by a path such as `model.id`.

    One that is missing or of another type is None, and costs no other field.
    """

    def __init__(self, data: bytes) -> None:
        self._fields = typed(data)

    def _at(self, path: str) -> Any:
        value = self._fields
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def text(self, path: str) -> str | None:
        value = self._at(path)
        return value if isinstance(value, str) and value and "\0" not in value else None

    def number(self, path: str) -> float | None:
        value = self._at(path)
        return value if type(value) in (int, float) and 0 <= value < _LARGEST else None


def whole_objects(text: str, wanted: Callable[[dict[str, Any]], bool]) -> Iterator[str]:
    """The `wanted` JSON objects in a text that also holds broken ones."""
    import json

    decode, at, failures = json.JSONDecoder().raw_decode, 0, 0
    # Quotes inside a JSON string are escaped, so this finds only where an object may begin.
    while failures < _MOST_TORN and (start := text.find('{"', at)) >= 0:
        try:
            value, at = decode(text, start)
        except DECODE_ERRORS:
            at, failures = start + 1, failures + 1
        else:
            if wanted(value):
                yield text[start:at]
