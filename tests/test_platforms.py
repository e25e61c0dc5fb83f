"""What differs on Windows, on macOS and on a network disk, simulated on any system."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from brimful import autostart, mounts
from brimful.clients import files
from brimful.errors import BrimfulError
from brimful.services.embedded import integration
from brimful.store.ledger import Ledger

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


def mount(monkeypatch, platform, *table):
    monkeypatch.setattr(sys, "platform", platform)
    rows = [SimpleNamespace(mountpoint=at, fstype=kind, opts=opts) for at, kind, opts in table]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: rows)


def test_which_windows_folders_are_remote(monkeypatch):
    mount(monkeypatch, "win32", ("C:\\", "NTFS", "rw,fixed"), ("Z:\\", "NTFS", "rw,remote"))
    local = [r"C:\a", r"\\?\C:\a"]
    remote = [r"Z:\a", r"\\?\Z:\a", r"\\host\share\a", r"\\?\UNC\host\share\a"]
    assert [each for each in local + remote if mounts.is_remote(PureWindowsPath(each))] == remote


def test_the_nearest_mount_decides(monkeypatch):
    table = ("/", "apfs", ""), ("/home", "nfs", ""), ("/home/ann/disk", "apfs", "")
    mount(monkeypatch, "darwin", *table)
    folders = "/homely", "/home/ann", "/home/ann/disk/a"
    assert [mounts.is_remote(PurePosixPath(each)) for each in folders] == [False, True, False]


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
