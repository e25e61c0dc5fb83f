"""Upgrades and uninstalls under a running tray. `dev.py prove windows` runs it, under Wine."""

import json
import os
from pathlib import Path

from brimful import paths
from tests.helpers import wait_until, write_settings
from tests.packaging import installed
from tests.packaging.installed import FOLDER, LIMIT, brimful, live_session, running, shell

WINDOWS = r"HKCU\Software\Microsoft\Windows\CurrentVersion"
KEYS = (
    r"HKCU\Environment",
    r"HKCU\Software\Classes\AppUserModelId",
    rf"{WINDOWS}\Run",
    rf"{WINDOWS}\Uninstall",
)


def keys_naming_brimful():
    return [
        key for key in KEYS if "Brimful" in shell("wine", "reg", "query", key, "/s", check=False)
    ]


def shortcuts():
    return list(Path(os.environ["WINEPREFIX"], "drive_c").glob("users/*/AppData/**/Brimful.lnk"))


def test_upgrade_keeps_everything_and_uninstall_keeps_only_the_ledger(root):
    session = live_session(root, 0.3)
    (settings := root / "settings.json").write_text('{"model": "opus"}')
    write_settings("start_at_login = true")
    brimful("install", "--yes")
    (stale := FOLDER / "_internal/of-an-older-version.dll").touch()
    with running("--background", program="brimful-tray") as tray, running("mcp") as server:
        installed.wait_for_pie("ok", 0.3)
        wait_until(lambda: keys_naming_brimful() == list(KEYS))
        installed.upgrade_under(tray)
        assert server.poll() is not None
    session.reply(round(0.6 * LIMIT))
    try:
        installed.wait_for_pie("ok", 0.6)
    finally:
        installed.screenshot("upgraded")
    assert not stale.exists()
    assert shortcuts()
    assert keys_naming_brimful() == list(KEYS)
    assert "statusLine" in json.loads(settings.read_text())

    shell("wine", FOLDER / "uninstall.exe", "/S")
    wait_until(lambda: not (FOLDER.exists() or keys_naming_brimful()), 120)
    assert installed.pie_fill("ok") is None
    assert not installed.logged_errors()
    assert not shortcuts()
    assert json.loads(settings.read_text()) == {"model": "opus"}
    assert list(paths.data_file("").glob("ledger*"))
