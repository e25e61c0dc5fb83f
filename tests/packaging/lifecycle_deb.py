"""Upgrades and purges the .deb under a running tray. `dev.py prove deb` runs it, in a chroot."""

import json
from pathlib import Path

import psutil

from tests.packaging import installed
from tests.packaging.installed import LIMIT, THROUGH, live_session, running, shell

SYSTEM = Path(THROUGH[-1])


def inside(*words):
    return shell(*THROUGH, *words)


def as_user(script):
    return inside("env", "-i", "su", "--login", "user", "--command", script)


def test_upgrade_keeps_everything_and_purge_keeps_only_the_ledger(root):
    assert not list(SYSTEM.glob("usr/bin/python*"))
    inside("useradd", "--create-home", "user")
    home = SYSTEM / "home/user"
    settings, entry = home / ".claude/settings.json", home / ".config/autostart/brimful.desktop"
    as_user(
        """mkdir -p .claude/projects .config/autostart; touch .config/autostart/brimful.desktop
        echo '{"model": "opus"}' >.claude/settings.json; brimful install --yes && brimful cost"""
    )
    (ledger,) = home.glob(".local/share/brimful/ledger*[!lm]")

    session = live_session(root, 0.3)
    with running("--background", program="brimful-tray") as tray:
        installed.wait_for_pie("ok", 0.3)
        installed.upgrade_under(tray)
        session.reply(round(0.6 * LIMIT))
        installed.wait_for_pie("ok", 0.6)
        assert not inside("dpkg", "--verify", "brimful")
        assert entry.exists()
        assert "statusLine" in json.loads(settings.read_text())

        inside("dpkg", "--purge", "brimful")
        assert tray.wait(20) == 0
    assert not installed.logged_errors()
    assert not [p for p in psutil.process_iter() if p.name().startswith("brimful")]
    assert json.loads(settings.read_text()) == {"model": "opus"}
    assert not entry.exists()
    assert ledger.exists()
    assert {file.lstat().st_uid for file in home.rglob("*")} == {home.stat().st_uid}
    assert not inside("find", "/usr", "/etc", "-name", "brimful*")
    assert not (SYSTEM / "opt/brimful").exists()
