"""Brimful's hooks in the text of Codex's hooks.json. Codex's status line runs no command."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brimful.clients import hook_entries, rewrite
from brimful.clients.hook_entries import Hook, Json
from brimful.errors import BrimfulError
from brimful.model.wiring import Feature, Obstacle, Wiring

FILE = "hooks.json"
FEATURES = {Feature.HOOKS: "hooks"}
MCP_ADD = "codex mcp add brimful --"
MCP_REMOVE = "codex mcp remove brimful"
# PermissionRequest is the only sign that Codex is waiting: its rollout shows a running tool.
EVENTS = dict.fromkeys(
    ("SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "PreCompact")
)
_CONFIG = "config.toml"

remove = hook_entries.remove
callers = hook_entries.callers


def parse(text: str) -> Json:
    return hook_entries.parse(text, EVENTS)


def add(text: str, program: Sequence[str]) -> str:
    return hook_entries.add(text, program, EVENTS)


def state(text: str, program: Sequence[str]) -> Wiring:
    if not hook_entries.ours(text):
        return Wiring.ABSENT
    return Wiring.INSTALLED if add(text, program) == text else Wiring.OUTDATED


def _setting(root: Path, *keys: str) -> Any:
    """A value in the root's config.toml, or None where there is none or the file is broken."""
    path = root / _CONFIG
    try:
        value: Any = tomllib.loads(rewrite.decode(path, rewrite.read(path)))
    except (BrimfulError, ValueError):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _switched_off(root: Path) -> list[Obstacle]:
    if _setting(root, "features", "hooks") is not False:
        return []
    text = f"features.hooks in {root / _CONFIG} switches off all hooks."
    return [Obstacle(text, "Take that key out, if it is yours to.")]


def notes_on_adding(root: Path, text: str, program: Sequence[str]) -> list[str]:
    notes = [obstacle.text for obstacle in _switched_off(root)]
    if add(text, program) != text:
        notes.append("At its next start Codex asks whether to trust these hooks, then runs them.")
    return notes


def _is_trusted(root: Path, hook: Hook, states: Json) -> bool:
    """Codex notes the user's answer under `<file>:<event_in_snake_case>:<group>:<place>`."""
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
    for key, noted in states.items():
        file = key.removesuffix(f":{event}:{hook.group}:{hook.place}")
        if file != key and Path(file).resolve() == (root / FILE).resolve():
            return "trusted_hash" in noted and noted.get("enabled") is not False
    return False


def obstacles(root: Path, text: str, cwd: str | None) -> list[Obstacle]:
    noted = _setting(root, "hooks", "state")
    tables = noted.items() if isinstance(noted, dict) else ()
    states = {key: value for key, value in tables if isinstance(value, dict)}
    idle = [hook.event for hook in hook_entries.ours(text) if not _is_trusted(root, hook, states)]
    if not idle:
        return _switched_off(root)
    text = f"Codex has not been told to run Brimful's hooks for {', '.join(idle)}."
    return [*_switched_off(root), Obstacle(text, "Start Codex, and trust them under /hooks.")]
