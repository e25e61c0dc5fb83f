"""What a session holds before its first prompt is answered."""

from brimful.model.loadout import Loadout

_LABELS = {
    "tool": "Built-in tools",
    "mcp_server": "MCP servers",
    "mcp_tool": "MCP servers",
    "skill": "Skills",
    "agent": "Agents",
    "memory": "Memory files",
}


def parts_of(first: int, loadout: Loadout, began: float) -> tuple[tuple[str, int], ...]:
    """The parts of the `first` context, largest first. Its request was made at `began`."""
    parts = {"First prompt": min(first, loadout.prompt_tokens)}
    for stretch in loadout.stretches.get("", [])[:1]:
        for kind, names in stretch.items.items() if stretch.since <= began + 1 else ():
            parts[_LABELS[kind]] = parts.get(_LABELS[kind], 0) + sum(names.values())
    rest = "System prompt and the rest" if _LABELS["tool"] in parts else "Not recorded"
    parts[rest] = first - sum(parts.values())
    return tuple(sorted(((k, n) for k, n in parts.items() if n > 0), key=lambda part: -part[1]))
