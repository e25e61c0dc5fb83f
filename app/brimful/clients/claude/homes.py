"""Finds Claude Code's config folders, with a few listings and no search."""

import os
from collections.abc import Iterator
from pathlib import Path

from brimful import paths
from brimful.clients.files import entries, extended, plain

_USUAL = ".claude"
_XCODE = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"
_DESKTOP_APPS = ("Claude", "Claude-3p")  # the second is for third-party providers


def default_root() -> tuple[Path, str]:
    if chosen := os.environ.get("CLAUDE_CONFIG_DIR"):
        return paths.real(chosen), "CLAUDE_CONFIG_DIR"
    return paths.real(f"~/{_USUAL}"), "default"


def is_root(folder: Path) -> bool:
    return os.path.isdir(extended(folder / "projects"))  # noqa: PTH112  (it never raises)


def _accounts(home: Path) -> list[Path]:
    """People keep a second account in a folder such as `~/.claude-work`."""
    names = sorted(entry.name for entry in entries(str(home)) if entry.name.startswith(_USUAL))
    folders = [home / name for name in (*names, ".config/claude") if name != _USUAL]
    found = [paths.real(folder) for folder in folders if is_root(folder)]
    # From within the second account, the first is one of the others.
    if default_root()[0] in found and is_root(home / _USUAL):
        found.append(paths.real(home / _USUAL))
    return found


def _app_data(home: Path) -> list[Path]:
    """The folders in which each system's applications keep their data."""
    found = [home / "Library/Application Support", home / ".config"]
    variables = map(os.environ.get, ("XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"))
    found += map(Path, filter(None, variables))
    if local := os.environ.get("LOCALAPPDATA"):
        for package in entries(str(Path(local, "Packages"))):
            if package.name.startswith("Claude_"):
                found += [
                    Path(plain(package.path), "LocalCache", each) for each in ("Roaming", "Local")
                ]
    return list(dict.fromkeys(found))


def _desktop_sessions(folder: str, depth: int = 1) -> Iterator[Path]:
    """They lie at `<organisation>/<account>/<session>`, or at `<account>/agent/<session>`."""
    for entry in sorted(entries(folder), key=lambda entry: entry.name):
        if depth < 3 or (depth == 3 and entry.name == "agent"):
            yield from _desktop_sessions(entry.path, depth + 1)
        elif os.path.lexists(root := entry.path + os.sep + _USUAL):
            yield Path(plain(root))


def other_roots() -> Iterator[tuple[Path, str]]:
    home = paths.expand("~")
    for root in _accounts(home):
        yield root, "another account"
    if is_root(home / _XCODE):
        yield paths.real(home / _XCODE), "Xcode"
    for data in _app_data(home):
        for app in _DESKTOP_APPS:
            if os.path.lexists(sessions := data / app / "local-agent-mode-sessions"):
                for root in _desktop_sessions(str(paths.real(sessions))):
                    yield root, "the desktop app"
