"""Writes a transcript that is safe to share."""

from collections.abc import Iterator

import msgspec

from brimful.clients.claude import tail
from brimful.clients.claude.anonymize import Anonymizer
from brimful.clients.decoding import typed
from brimful.errors import BrimfulError
from brimful.model.source import Cursor
from brimful.services.workspace import Place
from brimful.store.indexer import SLICE


def anonymized(place: Place) -> Iterator[bytes]:
    """The lines of a session's main transcript, safe to attach to a bug report."""
    anonymizer, cursor, lines = Anonymizer(), Cursor(), []

    def rewrite(line: bytes) -> bool:
        if line.strip():
            value = typed(line)
            lines.append(
                msgspec.json.encode(anonymizer.value(value)) + b"\n" if value else b"unreadable\n"
            )
        return False

    done = False
    while not done:
        try:
            done = tail.read(place.source.path, cursor, lambda *_: None, SLICE, wanted=rewrite)
        except OSError as error:
            raise BrimfulError(f"Cannot read {place.source.path}: {error.strerror}") from None
        except tail.StartOver:
            raise BrimfulError("The transcript was replaced during the export: try again") from None
        yield from lines
        lines.clear()
