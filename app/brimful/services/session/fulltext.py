"""Full text, read from the transcript on demand and redacted on the way out. None is stored."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import BinaryIO

from msgspec import Struct

from brimful.analysis.context.estimator import image_bytes
from brimful.clients.claude import content, tail
from brimful.clients.files import open_shared
from brimful.errors import BrimfulError
from brimful.model.item import Item
from brimful.model.part import Kind, Part
from brimful.redact import redact

LONGEST = 400_000  # characters of one item that are shown
_SLICE = 0.003  # seconds


class FullText(Struct, frozen=True):
    text: str
    image: bytes | None = None
    cut: int = 0  # characters left out


def _parts(stream: BinaryIO, offset: int) -> list[Part]:
    found: list[Part] = []
    for record in tail.records_at(stream, offset):
        if record.data and (inner := content.nested(record)):
            record = inner[1]
        found += content.parts(record) or content.standing(record)
    return found


def _open(path: str) -> BinaryIO:
    try:
        return open_shared(path)
    except OSError as error:
        raise BrimfulError(f"Cannot read {path}: {error.strerror}") from None


def full_text(path: str, item: Item) -> FullText:
    with _open(path) as stream:
        parts = _parts(stream, item.offset)
    part = next((part for part in parts if hash(part.image or part.text) == item.digest), None)
    if part is None:
        raise BrimfulError("The transcript has changed since this item was read.")
    if part.kind is Kind.IMAGE:
        return FullText("", image_bytes(part.image or ""))
    text = redact(part.text)
    return FullText(text[:LONGEST], cut=max(0, len(text) - LONGEST))


def snippet(text: str, needle: str) -> str | None:
    """The words around a lower-case `needle`. What redaction hides is never found."""
    if needle not in text.lower():
        return None
    safe = redact(text)  # all of it, since a cut could fall inside a secret
    if (at := safe.lower().find(needle)) < 0:
        return None
    return "…" * (at > 60) + " ".join(safe[max(0, at - 60) : at + len(needle) + 120].split())


def search_items(path: str, items: Sequence[Item], query: str) -> Iterator[list[int] | None]:
    """The indexes of the items whose full text or label holds `query`, a slice at a time."""
    needle, found, began = query.lower(), [], time.monotonic()
    with _open(path) as stream:
        for offset, same in groupby(items, key=lambda item: item.offset):
            hits = {hash(p.text) for p in _parts(stream, offset) if snippet(p.text, needle)}
            for item in same:
                named = (
                    needle in f"{item.tool} {item.raw_name}".lower()
                    and needle in f"{item.tool or ''} {item.name}".lower()
                )
                if named or item.digest in hits:
                    found.append(item.index)
            if time.monotonic() - began > _SLICE:
                yield found or None
                found, began = [], time.monotonic()
    yield found
