"""A private SQLite file with numbered migrations, whose failures are told in the user's terms."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from brimful import mounts, paths
from brimful.errors import NewerStore, StoreBusy, StoreError, StoreReplaced

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_WAIT, _HURRIED = 30.0, 0.15


def _create_private(path: Path) -> None:
    paths.make_private(path.parent)
    with suppress(FileExistsError):  # closing an open database's file would drop its locks
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


class Database:
    """Use it from one thread at a time. It opens on first use."""

    def __init__(
        self, path: Path, migrations: Sequence[str], durable: bool, wait: bool = True
    ) -> None:
        self.path = path
        self._migrations = migrations  # the script at index n makes version n + 1
        self._durable = durable
        self._patient = wait  # the status line and hooks are not
        self._wait = _WAIT if wait else 0.0
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._is_new = False  # the last opening made the file
        self.news: str | None = None  # that it was damaged; for the caller to show and to clear

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def hurried(self) -> Iterator[None]:
        """For writes that can be left for later: a lock is hardly waited for."""
        usual = self._wait
        try:
            self._wait_for(min(usual, _HURRIED))
            yield
        finally:
            self._wait_for(usual)

    def _wait_for(self, seconds: float) -> None:
        self._wait = seconds
        if self._connection:
            self._connection.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")

    def _is_in_place(self) -> bool:
        with suppress(OSError):
            return self.path.stat().st_ino == self._inode
        return False

    def close_if_replaced(self) -> bool:
        """Another process may have set the file aside, or the user may have deleted it."""
        if replaced := self._connection is not None and not self._is_in_place():
            self.close()
        return replaced

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._connection or self._open()
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_BUSY:
                raise StoreBusy(f"Another program has locked {self.path}") from error
            self.close()
            if code in _DAMAGE:
                self.news = self._discard()
                raise StoreReplaced(self.news) from error
            raise StoreError(f"Cannot use {self.path}: {error}") from error
        except OSError as error:
            raise StoreError(f"Cannot use {self.path}: {error.strerror}") from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connect() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def query(self, sql: str, parameters: Any = ()) -> list[Any]:
        with self.connect() as connection:
            return connection.execute(sql, parameters).fetchall()

    def scrub(self) -> None:
        """Leave no trace of deleted rows: they are zeroed in the file, but linger in its log."""
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open(self) -> sqlite3.Connection:
        _create_private(self.path)
        self._inode, self._is_new = self.path.stat().st_ino, False
        connection = sqlite3.connect(
            self.path, timeout=self._wait, isolation_level=None, check_same_thread=False
        )
        try:
            connection.execute("PRAGMA page_size = 16384")  # of a new file: fewer, larger writes
            connection.execute("PRAGMA wal_autocheckpoint = 250")
            connection.execute("PRAGMA cache_size = -400")  # KiB: the system caches the rest
            connection.execute("PRAGMA secure_delete = ON")
            if connection.execute("PRAGMA user_version").fetchone()[0] != len(self._migrations):
                self._migrate(connection)
            if connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
                self._settle_log(connection)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    def _is_remote(self) -> bool:
        """SQLite's write-ahead log is safe only while every user of the file is on one host."""
        return mounts.is_remote(self.path)

    def _start_log(self, connection: sqlite3.Connection) -> None:
        """For a new file only: another host may have turned the log of an older one off."""
        deadline = time.monotonic() + self._wait
        while True:  # SQLite does not wait for other connections when it changes the journal
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _settle_log(self, connection: sqlite3.Connection) -> None:
        """Turn the write-ahead log off if the file has come to lie on a shared disk."""
        if self._patient and self._is_remote():
            with suppress(sqlite3.OperationalError):  # it is open elsewhere: a later start will do
                connection.execute("PRAGMA journal_mode = DELETE")
        else:
            connection.execute("PRAGMA synchronous = NORMAL")  # safe only with the log

    def _migrate(self, connection: sqlite3.Connection) -> None:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > len(self._migrations):
            raise NewerStore(
                f"{self.path} was written by a newer Brimful (format {version}; this one reads "
                f"up to {len(self._migrations)}). Upgrade Brimful. The file is unchanged."
            )
        if version and self._durable:
            _create_private(backup := self.path.with_suffix(f".v{version}.backup"))
            with closing(sqlite3.connect(backup)) as copy:
                connection.backup(copy)
        if not version and not self._is_remote():
            self._start_log(connection)
            connection.execute("PRAGMA synchronous = NORMAL")
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            (version,) = connection.execute(
                "PRAGMA user_version"
            ).fetchone()  # another may have won
            self._is_new = not version
            for script in self._migrations[version:]:
                for statement in script.split(";"):  # executescript() would commit
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {max(version, len(self._migrations))}")

    def _discard(self) -> str:
        aside = self.path.with_suffix(
            f".damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        )
        try:
            for suffix in ("-wal", "-shm", "-journal", "") if self._is_in_place() else ():
                with suppress(FileNotFoundError):
                    file = Path(f"{self.path}{suffix}")
                    file.rename(f"{aside}{suffix}") if self._durable else file.unlink()
        except OSError as error:
            raise StoreError(
                f"{self.path} is damaged and cannot be moved: {error.strerror}"
            ) from error
        kept = "kept beside it as *.damaged-*" if self._durable else "deleted"
        return f"{self.path} was damaged. It has been {kept}, and is rebuilt from the transcripts."
