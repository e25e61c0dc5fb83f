"""Brimful's hooks in the text of Codex's hooks.json. Codex's status line runs no command."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from brimful.clients import hook_entries
from brimful.clients.codex import config
from brimful.clients.hook_entries import Hook, Json
from brimful.model.wiring import Feature, Obstacle, Wiring

FILE = "hooks.json"
FEATURES = {Feature.HOOKS: "hooks"}
MCP_ADD = "codex mcp add brimful --"
MCP_REMOVE = "codex mcp remove brimful"
# PermissionRequest is the only sign that Codex is waiting: its rollout shows a running tool.
# PreCompact is left out, since no hook can tell Codex what its summary should keep.
EVENTS = dict.fromkeys(
    ("SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop")
)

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


def _switched_off(layers: list[config.Layer]) -> list[Obstacle]:
    for layer in layers:
        features = layer.values.get("features")
        if isinstance(features, dict) and "hooks" in features:
            text = f"features.hooks in {layer.place} switches off all hooks."
            return [] if features["hooks"] else [Obstacle(text, "Take that key out.")]
    return []


def notes_on_adding(root: Path, text: str, program: Sequence[str]) -> list[str]:
    notes = [obstacle.text for obstacle in _switched_off(config.layers(root, None))]
    if add(text, program) != text:
        notes.append("At its next start Codex asks whether to trust these hooks, then runs them.")
    return notes


def _answers(layers: list[config.Layer]) -> Iterator[tuple[str, Json]]:
    """Codex notes whether a hook is trusted under `<file>:<event_name>:<group>:<place>`."""
    for layer in layers:
        hooks = layer.values.get("hooks")
        noted = hooks.get("state") if isinstance(hooks, dict) else None
        for key, answer in noted.items() if isinstance(noted, dict) else ():
            if isinstance(answer, dict):
                yield key, answer


def _is_trusted(root: Path, hook: Hook, layers: list[config.Layer]) -> bool:
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
    for key, answer in _answers(layers):
        file = key.removesuffix(f":{event}:{hook.group}:{hook.place}")
        if file != key and Path(file).resolve() == (root / FILE).resolve():
            return "trusted_hash" in answer and answer.get("enabled") is not False
    return False


def obstacles(root: Path, text: str, cwd: str | None) -> list[Obstacle]:
    layers = config.layers(root, cwd)
    idle = [hook.event for hook in hook_entries.ours(text) if not _is_trusted(root, hook, layers)]
    cause = f"Codex has not been told to trust Brimful's hooks for {', '.join(idle)}."
    untrusted = [Obstacle(cause, "Start Codex, and trust them under /hooks.")] if idle else []
    return _switched_off(layers) or untrusted
