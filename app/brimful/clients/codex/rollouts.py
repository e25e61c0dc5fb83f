"""Lists a root's rollouts by name, and finds the ones that a thread's history lies in.

A rollout is `rollout-<time>-<thread>.jsonl`. After a rollback the thread goes on in
`rollout-<time>-<thread>_<id>.jsonl`. Either may be archived, and either may end in `.zst`.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from brimful.clients.codex import header
from brimful.clients.codex.header import Base, Header
from brimful.clients.codex.homes import ARCHIVE, SESSIONS, root_of
from brimful.clients.files import entries, folder_version, plain

_ID = "[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
_NAME = re.compile(rf"rollout-.*?({_ID})(?:_({_ID}))?.*\.jsonl(?:\.zst)?")
_DEEPEST = 3  # year, month and day
_LARGEST_FILE = 2**40  # bytes. Refs count back from a stretch's end, and must fit in 64 bits.
_LONGEST_CHAIN = 200


class Rollout(NamedTuple):
    id: str  # the file's own: the thread's, unless it continues after a rollback
    thread: str
    path: str


class Stretch(NamedTuple):
    """The start of another rollout, as a part of a thread's history."""

    path: str
    end: int
    own: bool  # it is the same thread's, from before a rollback


def named(path: str, name: str) -> Rollout | None:
    match = _NAME.fullmatch(name)
    return Rollout(match[2] or match[1], match[1], plain(path)) if match else None


def is_timed(id: str) -> bool:
    """Whether an id is a version 7 UUID. Those sort by the time that they were made."""
    return id[13:15] == "-7"


@lru_cache(maxsize=4096)
def _listing(folder: str, version: float) -> tuple[list[Rollout], list[str]]:
    listed = entries(folder)
    files = [rollout for entry in listed if (rollout := named(entry.path, entry.name))]
    others = (entry for entry in listed if not entry.name.startswith("rollout-"))
    return files, [plain(entry.path) for entry in others if os.path.isdir(entry)]  # noqa: PTH112


def _walk(folder: str, depth: int = 0) -> Iterator[Rollout]:
    files, folders = _listing(folder, folder_version(folder))
    yield from files
    for each in folders if depth < _DEEPEST else ():
        yield from _walk(each, depth + 1)


def in_root(root: Path) -> Iterator[Rollout]:
    for name in SESSIONS, ARCHIVE:
        yield from _walk(str(root / name))


def around(path: str) -> Iterator[Rollout]:
    """The rollouts of a file's root. For a file outside any root, those in its own folder."""
    root = root_of(path)
    return in_root(root) if root else _walk(str(Path(path).parent), _DEEPEST)


def _holder(base: Base, path: str) -> tuple[str, Header] | None:
    """The file that a base points into: the thread's latest one that began before that point."""
    own = named(path, Path(path).name)
    candidates = (
        rollout
        for rollout in around(path)
        if base.thread_id in (rollout.id, rollout.thread)
        and rollout.path != path
        and not (own and is_timed(own.id) and rollout.id >= own.id)
    )
    for rollout in sorted(candidates, reverse=True):
        found = header.read(rollout.path)
        if found and found.ordinal < base.end_ordinal_exclusive:
            return rollout.path, found
    return None


def history(path: str, first_line: Header | None) -> list[Stretch]:
    """What comes before a rollout's own lines, oldest first, as far back as the files remain."""
    found: list[Stretch] = []
    thread, current = first_line and first_line.id, first_line
    while current and (base := current.history_base) and len(found) < _LONGEST_CHAIN:
        if not (holder := _holder(base, path)):
            break
        path, current = holder
        end = min(max(0, base.end_byte_offset), _LARGEST_FILE)
        found.insert(0, Stretch(path, end, current.id == thread))
    return found
