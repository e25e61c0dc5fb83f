"""Where a session is, and who is running it."""

from pathlib import Path

from msgspec import Struct

from brimful.model.process import Process, Registration
from brimful.model.source import Source


class Place(Struct, frozen=True):
    """Where a transcript is. One outside the roots has no root."""

    source: Source
    root: Path | None

    @property
    def session_id(self) -> str:
        return self.source.session_id


class Running(Struct, frozen=True):
    """A process that claims a session, with what the process table says of it."""

    entry: Registration
    root: Path
    process: Process
