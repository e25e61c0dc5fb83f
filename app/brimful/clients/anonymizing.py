"""A transcript with the same structure and usage, and none of the text or paths.

Only the keys and values that a client lists survive. Everything else is replaced, so that neither
a field which a later client adds nor a word which the user chose can leak.
"""

import hashlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import Struct

TIMESTAMP = r"20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[+-]\d\d:\d\d)?"
_FILLER = "lorem ipsum dolor sit amet "
_DEEPEST = 40


class Vocabulary(Struct, frozen=True, kw_only=True):
    """What may be kept of one client's records, by key."""

    keys: Collection[str]  # every key that keeps its name
    ids: Collection[str]  # equal values get equal aliases, so that rows still refer to each other
    words: Mapping[str, Collection[str]]  # the client's own words
    shapes: Mapping[str, str]  # patterns with no room for a word of the user's
    counts: Collection[str]
    models: Collection[str]
    tool_names: Collection[str]
    free_form: Collection[str]  # any value under these may be the user's
    tags: Sequence[str]  # the openings that tell the client's own rows from the user's


class Anonymizer(ABC):
    vocabulary: Vocabulary

    def __init__(self) -> None:
        self._salt = os.urandom(16)  # so that a guessed path cannot be confirmed

    def alias(self, text: str) -> str:
        data = text.encode(errors="replace")
        return hashlib.blake2b(data, key=self._salt, digest_size=12).hexdigest()

    @abstractmethod
    def model(self, model: str) -> str: ...

    @abstractmethod
    def tool(self, name: str) -> str: ...

    def _string(self, key: str, text: str, free: bool) -> str:
        known = self.vocabulary
        if not free:
            if key in known.models:
                return self.model(text)
            if key in known.tool_names:
                return self.tool(text)
            if text in known.words.get(key, ()):
                return text
            if key in known.shapes and re.fullmatch(known.shapes[key], text, re.ASCII):
                return text
        if key in known.ids or key in known.words or key in known.shapes:
            return self.alias(text)
        tag = next((tag for tag in known.tags if text.startswith(tag)), "")
        return tag + (_FILLER * (len(text) // len(_FILLER) + 1))[: len(text) - len(tag)]

    def value(self, value: Any, keys: tuple[str, ...] = ()) -> Any:
        """`keys` lead to the value from the top of its record."""
        if value is None or len(keys) > _DEEPEST:
            return None
        known, last = self.vocabulary, keys[-1] if keys else ""
        if isinstance(value, dict):
            return {
                key if key in known.keys else self.alias(key)[:8]: self.value(each, (*keys, key))
                for key, each in value.items()
            }
        if isinstance(value, list):
            return [self.value(each, (*keys, last)) for each in value]
        free = any(key in known.free_form or key not in known.keys for key in keys)
        if isinstance(value, str):
            return self._string(last, value, free)
        if isinstance(value, bool):
            return value and not free
        return value if last in known.counts and not free else 0
