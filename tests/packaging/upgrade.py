"""Upgrades the last release under its running tray. `dev.py prove deb` and `windows` run it."""

import json
from pathlib import Path

from brimful import __version__, paths
from brimful.demo.writer import Writer
from tests.helpers import LONG_AGO, wait_until, write_settings
from tests.packaging import installed
from tests.packaging.installed import LIMIT, THROUGH, WINE, brimful, live_session, running, shell

SETTINGS = """# Warn me early.
start_at_login = true

[levels]
notice = 40
warning = 50
"""


def totals():
    cost = json.loads(brimful("cost", "--json"))
    return cost["requests"], round(cost["usd"], 6)


def remembered_only_by_the_ledger(root):
    session = Writer(root, clock=LONG_AGO)
    session.title("From before")
    session.prompt("Fix the till.")
    for context in 20_000, 30_000, 40_000:
        session.reply(context)
    totals()
    session.path.unlink()  # as the client does after a month
    return session


def login_entry():
    if WINE:
        key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"
        return shell("wine", "reg", "query", key, check=False)
    entry = Path.home() / ".config/autostart/brimful.desktop"
    return entry.read_text() if entry.exists() else ""


def as_the_client_runs(entry, event, fallback):
    """Wine has neither of the shells that the client uses, so there the words are given again."""
    if WINE:
        return brimful(fallback, input=json.dumps(event))
    return shell(*THROUGH, "sh", "-c", entry["command"], input=json.dumps(event))


def test_history_settings_and_hooks_outlast_an_upgrade(root):
    assert brimful("--version").strip() != f"Brimful {__version__}"
    deleted, session = remembered_only_by_the_ledger(root), live_session(root, 0.3)
    (wiring := root / "settings.json").write_text('{"model": "opus"}')
    write_settings(SETTINGS)
    brimful("install", "--yes")
    wired, history = wiring.read_text(), totals()
    assert history[0] == 4

    with running("--background", program="brimful-tray") as tray:
        installed.wait_for_pie("ok", 0.3)
        wait_until(lambda: "brimful-tray" in login_entry())
        installed.upgrade_under(tray)
        assert brimful("--version").strip() == f"Brimful {__version__}"
        assert totals() == history
        listed = {row["session_id"]: row for row in json.loads(brimful("sessions", "--json"))}
        assert "From before" in listed[deleted.session_id].values()

        session.reply(round(0.6 * LIMIT))
        try:
            installed.wait_for_pie("warning", 0.6)  # a warning only by the user's own levels
        finally:
            installed.screenshot("upgraded-from-release")
        if not WINE:
            wait_until(lambda: any("60%" in t for t, _ in installed.desktop().notifications()))

        assert wiring.read_text() == wired
        entries = json.loads(wired)
        session.reply(round(0.97 * LIMIT))
        event = {"session_id": session.session_id, "transcript_path": str(session.path)}
        assert "97%" in as_the_client_runs(entries["statusLine"], event, "statusline")
        (hook,) = entries["hooks"]["Stop"][0]["hooks"]
        assert "97%" in as_the_client_runs(hook, event | {"hook_event_name": "Stop"}, "hook")
        assert paths.settings_file().read_text() == SETTINGS
        assert "brimful-tray" in login_entry()

        shell(*installed.command("--upkeep", "stop"), check=False)
    assert not installed.logged_errors()
    brimful("uninstall", "--yes")  # it knows the entries of the release as its own
    assert json.loads(wiring.read_text()) == {"model": "opus"}
