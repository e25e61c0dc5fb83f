"""Adds Brimful's status line and hooks to a client, and takes them out again.

Every failure is a BrimfulError.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from brimful import clients, launch, paths
from brimful.clients import rewrite, shells
from brimful.clients.files import read_json
from brimful.clients.rewrite import Rewrite
from brimful.errors import BrimfulError
from brimful.model.client import Client
from brimful.model.wiring import Feature, Installer, Obstacle, Wiring
from brimful.services.workspace import Workspace
from brimful.store import known_roots

_EMPTY = "{}\n"
_ADDED = {
    Feature.STATUS_LINE: (
        "A status line (`brimful statusline`), so that you see under the prompt how full the "
        "session is and what fills it. It also tells Brimful your plan's usage."
    ),
    Feature.HOOKS: (
        "Hooks (`brimful hook`), so that a session warns you before it is compacted, and keeps a "
        "handoff of your instructions and work through the compaction."
    ),
}
_REMOVED = {
    Feature.STATUS_LINE: "Its status line. One of your own stays.",
    Feature.HOOKS: "Its hooks, and so its warnings in the terminal and its handoffs.",
}
_LOCAL = "These run on this computer and send nothing. `brimful uninstall` takes them out again."


class Rewiring(Rewrite, frozen=True):
    notes: tuple[str, ...]
    installs: bool
    summary: tuple[str, ...]  # what it does and why, in plain words, for the user's consent
    product: str  # the client whose file it is


class _File:
    """The file in a root that holds Brimful's entries, as it is now."""

    def __init__(self, root: Path) -> None:
        self.client = clients.of_root(root)
        self.installer: Installer = self.client.installer()
        self.path = root / self.installer.FILE
        self.data = rewrite.read(self.path)
        self.text = self.text_of(self.data)

    def text_of(self, data: bytes | None) -> str:
        text = rewrite.decode(self.path, data)
        if not text.strip():
            return _EMPTY
        try:
            self.installer.parse(text)
        except (ValueError, RecursionError) as error:
            cause = f"{self.path} cannot be parsed, and has been left alone: {error}"
            raise BrimfulError(cause) from None
        return text

    def installed(self, data: bytes | None) -> bytes:
        return rewrite.encode(self.installer.add(self.text_of(data), launch.command_line()), data)

    def original(self) -> bytes | None:
        """The backup that differs from the file by nothing but the installation."""
        for backup in rewrite.backups(self.path):
            with suppress(BrimfulError):
                text = self.text_of(data := rewrite.read(backup))
                if self.installer.remove(text) == text and self.installed(data) == self.data:
                    return data
        return None

    def _summary(self, after: bytes | None, installs: bool) -> tuple[str, ...]:
        """Names only the features that really change."""
        old, new = map(self.installer.parse, (self.text, self.text_of(after)))
        changed = [f for f, key in self.installer.FEATURES.items() if old.get(key) != new.get(key)]
        if not changed:
            return ()
        items = [f"• {(_ADDED if installs else _REMOVED)[feature]}" for feature in changed]
        rest = "Your other settings stay as they are, and a backup of the file is kept."
        ending = () if self.data is None else (rest,)
        if installs:
            return (f"Brimful will add to {self.path}:", *items, _LOCAL, *ending)
        return (f"Brimful will remove from {self.path}:", *items, *ending)

    def change(self, after: bytes | None, notes: list[str], installs: bool) -> Rewiring:
        return Rewiring(
            path=self.path,
            before=self.data,
            after=after,
            notes=tuple(notes),
            installs=installs,
            summary=self._summary(after, installs),
            product=self.client.words.product,
        )


def _has_been_used(root: Path) -> bool:
    with suppress(OSError):
        return any(root.iterdir())
    return False


def targets(workspace: Workspace) -> dict[Path, Client]:
    """The roots to install to: those that were given, or else each present client's own."""
    if workspace.given:
        return {root: workspace.client_of(root) for root in workspace.history_roots}
    own = {client.homes.default_root()[0]: client for client in map(clients.named, clients.NAMES)}
    return {r: c for r, c in own.items() if r in workspace.defaults or _has_been_used(r)}


def features(client: Client, joiner: str = "and") -> str:
    """ "status line and hooks" """
    return f" {joiner} ".join(client.installer().FEATURES)


def state(root: Path) -> Wiring:
    file = _File(root)
    return file.installer.state(file.text, launch.command_line())


def is_installed(root: Path) -> bool:
    """False also where a part is missing or displaced, or the file cannot be read."""
    try:
        return state(root) is Wiring.INSTALLED
    except BrimfulError:
        return False


def mcp_command(client: Client) -> str:
    """What registers the MCP server. The client keeps that in a file that it alone may write."""
    return f"{client.installer().MCP_ADD} {shells.join([*launch.command_line(), 'mcp'])}"


def obstacles(root: Path, cwd: str | None = None) -> list[Obstacle]:
    """What keeps an installed status line or hook from running, in a project or at all."""
    file = _File(root)
    return file.installer.obstacles(root, file.text, cwd)


def plan_install(root: Path) -> Rewiring:
    launch.require_lasting_place()
    file = _File(root)
    notes = file.installer.notes_on_adding(root, file.text, launch.command_line())
    return file.change(file.installed(file.data), notes, installs=True)


def plan_uninstall(root: Path) -> Rewiring:
    file = _File(root)
    left = file.installer.remove(file.text)
    notes = [
        f"A command of your own under `{key}` calls Brimful. Take that call out by hand."
        for key in file.installer.callers(left)
    ]
    after = file.data if left == file.text else file.original()
    if after is None and left != file.text and (left != _EMPTY or file.path.is_symlink()):
        after = rewrite.encode(left, file.data)
    return file.change(after, notes, installs=False)


def apply(change: Rewiring) -> Path | None:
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
    """Every root that was installed to, since an uninstaller does not see the user's variables."""
    return sorted(map(Path, read_json(_record(), list[str]) or ()))
