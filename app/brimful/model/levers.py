"""What a client lets a user change to spend less. Each client overrides the levers that it has."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from brimful.model.limit import LimitFacts
from brimful.model.loadout import Key, Stretch
from brimful.model.part import Action
from brimful.model.saving import SavingKind, Switch


class Scope(Struct, frozen=True):
    """Where a change must take effect."""

    root: Path
    folders: tuple[str, ...]  # in which the sessions began
    one_project: bool  # it must leave the root's other projects as they are


class Uses(Struct, frozen=True):
    """What a root's sessions load and use."""

    loaded: dict[Key, set[str]]  # with the folders whose project's last session loaded each
    newest: Collection[Key]  # what the very last session loaded
    used: Collection[Key]


class Removal(Struct, frozen=True, kw_only=True):
    """Some unused items that one switch turns off."""

    kind: SavingKind
    name: str
    label: str  # completes "Turn off"
    items: tuple[Key, ...]
    source: str
    switch: Switch


class Cap(Struct, frozen=True, kw_only=True):
    """A limit on what one kind of tool may return."""

    action: Action
    name: str  # completes "Cap"
    characters: int
    left: int  # the characters that remain of a result which is over it
    switch: Switch


class Syntax(Protocol):
    """Edits a settings file as text, so that all else stays as its owner wrote it."""

    EMPTY: str

    def parse(self, text: str) -> dict[str, Any]:
        """Raises ValueError, with the cause."""

    def put(self, text: str, keys: Sequence[str | int], value: Any) -> str:
        """Set a value in a container that exists. An index past the end of a list appends."""

    def remove(self, text: str, keys: Sequence[str | int]) -> str: ...


class Levers:
    """Every method reads today's settings files, and none writes. One object serves one run."""

    syntax: Syntax
    search_tokens = 0  # what tool search itself adds to every request

    def files(self, root: Path, folder: str | None) -> list[Path]:
        """The files and folders whose change can change an answer."""
        return []

    def windows(
        self, root: Path, folder: str | None, facts: LimitFacts, hidden: bool
    ) -> dict[int, int]:
        """The limits that can be set for a model, with the value that sets each.

        Today's limit is `hidden` if sessions show it and no settings file explains it.
        """
        return {}

    def set_window(self, scope: Scope, model: str, value: int, hidden: bool) -> Switch:
        """`value` is one of those that `windows` gave."""
        raise NotImplementedError

    def removals(self, scope: Scope, usage: Uses) -> Iterator[Removal | None]:
        """What can safely be turned off. None comes between slices of the work."""
        return iter(())

    def refills(self, stretch: Stretch, model: str) -> bool:
        """Whether other skills' descriptions would take the room of a skill that is turned off."""
        return False

    def deferrable(self, key: Key) -> bool:
        """Whether tool search would send only the name of this tool."""
        return False

    def search_tools(self, scope: Scope, model: str, version: str | None) -> Switch | None:
        """For sessions that ran without tool search. None if it is on by now, or cannot be."""
        return None

    def cache_hour(self, root: Path, folder: str | None) -> bool | None:
        """Whether the settings ask for the one-hour cache. None where they do not say."""
        return None

    def set_cache_hour(self, scope: Scope, hour: bool) -> Switch | None:
        return None

    def caps(self, scope: Scope) -> list[Cap]:
        """The caps that would be tighter than today's."""
        return []
