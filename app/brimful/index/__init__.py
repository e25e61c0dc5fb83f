"""Brimful's own stores."""
