"""Which roots Brimful reads."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from brimful import clients, paths
from brimful.model.client import Client
from brimful.store import known_roots

GIVEN = "--root"


class Root(Struct, frozen=True):
    client_name: str
    origin: str  # how Brimful came to read it, in the words that `brimful config` shows

    @property
    def client(self) -> Client:
        """Looked up late, so that the code of a client that is not in use is never imported."""
        return clients.named(self.client_name)


def product(client_name: str) -> str:
    """What people call a client: "Claude Code" for "claude"."""
    return clients.named(client_name).words.product


def products_if_mixed(client_names: Iterable[str]) -> dict[str, str]:
    """The product of each client in a list of sessions. Empty where all are of one client."""
    names = set(client_names)
    return {name: product(name) for name in names} if len(names) > 1 else {}


def named(folders: Iterable[str | Path], origin: str) -> dict[Path, Root]:
    return {root: Root(clients.of_root(root).name, origin) for root in map(paths.real, folders)}


def _in_use(found: dict[Path, Root], remembered: list[str]) -> set[str]:
    """The clients that this user has, going by the best evidence that there is.

    A folder alone says little, since other programs make one too.
    """
    with_sessions = {
        each.client_name
        for root, each in found.items()
        if clients.homes(each.client_name).is_root(root) or str(root) in remembered
    }
    with_folder = (each.client_name for root, each in found.items() if os.path.lexists(root))
    return with_sessions or set(with_folder) or {clients.NAMES[0]}


def defaults(added: Iterable[str]) -> dict[Path, Root]:
    """The roots to read without `--root`. There is at least one, though it may not exist."""
    found: dict[Path, Root] = {}
    for name in clients.NAMES:
        homes = clients.homes(name)
        for root, origin in homes.default_root(), *homes.other_roots():
            found.setdefault(root, Root(name, origin))
    own = named(added, "file")
    for root, entry in own.items():
        found.setdefault(root, entry)
    remembered = known_roots.remembered()
    for root, entry in named(remembered, "install").items():
        if root not in found and entry.client.homes.is_root(root):
            found[root] = entry
    used = _in_use(found, remembered)
    return {root: each for root, each in found.items() if each.client_name in used or root in own}
