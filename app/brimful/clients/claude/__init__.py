"""All knowledge of Claude Code: its files, its settings and when it compacts."""
