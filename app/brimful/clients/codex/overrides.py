"""Lists the settings that move Codex's limit."""

from pathlib import Path

from brimful.clients.codex import config
from brimful.model.client import Overrides

_KEYS = (
    "model_auto_compact_token_limit",
    "model_auto_compact_token_limit_scope",
    "model_context_window",
    "model_post_turn_compact_threshold_percent",
    "model_catalog_json",
)


def in_folder(root: Path, folder: str) -> Overrides:
    layers, settings = config.layers(root, folder), []
    for key in _KEYS:
        value, layer = config.setting(layers, key)
        settings += [f"{key} in {layer.place}: {value}"] if layer else []
    broken = ", ".join(layer.place for layer in layers if layer.broken)
    return Overrides(settings, f"Not valid TOML, and left out: {broken}" if broken else None)
