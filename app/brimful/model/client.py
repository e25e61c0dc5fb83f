"""What Brimful needs from a client. Each package under `clients` supplies one `Client`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from brimful.model.process import Process, Registration
from brimful.model.source import AgentMeta, Source
from brimful.model.words import Words


class Files(Protocol):
    """Finds a client's roots, and the transcripts in them."""

    def list_sources(self, root: Path) -> Iterator[Source]: ...
    def source_at(self, path: Path, root: Path) -> Source | None: ...
    def find_main(self, root: Path, session_id: str) -> Source | None: ...
    def neighbours(self, main: Source) -> list[Source]: ...
    def session_of(self, source: Source) -> str: ...
    def agent_meta(self, source: Source) -> AgentMeta: ...
    def outside_source(self, path: Path) -> Source: ...
    def restat(self, source: Source) -> Source: ...


class Processes(Protocol):
    """Tells which sessions of a root a client is running."""

    def entries(self, root: Path) -> list[Registration]: ...
    def check(self, entry: Registration) -> Process: ...


class Resuming(Protocol):
    """Tells where, and with which variables, a client must start to find a session again."""

    def folder(self, main: Source) -> str | None: ...
    def variables(self, root: Path) -> dict[str, str]: ...


class Client(Struct, frozen=True, kw_only=True):
    name: str
    words: Words
    files: Files
    processes: Processes
    resuming: Resuming
