"""The table of clients. Only the packages below this one know what a client writes."""

from functools import cache
from importlib import import_module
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
    """The client whose config folder this is. An empty folder is the first client's."""
    return next((c for c in map(named, NAMES) if c.homes.is_root(root)), named(NAMES[0]))


def of_file(path: Path) -> Client:
    """The client that wrote a transcript outside the roots."""
    return next((c for c in map(named, NAMES) if c.files.recognises(path)), named(NAMES[0]))
