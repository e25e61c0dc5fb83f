"""All knowledge of Claude Code's files."""
