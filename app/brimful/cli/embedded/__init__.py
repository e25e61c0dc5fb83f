"""The commands that a client runs by itself."""
