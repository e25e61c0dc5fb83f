"""Questions about one session."""
