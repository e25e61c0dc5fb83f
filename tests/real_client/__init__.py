"""Checks against the real clients, in their recorders' sandbox. pytest collects none."""
