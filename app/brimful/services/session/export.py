"""Writes a transcript that is safe to share."""

from collections.abc import Iterator

from brimful import clients
from brimful.errors import BrimfulError
from brimful.model.source import Replaced
from brimful.services.workspace import Place


def anonymized(place: Place) -> Iterator[bytes]:
    """The lines of a session's main transcript, safe to attach to a bug report."""
    try:
        yield from clients.named(place.source.client).transcripts.anonymized(place.source)
    except OSError as error:
        raise BrimfulError(f"Cannot read {place.source.path}: {error.strerror}") from None
    except Replaced:
        raise BrimfulError("The transcript was replaced during the export: try again") from None
