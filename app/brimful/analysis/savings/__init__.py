"""Replays recorded sessions under a changed set-up, and prices the result."""
