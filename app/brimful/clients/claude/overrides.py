"""Lists the settings and variables that move Claude Code's limit."""

import os
from pathlib import Path

from brimful.clients.claude import controls
from brimful.model.client import Overrides


def in_folder(root: Path, folder: str) -> Overrides:
    found = controls.read_controls(root, folder, controls.launch_from(os.environ))
    settings = [
        f"{rule.source}{f' for {rule.model}' if rule.model else ''}: {rule.tokens or 'auto'}"
        for rule in found.windows
    ]
    settings += [f"{controls.PERCENT}: {found.percent:g}"] if found.percent else []
    settings += [controls.NO_1M] if found.no_1m else []
    settings += [f"auto-compact is off: {found.off_by}"] if found.off_by else []
    return Overrides(settings, found.left_out if found.unreadable else None)
