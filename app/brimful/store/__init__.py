"""Brimful's own files: the ledger, the evidence cache and the status line's feed."""
