"""What Brimful needs from a client. Each package under `clients` supplies one `Client`.

A module with the right functions satisfies a protocol. No function here raises for a file or a
folder that is missing or unreadable: it gives an empty answer.
"""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from brimful.model.extension import Extensions
from brimful.model.hook import Hooks
from brimful.model.limit import Beliefs, Feed, LimitFacts
from brimful.model.process import Process, Registration
from brimful.model.source import AgentMeta, Source
from brimful.model.status import Presence
from brimful.model.transcripts import Transcripts
from brimful.model.wiring import Installer
from brimful.model.words import Words

if TYPE_CHECKING:
    from brimful.model.levers import Levers


class Homes(Protocol):
    """Finds a client's roots. Every status line calls these, so they must be quick."""

    def default_root(self) -> tuple[Path, str]:
        """The root that the client would use if started now, and what says so. It may not exist."""

    def other_roots(self) -> Iterator[tuple[Path, str]]:
        """The other roots in this account, by their real paths, each with whose it is."""

    def is_root(self, folder: Path) -> bool:
        """Whether this client keeps transcripts in a folder. This sorts out `--root`."""


class Files(Protocol):
    """Finds the transcripts in a root, and says which session and thread each belongs to.

    A session may have several main files, as when it was copied, or continued in a second file.
    The one written last is its transcript, and the requests of all of them count.
    """

    def list_sources(self, root: Path) -> Iterator[Source]:
        """Every transcript, with archived ones and subagents'."""

    def folders(self, root: Path) -> list[Path]:
        """The folders under which transcripts and the signs of running clients change."""

    def source_at(self, path: Path, root: Path) -> Source | None:
        """The transcript at a path that starts with `root`, as `list_sources` would give it."""

    def path_in(self, real: Path, root: Path) -> Path | None:
        """How a root that holds symlinks spells a real path. None if it does not lead there."""

    def find_main(self, root: Path, session_id: str) -> Source | None:
        """A session's transcript, without listing the whole root."""

    def neighbours(self, main: Source) -> list[Source]:
        """Other sessions that are cheap to list and likely to share its limit, newest first."""

    def side_sources(self, main: Source) -> list[Source]:
        """A session's other files: its subagents', and those that only add to its cost."""

    def session_of(self, source: Source) -> str:
        """The session of a file, also where its name does not tell."""

    def agent_meta(self, source: Source) -> AgentMeta:
        """What the client notes about a subagent."""

    def recognises(self, path: Path) -> bool:
        """Whether this client wrote a file, going by its content."""

    def outside_source(self, path: Path) -> Source:
        """A file that the user names, which may have any name."""

    def restat(self, source: Source) -> Source:
        """The same file, with its present size and time."""

    def last_time(self, source: Source) -> float | None:
        """The time in the last row. A file's own time changes when it is copied."""


class Processes(Protocol):
    """Tells which sessions of a root are running, from a registry, locks or whatever there is."""

    def entries(self, root: Path) -> list[Registration]:
        """The processes that claim a session. Some may have ended."""

    def check(self, entry: Registration) -> Process:
        """Whether that process is still running."""

    def presence(self, entry: Registration) -> Presence:
        """What a running process says about its session."""

    def would_have_entry(self, root: Path, source: Source) -> bool:
        """Whether the client that wrote a transcript has an entry for as long as it runs."""

    def calling_session(self) -> str | None:
        """The session that this process was started from, if the environment names one."""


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


class Overrides(Struct, frozen=True):
    """What would move the limit of a session that starts in a folder, in words for the doctor."""

    settings: list[str]
    unreadable: str | None  # names the files that could not be read


class Client(Struct, frozen=True, kw_only=True):
    name: str
    words: Words
    homes: Homes
    files: Files
    transcripts: Transcripts
    extensions: Extensions
    processes: Processes
    limits: Limits
    overrides: Callable[[Path, str], Overrides]  # of a root and a folder
    resuming: Resuming
    installer: Callable[[], Installer]  # a call, so that a status line need not import it
    hooks: Hooks = Hooks()
    levers: "Callable[[], Levers] | None" = None  # likewise. Without it, no saving is proposed.
