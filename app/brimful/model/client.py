"""What Brimful needs from a client. Each package under `clients` supplies one `Client`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from brimful.model.limit import Beliefs, Feed, LimitFacts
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


class Setup(Protocol):
    """The flags, variables and settings files that set the limits of one client process."""

    in_view: bool  # whether all of the process's flags and variables could be read

    def read(self, folder: str | None) -> None:
        """Read the settings files afresh, for a session that began in `folder`."""

    def beliefs(self, facts: LimitFacts, feed: Feed | None = None) -> Beliefs: ...


class Limits(Protocol):
    """Tells where a client should compact."""

    def folder_of(self, path: str) -> str | None:
        """The folder whose settings apply to a transcript."""

    def setup(
        self,
        root: Path | None,
        entry: Registration | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Setup:
        """Reads the process that `entry` names, unless its `environment` is given instead.

        With neither, only the settings files count.
        """


class Client(Struct, frozen=True, kw_only=True):
    name: str
    words: Words
    files: Files
    processes: Processes
    limits: Limits
    resuming: Resuming
