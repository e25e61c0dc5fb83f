"""Stores that were written under earlier rules of redaction."""

import sqlite3
from contextlib import closing

import pytest

from brimful import paths
from brimful.redact import MARK, RULES_VERSION
from brimful.store import redacting
from brimful.store.cache import DIGESTS, Cache
from brimful.store.ledger import Ledger
from brimful.store.redacting import RedactedDatabase
from brimful.store.schema import MIGRATIONS

SECRET = "Vb3nQ8sLw1Zr6TkXy4Hd9Jm2"


def open_ledger(wait=True):
    return closing(Ledger(wait))


def released_ledger(title=f"<password>{SECRET}</password> fails"):
    """Format 1. It is left open, so that its log holds the rows too."""
    paths.make_private(paths.data_file(""))
    db = sqlite3.connect(paths.data_file("ledger.db"), isolation_level=None)
    db.executescript(f"PRAGMA journal_mode = WAL; {MIGRATIONS[0]}; PRAGMA user_version = 1")
    db.execute(
        "INSERT INTO sessions (id, main, project, branch, title) VALUES ('s', 1, ?, ?, ?)",
        (f"/work/key={SECRET}", f"try/xai-{SECRET}", title),
    )
    db.execute("INSERT INTO files VALUES ('f', 'r', 's', '', '', 0, 0, NULL, ?)", (title.encode(),))
    for end in "AB":
        model = f"gateway?key={SECRET}{end}"
        db.execute("INSERT INTO spend (session, slot, model) VALUES ('s', 1, ?)", (model,))
        db.execute(
            f"INSERT INTO requests VALUES (?, 's', '', 0, 0, 0, ?{', 1' * 10})", (end, model)
        )
    return closing(db)


def files_holding(secret):
    files = [path for path in paths.data_file("").rglob("*") if path.is_file()]
    return {path.name for path in files if secret.encode() in path.read_bytes()}


def test_a_released_ledger_is_redacted_again_and_loses_nothing_else():
    with released_ledger(), open_ledger() as ledger:
        assert ledger.query("SELECT project, branch, title FROM sessions") == [
            (f"/work/key={MARK}", f"try/{MARK}", f"<password>{MARK}</password> fails")
        ]
        assert ledger.query("SELECT model FROM requests") == [(f"gateway?key={MARK}",)] * 2
        assert ledger.query("SELECT model FROM spend") == []  # it is summed afresh
        assert not files_holding(SECRET)


def test_the_backup_of_a_migration_is_redacted_too():
    later = (*MIGRATIONS, "CREATE TABLE later (x)")
    with (
        released_ledger(),
        closing(RedactedDatabase(paths.data_file("ledger.db"), later, True)) as db,
    ):
        db.query("SELECT 1")
        assert not files_holding(SECRET)
    with closing(sqlite3.connect(paths.data_file("ledger.v1.backup"))) as backup:
        assert backup.execute("SELECT count(*) FROM requests").fetchall() == [(2,)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("why is the token Vb3nQ…", "why is the token …"),
        (f"password: {MARK}&Vb3nQ8 fails", f"password: {MARK} fails"),
        ("Rename the columns of the car…", "Rename the columns of the car…"),
    ],
)
def test_what_a_cut_or_the_earlier_rules_left_of_a_secret_goes(old, new):
    with released_ledger(old), open_ledger() as ledger:
        assert ledger.query("SELECT title FROM sessions") == [(new,)]


def test_the_status_line_rewrites_and_a_later_command_scrubs():
    with released_ledger():
        with open_ledger(wait=False) as ledger:
            assert SECRET not in str(ledger.query("SELECT * FROM sessions"))
        with open_ledger() as ledger:
            ledger.query("SELECT 1")
            assert not files_holding(SECRET)


def test_a_locked_ledger_can_be_read_and_is_redacted_at_the_next_start(monkeypatch):
    with released_ledger() as other:
        with open_ledger() as ledger:
            ledger.query("UPDATE sessions SET title = ?", (f"password {SECRET}",))
        monkeypatch.setattr(redacting, "RULES_VERSION", RULES_VERSION + 1)
        other.execute("BEGIN IMMEDIATE")
        with open_ledger() as ledger:
            assert ledger.query("SELECT id FROM sessions") == [("s",)]
        other.execute("ROLLBACK")
        with open_ledger() as ledger:
            assert ledger.query("SELECT title FROM sessions") == [(f"password {MARK}",)]
            assert not files_holding(SECRET)


def test_digests_last_until_the_rules_change(monkeypatch):
    with closing(Cache()) as cache:
        cache.put(DIGESTS, "s", "stamp", SECRET.encode())
    with closing(Cache()) as cache:
        assert cache.get(DIGESTS, "s", "stamp") == SECRET.encode()
    assert files_holding(SECRET)
    monkeypatch.setattr(redacting, "RULES_VERSION", RULES_VERSION + 1)
    with closing(Cache()) as cache:
        assert cache.get(DIGESTS, "s", "stamp") is None
        assert not files_holding(SECRET)
