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
    """The client whose config folder this is."""
    return named(NAMES[0])
