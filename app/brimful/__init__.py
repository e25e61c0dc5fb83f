"""Brimful shows how close each Claude Code session is to auto-compact, and why."""

__version__ = "0.1.0"
