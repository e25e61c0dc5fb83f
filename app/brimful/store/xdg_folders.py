"""Brings in what Brimful 0.1 left in XDG folders on macOS.

It used those folders whenever the shell set their variables, and ~/Library otherwise, so a user
may have a ledger in each place.
"""

import os
import shutil
from contextlib import closing
from pathlib import Path

import msgspec

from brimful import paths
from brimful.clients.files import read_json
from brimful.errors import BrimfulError
from brimful.store import forgetting, handoffs
from brimful.store.database import Database
from brimful.store.ledger import Ledger
from brimful.store.schema import MIGRATIONS

_MADE_AGAIN = ("files", "spend", "facts")  # offsets and sums hold only for the ledger they are in


def _earlier(kind: str, now: Path) -> Path | None:
    """Where the file that is now at `now` used to be, if something is still there."""
    base = Path(os.environ.get(f"XDG_{kind}_HOME", ""))
    old = base / "brimful" / now.name
    found = base.is_absolute() and os.path.lexists(old)
    return old if found and paths.real(old) != paths.real(now) else None


def _merge(old: Path, ledger: Ledger) -> None:
    """Add the rows that the ledger lacks. A session forgotten in either stays forgotten."""
    with closing(Database(old, MIGRATIONS, durable=True)) as other:  # brings it to today's format
        tables = other.query("SELECT name FROM sqlite_master WHERE type = 'table'")
    ledger.query("ATTACH ? AS other", (str(old),))
    with ledger.transaction() as db:
        for table in (name for (name,) in tables if name not in _MADE_AGAIN):
            db.execute(f"INSERT OR IGNORE INTO main.{table} SELECT * FROM other.{table}")
        db.execute("INSERT OR IGNORE INTO main.stale_spend SELECT session FROM other.requests")
    ledger.query("DETACH other")
    if forgotten := ledger.forgotten(id for (id,) in ledger.query("SELECT id FROM sessions")):
        forgetting.forget(ledger, forgotten)


def _gather_ledger() -> None:
    with closing(Ledger()) as ledger:
        if old := _earlier("DATA", ledger.path):
            _merge(old, ledger)
            for file in list(old.parent.glob("ledger.*")):
                if file.name.startswith(old.name):
                    file.unlink()
                else:  # backups and damaged copies go where `forget` finds them
                    name = file.name.replace(".backup", "-xdg.backup")
                    shutil.move(file, ledger.path.with_name(name))


def _gather_roots(now: Path) -> None:
    if old := _earlier("DATA", now):
        roots = {root for file in (old, now) for root in read_json(file, list[str]) or ()}
        paths.write_atomically(now, msgspec.json.encode(sorted(roots)))
        old.unlink()


def _gather() -> None:
    settings = paths.settings_file()
    if not os.path.lexists(settings) and (old := _earlier("CONFIG", settings)):
        paths.make_private(settings.parent)
        settings.symlink_to(old)  # it may be among the user's dotfiles, so it stays where it is
    _gather_roots(paths.data_file("installed.json"))
    _gather_ledger()
    # These hold redacted text that `forget` would no longer reach, and nothing that is needed.
    if old := _earlier("STATE", paths.state_file(handoffs.FOLDER)):
        shutil.rmtree(old)
    if old := _earlier("CACHE", paths.cache_file("evidence.db")):
        for file in list(old.parent.glob("evidence.db*")):
            file.unlink()


def gather() -> None:
    """What cannot be brought in now stays where it is, for the next start."""
    if not os.environ.get("BRIMFUL_HOME"):
        try:
            _gather()
        except (OSError, BrimfulError) as error:
            import logging

            logging.getLogger(__name__).warning("Cannot bring in earlier files: %s", error)
