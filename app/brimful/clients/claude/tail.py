"""Looks at the first or last few rows of a transcript, without reading the rest."""

import os
from contextlib import suppress

from brimful.clients.claude.records import LINES, Record
from brimful.clients.files import open_shared
from brimful.clients.jsonl import CHUNK


def compaction_offset(path: str, back: int) -> int:
    """Where the last but `back` compaction is, looking from the end. 0 where there is none."""
    for offset, records in LINES.rfind(path, b'"compact_boundary"'):
        found = any(record.compact_metadata and not record.is_sidechain for record in records)
        if found and (back := back - 1) < 0:
            return offset
    return 0


def launch_folder(path: str) -> str | None:
    """The folder that the session began in, as its first rows give it."""
    with suppress(OSError), open_shared(path) as stream:
        while stream.tell() < CHUNK and (line := stream.readline(CHUNK)):
            for record in LINES.records(line):
                if record.cwd:
                    return record.cwd
    return None


def last_row(path: str, size: int = 1 << 13) -> Record | None:
    """The last conversation row of a file, looked for in its last few megabytes."""
    with open_shared(path) as stream:
        start = max(0, os.fstat(stream.fileno()).st_size - size)
        stream.seek(start)
        lines = stream.read(size).split(b"\n")[bool(start) :]
    for line in filter(None, reversed(lines)):
        for record in reversed(LINES.records(line)):
            if record.uuid and record.timestamp:
                return record
    return last_row(path, size * 8) if start and size < CHUNK else None
