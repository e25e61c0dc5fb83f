"""The table of clients. Only the packages below this one know what a client writes."""

from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import Path

from brimful.model.client import Client, Homes

# Each name is a package here whose `client` module defines CLIENT, with a `homes` module.
NAMES = ("claude", "codex")


@cache
def named(name: str) -> Client:
    """A client's code is imported when it is first needed."""
    client: Client = import_module(f"brimful.clients.{name}.client").CLIENT
    return client


def homes(name: str) -> Homes:
    """Finds a client's roots without importing the rest of it, which most users never need."""
    module: Homes = import_module(f"brimful.clients.{name}.homes")
    return module


def of_root(root: Path) -> Client:
    """The client whose config folder this is.

    An empty folder is the client's that would use it, or else the first client's.
    """
    owners = chain(
        (name for name in NAMES if homes(name).is_root(root)),
        (name for name in NAMES if homes(name).default_root()[0] == root),
    )
    return named(next(owners, NAMES[0]))


def of_file(path: Path) -> Client:
    """The client that wrote a transcript outside the roots."""
    return next((c for c in map(named, NAMES) if c.files.recognises(path)), named(NAMES[0]))
