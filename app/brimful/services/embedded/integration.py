"""Adds Brimful's status line and hooks to Claude Code's settings, and takes them out again.

Nothing else in Brimful writes under a root. Every failure is a BrimfulError.
"""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from brimful import launch, paths
from brimful.clients import rewrite
from brimful.clients.claude import shells, wiring
from brimful.clients.claude.controls import settings_files
from brimful.clients.claude.wiring import Wiring
from brimful.clients.files import read_json
from brimful.clients.rewrite import Rewrite
from brimful.errors import BrimfulError
from brimful.services.workspace import Workspace
from brimful.store import known_roots

__all__ = [
    "Change", "Wiring", "apply", "default_root", "installed_roots", "is_installed", "mcp_command",
    "obstacles", "plan_install", "plan_uninstall", "state",
]  # fmt: skip
_SETTINGS, _EMPTY = "settings.json", "{}\n"
_STATUS_LINE = (
    "A status line (`brimful statusline`), so that you see under the prompt how full the session "
    "is and what fills it. It also tells Brimful your plan's usage."
)
_HOOKS = (
    "Hooks (`brimful hook`), so that a session warns you before it is compacted, and keeps a "
    "handoff of your instructions and work through the compaction."
)
_LOCAL = "These run on this computer and send nothing. `brimful uninstall` takes them out again."


class Change(Rewrite, frozen=True):
    notes: tuple[str, ...]
    installs: bool
    summary: tuple[str, ...] = ()  # what it does and why, in plain words, for the user's consent


class _Switches(Struct, rename="camel"):
    status_line: object = None
    disable_all_hooks: object = None
    allow_managed_hooks_only: object = None


def default_root(workspace: Workspace) -> Path:
    return workspace.roots[0]


def _text(path: Path, data: bytes | None) -> str:
    text = rewrite.decode(path, data)
    if not text.strip():
        return _EMPTY
    try:
        wiring.parse(text)
    except (ValueError, RecursionError) as error:
        raise BrimfulError(f"{path} cannot be parsed, and has been left alone: {error}") from None
    return text


def state(root: Path) -> Wiring:
    path = root / _SETTINGS
    return wiring.state(_text(path, rewrite.read(path)), launch.command_line())


def is_installed(root: Path) -> bool:
    """False also where a part is missing or displaced, or the settings cannot be read."""
    try:
        return state(root) is Wiring.INSTALLED
    except BrimfulError:
        return False


def mcp_command() -> str:
    """What registers the MCP server. The client keeps that in a file that it alone may write."""
    return "claude mcp add --scope user brimful -- " + shells.join([*launch.command_line(), "mcp"])


def obstacles(root: Path, cwd: str | None = None) -> list[str]:
    """Settings that keep an installed status line or hook from running, in a project or at all."""
    found = []
    for name, path in settings_files(root, cwd):
        file = read_json(path, _Switches) or _Switches()
        line = wiring.command_of(file.status_line)
        stronger = path.resolve() != (root / _SETTINGS).resolve()
        if line and stronger and not wiring.runs(line, "statusline"):
            found.append(f"The status line in {path} takes the place of Brimful's.")
        if file.disable_all_hooks is True:
            found.append(f"disableAllHooks in {path} switches off the status line and hooks.")
        if file.allow_managed_hooks_only is True and name.startswith("managed"):
            found.append(f"allowManagedHooksOnly in {path} switches off the status line and hooks.")
    return found


def _installed(path: Path, data: bytes | None) -> bytes:
    return rewrite.encode(wiring.add(_text(path, data), launch.command_line()), data)


def _status_line(text: str) -> str:
    return wiring.command_of(wiring.parse(text).get("statusLine"))


def _summary(
    path: Path, before: bytes | None, after: bytes | None, installs: bool
) -> tuple[str, ...]:
    """Names only the parts that really change."""
    old, new = (wiring.parse(_text(path, data)) for data in (before, after))
    parts = [
        (added, removed)
        for key, added, removed in (
            ("statusLine", _STATUS_LINE, "Its status line. One of your own stays."),
            ("hooks", _HOOKS, "Its hooks, and so its warnings in the terminal and its handoffs."),
        )
        if old.get(key) != new.get(key)
    ]
    if not parts:
        return ()
    rest = "Your other settings stay as they are, and a backup of the file is kept."
    ending = () if before is None else (rest,)
    if installs:
        return (
            f"Brimful will add to {path}:",
            *(f"• {part}" for part, _ in parts),
            _LOCAL,
            *ending,
        )
    return (f"Brimful will remove from {path}:", *(f"• {part}" for _, part in parts), *ending)


def plan_install(root: Path) -> Change:
    launch.require_lasting_place()
    path = root / _SETTINGS
    text, notes = _text(path, before := rewrite.read(path)), []
    if wiring.state(text, launch.command_line()) is Wiring.DISPLACED:
        notes.append("Another status line has taken the place of Brimful's.")
    if (line := _status_line(text)) and not wiring.runs(line, "statusline"):
        notes.append("The status line that is there keeps working, above Brimful's.")
    after = _installed(path, before)
    notes += obstacles(root)
    summary = _summary(path, before, after, installs=True)
    return Change(path, before, after, notes=tuple(notes), installs=True, summary=summary)


def _original(path: Path, current: bytes | None) -> bytes | None:
    """The backup that differs from the file by nothing but the installation."""
    for backup in rewrite.backups(path):
        with suppress(BrimfulError):
            text = _text(backup, data := rewrite.read(backup))
            if wiring.remove(text) == text and _installed(backup, data) == current:
                return data
    return None


def plan_uninstall(root: Path) -> Change:
    path = root / _SETTINGS
    text = _text(path, before := rewrite.read(path))
    left = wiring.remove(text)
    notes = tuple(
        f"A command of your own under `{key}` calls Brimful. Take that call out by hand."
        for key in wiring.callers(left)
    )
    after = before if left == text else _original(path, before)
    if after is None and left != text and (left != _EMPTY or path.is_symlink()):
        after = rewrite.encode(left, before)
    summary = _summary(path, before, after, installs=False)
    return Change(path, before, after, notes=notes, installs=False, summary=summary)


def apply(change: Change) -> Path | None:
    """Make a planned change, and give the backup where there was a file to back up."""
    backup = rewrite.apply(change)
    known, root = installed_roots(), change.path.parent.resolve()
    if change.installs:
        known_roots.remember(root)
    roots = sorted({*known, root} if change.installs else set(known) - {root})
    if roots != known:
        with suppress(OSError):
            paths.write_atomically(_record(), msgspec.json.encode(list(map(str, roots))))
    return backup


def _record() -> Path:
    return paths.data_file("installed.json")


def installed_roots() -> list[Path]:
    """Every root that was installed to, since an uninstaller does not see CLAUDE_CONFIG_DIR."""
    return sorted(map(Path, read_json(_record(), list[str]) or ()))
