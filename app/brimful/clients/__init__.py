"""The table of clients. Only the packages below this one know what a client writes."""

from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import Path

from brimful.model.client import Client

# Each name is a package here whose `client` module defines CLIENT.
NAMES = ("claude",)


@cache
def named(name: str) -> Client:
    """A client's code is imported when it is first needed."""
    client: Client = import_module(f"brimful.clients.{name}.client").CLIENT
    return client


def of_root(root: Path) -> Client:
    """The client whose config folder this is.

    An empty folder is the client's that would use it, or else the first client's.
    """
    owners = chain(
        (client for client in map(named, NAMES) if client.homes.is_root(root)),
        (client for client in map(named, NAMES) if client.homes.default_root()[0] == root),
    )
    return next(owners, named(NAMES[0]))


def of_file(path: Path) -> Client:
    """The client that wrote a transcript outside the roots."""
    return next((c for c in map(named, NAMES) if c.files.recognises(path)), named(NAMES[0]))
