"""Threads' names, which Codex keeps in one file beside the rollouts."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from brimful.clients.jsonl import Lines, stamp
from brimful.model.source import Cursor


class _Entry(Struct, gc=False):
    id: str = ""
    thread_name: str = ""


_LINES = Lines(_Entry, lambda value: "thread_name" in value, lambda _: False)


@lru_cache(maxsize=4)
def _names(path: str, version: str) -> dict[str, str]:
    entries: list[_Entry] = []
    _LINES.read(path, Cursor(), lambda entry, _: entries.append(entry), exact=False)
    return {entry.id: entry.thread_name for entry in entries}


def of(root: Path | None, thread: str) -> str | None:
    """The latest name that the client or the user gave a thread."""
    if root:
        path = f"{root}{os.sep}session_index.jsonl"
        with suppress(OSError):
            return _names(path, stamp(os.stat(path))).get(thread)  # noqa: PTH116
    return None
