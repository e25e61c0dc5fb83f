"""Where Brimful keeps its own files."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_MAC_SUPPORT = "~/Library/Application Support"


def expand(path: str | Path) -> Path:
    """With "~" filled in. Unlike Path's own method, this leaves a name such as "~x" as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(expand(path)))


def _folder(kind: str) -> Path:
    if home := os.environ.get("BRIMFUL_HOME"):
        return expand(home)
    if sys.platform == "darwin":
        # platformdirs would follow XDG variables, which a shell has and an app from Finder lacks.
        return expand("~/Library/Caches" if kind == "cache" else _MAC_SUPPORT) / "brimful"
    import platformdirs

    return Path(getattr(platformdirs, f"user_{kind}_dir")("brimful", appauthor=False))


def settings_file() -> Path:
    return _folder("config") / "settings.toml"


def data_file(name: str) -> Path:
    """A file that cannot be made again, such as the ledger."""
    return _folder("data") / name


def cache_file(name: str) -> Path:
    """A file that may be deleted at any time."""
    return _folder("cache") / name


def state_file(name: str) -> Path:
    """A log, or a note that one Brimful process leaves for another."""
    return _folder("state") / name


def resource(name: str) -> Path:
    """A bundled file: inside the package once installed, at the top of a checkout."""
    package = Path(__file__).parent
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parents[1] / "resources") / name


def make_private(folder: Path) -> None:
    """Create a folder, and any missing parents, for the owner alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def create(path: Path, mode: int = 0o600) -> BinaryIO:
    """Open a new file, by default for the owner alone. One that exists is never overwritten."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name to write to, which takes the file's place if the block ends without an error.

    A symlink stays, and its target is replaced.
    """
    path = real(path)
    make_private(path.parent)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        yield partial
        for tries_left in reversed(range(25 if os.name == "nt" else 1)):
            try:
                partial.replace(path)
                break
            except PermissionError:  # Windows refuses while someone is reading the file
                if not tries_left:
                    raise
                time.sleep(0.02)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replace a file whole or not at all."""
    with replacing(path) as partial, create(partial, mode) as stream:
        stream.write(data)
