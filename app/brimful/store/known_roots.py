"""The roots that Brimful was installed to, which it reads from then on without being told.

They are kept in a small file, and not in the ledger, since every status line reads them.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from brimful import paths
from brimful.clients.files import read_json

_REMEMBERED = "roots.json"
_INSTALLED = "installed.json"  # the list that `uninstall` works through


def _read(name: str) -> list[str]:
    return read_json(paths.data_file(name), list[str]) or []


def _write(roots: list[str]) -> None:
    paths.write_atomically(paths.data_file(_REMEMBERED), msgspec.json.encode(roots))


def remember(root: Path) -> None:
    """Make a root one of the default ones. It stays one after `uninstall`."""
    known, real = _read(_REMEMBERED), str(paths.real(root))
    if real not in known:
        with suppress(OSError, UnicodeError):
            _write([*known, real])


def remembered() -> list[str]:
    return list(dict.fromkeys([*_read(_REMEMBERED), *_read(_INSTALLED)]))


def uninstalled() -> list[str]:
    """The remembered roots that Brimful is no longer installed to."""
    return sorted(set(_read(_REMEMBERED)) - set(_read(_INSTALLED)))


def drop(roots: Collection[str]) -> None:
    _write([root for root in _read(_REMEMBERED) if root not in roots])
