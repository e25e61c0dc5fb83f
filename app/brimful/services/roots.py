"""Which roots Brimful reads."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from brimful import clients, paths
from brimful.model.client import Client
from brimful.store import known_roots

GIVEN = "--root"


class Root(Struct, frozen=True):
    client: Client
    origin: str  # how Brimful came to read it, in the words that `brimful config` shows


def named(folders: Iterable[str | Path], origin: str) -> dict[Path, Root]:
    return {root: Root(clients.of_root(root), origin) for root in map(paths.real, folders)}


def defaults(added: Iterable[str]) -> dict[Path, Root]:
    """The roots to read without `--root`. The first is the first client's, and may not exist."""
    found: dict[Path, Root] = {}
    for client in map(clients.named, clients.NAMES):
        root, origin = client.homes.default_root()
        if not found or client.homes.is_root(root):
            found.setdefault(root, Root(client, origin))
        for root, origin in client.homes.other_roots():
            found.setdefault(root, Root(client, origin))
    for root, entry in named(added, "file").items():
        found.setdefault(root, entry)
    for root, entry in named(known_roots.remembered(), "install").items():
        if root not in found and entry.client.homes.is_root(root):
            found[root] = entry
    return found
