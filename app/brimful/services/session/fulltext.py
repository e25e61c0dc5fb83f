"""Full text, read from the transcript on demand and redacted on the way out. None is stored."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from brimful import clients
from brimful.analysis.context.estimator import image_bytes
from brimful.errors import BrimfulError
from brimful.model.item import Item
from brimful.model.part import Kind, Part
from brimful.model.status import Status
from brimful.redact import redact

LONGEST = 400_000  # characters of one item that are shown
_SLICE = 0.003  # seconds


class FullText(Struct, frozen=True):
    text: str
    image: bytes | None = None
    cut: int = 0  # characters left out


def _parts_at(status: Status, refs: Iterable[int]) -> Iterator[list[Part]]:
    try:
        yield from clients.named(status.client).transcripts.parts_at(status.path, refs)
    except OSError as error:
        raise BrimfulError(f"Cannot read {status.path}: {error.strerror}") from None


def parts_of(status: Status, items: Sequence[Item]) -> Iterator[Part]:
    """The part that each item was made from. It is not redacted yet."""
    rows = _parts_at(status, [item.offset for item in items])
    for item, parts in zip(items, rows, strict=True):
        same = [part for part in parts if hash(part.image or part.text) == item.digest]
        if not same:
            raise BrimfulError("The transcript has changed since this item was read.")
        yield next((part for part in same if part.tool_use_id == item.tool_use_id), same[0])


def full_text(status: Status, item: Item) -> FullText:
    (part,) = parts_of(status, [item])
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


def search_items(status: Status, items: Sequence[Item], query: str) -> Iterator[list[int] | None]:
    """The indexes of the items whose full text or label holds `query`, a slice at a time."""
    needle, found, began = query.lower(), [], time.monotonic()
    rows = [(ref, list(same)) for ref, same in groupby(items, key=lambda item: item.offset)]
    for (_, same), parts in zip(rows, _parts_at(status, (ref for ref, _ in rows)), strict=True):
        hits = {hash(part.text) for part in parts if snippet(part.text, needle)}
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
