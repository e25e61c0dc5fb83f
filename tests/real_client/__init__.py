"""Checks against a real Claude Code client, in the recorder's sandbox. pytest collects none."""
