"""What differs on Windows, on macOS and on a network disk, simulated on any system."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import brimful
from brimful import autostart, mounts, paths, settings
from brimful.clients import files
from brimful.demo.writer import Writer
from brimful.errors import BrimfulError
from brimful.services.embedded import integration
from brimful.store.ledger import Ledger
from tests.helpers import LONG_AGO, run

posix = pytest.mark.skipif(sys.platform == "win32", reason="simulates another Unix")


@pytest.mark.parametrize(
    ("path", "long"),
    [
        (r"C:\Users\Zoë\a.jsonl", r"\\?\C:\Users\Zoë\a.jsonl"),
        (r"\\host\share\a.jsonl", r"\\?\UNC\host\share\a.jsonl"),
    ],
)
def test_windows_is_given_the_long_form_of_a_path(monkeypatch, path, long):
    monkeypatch.setattr(sys, "platform", "win32")
    assert files.extended(path) == files.extended(long) == long
    assert files.extended(path.replace("\\a.jsonl", "/x/../a.jsonl")) == long
    assert files.plain(long) == files.plain(path) == path


def test_a_file_with_a_long_name_outside_ascii_is_read(tmp_path):
    folder = tmp_path.joinpath(*["Zoë Мой " + "x" * 90] * 4)
    Path(files.extended(folder)).mkdir(parents=True)
    Path(files.extended(folder / "a.json")).write_text("[1]")
    assert files.read_json(folder / "a.json", list[int]) == [1]
    with pytest.raises(FileNotFoundError):
        files.open_shared(folder / "b.json")


def test_which_windows_folders_are_remote(monkeypatch):
    local = [r"C:\a", r"\\?\C:\a"]
    remote = [r"Z:\a", r"\\host\share\a", r"\\?\UNC\host\share\a"]
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(os.path, "realpath", lambda path: path.replace("Z:", r"\\host\mapped"))
        found = [each for each in local + remote if mounts.is_remote(each)]
    assert found == remote


@posix
def test_the_nearest_mount_decides(monkeypatch):
    table = {"/": "apfs", "/net": "nfs", "/net/ann/disk": "apfs"}
    rows = [SimpleNamespace(mountpoint=at, fstype=kind) for at, kind in table.items()]
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: rows)
    folders = "/network", "/net/ann", "/net/ann/disk/a"
    assert [mounts.is_remote(Path(each)) for each in folders] == [False, True, False]


def journal_after_use(monkeypatch, remote):
    monkeypatch.setattr(mounts, "is_remote", lambda _: remote)
    with closing(Ledger()) as ledger:
        ledger.dismiss("s", f"clue {remote}", True)
        ledger.scrub()
        assert f"clue {remote}" in ledger.dismissed("s")
    with closing(sqlite3.connect(ledger.path)) as connection:
        return connection.execute("PRAGMA journal_mode").fetchone()[0]


def test_a_new_ledger_on_a_shared_disk_has_no_write_ahead_log(monkeypatch):
    assert journal_after_use(monkeypatch, remote=True) == "delete"


def test_a_ledger_that_comes_to_be_shared_loses_its_log_for_every_host(monkeypatch):
    assert journal_after_use(monkeypatch, remote=False) == "wal"
    with closing(Ledger()) as in_use:
        in_use.query("SELECT * FROM sessions")
        assert journal_after_use(monkeypatch, remote=True) == "wal"
    assert journal_after_use(monkeypatch, remote=True) == "delete"
    assert journal_after_use(monkeypatch, remote=False) == "delete"


def run_on_a_mac_from(monkeypatch, folder, disk_flags):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", f"{folder}/Brimful.app/Contents/MacOS/brimful")
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_flag=disk_flags))


@posix
@pytest.mark.parametrize("folder", ["/Volumes/Brimful", "/private/var/T/AppTranslocation/1F/d"])
def test_a_path_that_will_be_gone_is_never_written_down(monkeypatch, root, folder):
    integration.apply(integration.plan_install(root))
    run_on_a_mac_from(monkeypatch, folder, os.ST_RDONLY)
    for write in lambda: integration.plan_install(root), lambda: autostart.set_enabled(True):
        with pytest.raises(BrimfulError, match="Drag it to Applications"):
            write()
    assert not list(Path.home().rglob("*.plist"))
    autostart.set_enabled(False)
    integration.apply(integration.plan_uninstall(root))
    assert not (root / "settings.json").exists()


@posix
@pytest.mark.parametrize("folder", ["/Applications", "/Volumes/External/Applications"])
def test_an_app_on_a_real_disk_is_installed(monkeypatch, root, folder):
    run_on_a_mac_from(monkeypatch, folder, 0)
    assert folder in integration.plan_install(root).diff


def use_xdg_folders(monkeypatch):
    monkeypatch.delenv("BRIMFUL_HOME")
    for kind in "CONFIG", "DATA", "CACHE", "STATE":
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(Path.home() / "xdg" / kind))


@posix
def test_macos_has_the_same_folders_with_and_without_a_shell(monkeypatch):
    use_xdg_folders(monkeypatch)
    monkeypatch.setattr(sys, "platform", "darwin")
    files = paths.settings_file(), paths.data_file("a"), paths.state_file("a")
    assert {file.parent for file in files} == {Path.home() / "Library/Application Support/brimful"}
    assert paths.cache_file("a") == Path.home() / "Library/Caches/brimful/a"


def record_and_delete(root, home):
    """A session that only the ledger in `home` remembers."""
    session = Writer(root, clock=LONG_AGO)
    session.prompt("Hello")
    session.reply(50_000)
    assert run("sessions", BRIMFUL_HOME=str(home)).returncode == 0
    session.path.unlink()
    return session.session_id


@posix
@pytest.mark.parametrize("tray_has_a_ledger", [False, True])
def test_a_ledger_and_settings_in_xdg_folders_are_kept(monkeypatch, root, tray_has_a_ledger):
    use_xdg_folders(monkeypatch)
    old, new = Path.home() / "xdg/DATA/brimful", Path.home() / "Library/Application Support/brimful"
    kept = {record_and_delete(root, old)}
    if tray_has_a_ledger:
        kept.add(record_and_delete(root, new))
        unwanted = Writer(root, clock=LONG_AGO)
        unwanted.reply(50_000)
        assert run("sessions", BRIMFUL_HOME=str(old)).returncode == 0
        assert run("forget", unwanted.session_id, "--yes", BRIMFUL_HOME=str(new)).returncode == 0
    paths.write_atomically(Path.home() / "xdg/CONFIG/brimful/settings.toml", b'theme = "dark"')
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(mounts, "is_remote", lambda _: False)
    for _ in "from a shell", "from Finder":
        sessions = brimful.sessions()
        assert {each.session_id for each in sessions} == kept and all(s.usd for s in sessions)
        assert settings.load().theme == "dark" and not list(old.glob("ledger*"))
        for kind in "CONFIG", "DATA":
            monkeypatch.delenv(f"XDG_{kind}_HOME", raising=False)


@posix
def test_an_xdg_ledger_that_cannot_be_brought_in_stays(monkeypatch, caplog):
    use_xdg_folders(monkeypatch)
    paths.make_private((old := Path.home() / "xdg/DATA/brimful/ledger.db").parent)
    with closing(sqlite3.connect(old)) as connection:
        connection.execute("PRAGMA user_version = 99")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert brimful.sessions() == [] and old.exists() and str(old) in caplog.text
